// The search of the player `best`. It starts from the net's view of each move, and rolls moves out
// on shared deals for as long as what it might learn is worth the nodes. docs/search.md has more.
#pragma once

#include <map>

#include "search/rack_guesser.h"
#include "search/rollout.h"

namespace rackmill {

// Holds scratch space, so each thread needs its own.
class Race {
 public:
  Race(const LookupTables& tables, const WinTable& wins)
      : tiles_(tables.tiles()), runner_(tables, wins), guesser_(tables) {}

  // `candidates` are in the net's order, and the position shows none of the opponent's tiles.
  Move run(const Position& position, const std::optional<Move>& last_move,
           std::span<const JudgedMove> candidates, const NativeNet& net, int64_t nodes,
           Random random);

 private:
  struct Entrant {
    Move move;
    double prior = 0;              // its worth by the net
    std::vector<double> worths{};  // one for each deal
    double total = 0;
  };

  // How far to trust the net: its error on the gap between two moves, and the number of deals that
  // would measure that gap as well.
  struct Trust {
    double error;
    double deals;
  };

  static Trust trust_in_net(int bag, double chance);
  int64_t nodes_so_far() const { return runner_.nodes() + guesser_.nodes(); }
  double estimate(const Entrant& entrant) const;
  double gain_a_deal(const Entrant& rival) const;
  void drop_rivals(double least_gain_a_deal);
  void play_round(const Position& position, const RolloutRules& rules, int count, Random deals);

  const TileSet& tiles_;
  RolloutRunner runner_;
  RackGuesser guesser_;
  std::vector<Entrant> field_;  // the leader comes first
  Trust trust_{};
  std::map<std::string, int> first_deal_of_;  // by the order of the bag
  int deals_ = 0;
};

}  // namespace rackmill
