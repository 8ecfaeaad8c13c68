// The search of the player `best`. It takes the net's evaluation of each move as a prior, then
// rolls moves out on shared deals while the expected gain justifies the nodes. See docs/search.md.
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

  // Returns the best move. `candidates` are sorted by the net, and the opponent's rack is empty.
  Move run(const Position& position, const std::optional<Move>& last_move,
           std::span<const JudgedMove> candidates, const NativeNet& net, int64_t nodes,
           Random random);

 private:
  struct Entrant {
    Move move;
    double prior = 0;              // the net's Outlook::worth()
    std::vector<double> worths{};  // one for each deal
    double total = 0;
  };

  // The strength of the prior: the net's standard error on the gap between two moves, and the
  // number of deals that would give the same error.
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
