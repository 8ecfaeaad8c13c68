// The search of the player `best`. It takes the net's evaluation of each move as a prior, then
// rolls moves out while the expected gain justifies the nodes. See docs/search.md.
#pragma once

#include "search/search.h"

namespace rackmill {

struct RaceSettings {
  int64_t nodes;
  size_t field;        // the most candidates that race
  double net_error;    // the net's standard error on the gap between two moves, in an even game
  double prior_deals;  // how many deals would give the same error
  RolloutRules rollout;
};

// Returns the moves that lasted to the end, best first. They include the best `shown` and those
// that are kept. The candidates come sorted by their priors.
std::vector<SearchedMove> race(Search& search, Dealer& dealer, std::vector<Candidate> candidates,
                               const RaceSettings& settings, size_t shown);

}  // namespace rackmill
