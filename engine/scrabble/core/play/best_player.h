// The strongest player: the native net with rollouts while the bag has tiles, then endgame search.
// engine/scrabble/best.py chooses its settings.
#pragma once

#include "play/players.h"
#include "search/race.h"

namespace rackmill {

// How `best` searches with at most `bag` tiles in the bag.
struct BestPhase {
  int bag;
  int top;  // the net ranks this many moves by static equity
  int gap;  // but none that is more points behind the best
  Inference inference;
  RaceSettings race;
};

class BestPlayer : public Player {
 public:
  // With a `seed`, a move depends on the position alone. Version 1 has none, and also depends on
  // the game's random numbers and the seat. The phases are in order of their bags.
  BestPlayer(std::vector<BestPhase> phases, EndgameBudget endgame, std::optional<uint64_t> seed)
      : Player(/*endgame_plies=*/0), phases_(std::move(phases)), endgame_(endgame), seed_(seed) {}

  // Returns the best `shown` moves and all the `named` ones, best first, and perhaps a few more.
  // If `shown` is 0, it compares only the named ones. With an empty bag it returns a single move.
  std::vector<SearchedMove> search(const Turn& turn, size_t shown,
                                   std::span<const Move> named) const;

 private:
  Move choose_own_way(const Turn& turn) const override { return search(turn, 1, {})[0].move; }

  const std::vector<BestPhase> phases_;
  const EndgameBudget endgame_;
  const std::optional<uint64_t> seed_;
};

}  // namespace rackmill
