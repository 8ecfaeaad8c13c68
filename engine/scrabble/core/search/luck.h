// Measures the luck of each draw in a stored game, so that it can be taken out of the result.
//
// A rack's luck is its win probability, by the evaluator, minus the mean win probability of other
// racks that the player could have drawn. All are evaluated at the player's next turn.
//
// The expected luck is zero for any evaluator, as long as its other inputs are independent of the
// draw. The opponent's reply and leave are. The tiles that they then drew are not, so those are
// hidden.
#pragma once

#include "records/replay.h"
#include "search/rollout.h"

namespace rackmill {

// Holds scratch space, so each thread needs its own.
class LuckMeter {
 public:
  // `net` may be null, to evaluate by the win table. A draw in the middle of an even game is
  // compared with `racks` others.
  LuckMeter(const LookupTables& tables, const WinTable& wins, const NativeNet* net, int racks);
  LuckMeter(const LuckMeter&) = delete;

  // Returns the luck of the mover's rack at each turn, or NaN where the record hides the draw.
  std::vector<float> of_game(const StoredGames& games, size_t game, Random random);

 private:
  // The circumstances of the draw after a player's last move.
  struct Draw {
    Rack kept{};
    Rack thrown{};  // exchanged tiles go back only after the draw
    bool is_recorded = true;
    bool emptied_bag = false;
  };

  std::vector<Tile> bag_at_draw(Position position, const std::array<Draw, 2>& draws) const;
  int racks_to_compare(int bag, double chance) const;
  double mean_chance(Position position, const LastTurn& last, const Rack& kept,
                     std::vector<Tile> bag, int racks, Random random);
  double chance_to_win(const Position& position, const LastTurn& last);

  const LookupTables& tables_;
  const int racks_;
  Generator generator_;
  RolloutRunner runner_;
  Summarizer summarizer_;
  TableEvaluator table_;
  std::optional<NetEvaluator> net_;
};

}  // namespace rackmill
