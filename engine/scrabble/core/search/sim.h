// Sims: a search that drops the candidates which are clearly behind. docs/sims.md has the rules.
#pragma once

#include "search/search.h"

namespace rackmill {

struct SimSettings {
  RolloutRules rollout;
  int candidates;
  int iterations;                   // the most rollouts that a candidate gets
  bool drops_moves;                 // if false, every candidate gets all the iterations
  int effort = 1;                   // multiplies every candidate's deals, to make a reference run
  bool samples_candidates = false;  // from all that a net would judge, and not the best alone
  std::optional<Inference> inference{};
};

// Returns the moves that a sim compares if it is given none. There is always at least a pass.
std::vector<Move> sim_candidates(const Lexicon& lexicon, Generator& generator,
                                 const Position& position, const SimSettings& settings);

// Returns the moves, best first. Rollouts to the end of the game keep their outcomes.
std::vector<SearchedMove> simulate(Search& search, Dealer& dealer, std::span<const Move> moves,
                                   const SimSettings& settings);

}  // namespace rackmill
