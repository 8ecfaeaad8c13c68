// The search of the player `best`. It takes the net's evaluation of each move as a prior, then
// rolls moves out while the expected gain justifies the nodes. See docs/search.md.
#pragma once

#include "search/search.h"

namespace rackmill {

struct RaceSettings {
  int64_t nodes;
  size_t field;          // the most candidates that race
  double net_error;      // the net's standard error on the gap between two moves, in an even game
  double prior_deals;    // the net's evaluation counts as this many deals
  double rollout_nodes;  // a rollout's usual cost, which sizes the first round
  RolloutRules rollout;
};

// Returns the moves that lasted to the end, best first. They include the best `shown` and those
// that are kept.
std::vector<SearchedMove> race(Search& search, Dealer& dealer, Field field,
                               const RaceSettings& settings, size_t shown);

}  // namespace rackmill
