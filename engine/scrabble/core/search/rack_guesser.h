// Infers the opponent's leave from the move that they played.
//
// A leave is likely if the move played was close to the best, in static equity, for the rack that
// the leave implies. Guesses are samples from a Metropolis chain over leaves.
#pragma once

#include <unordered_map>

#include "movegen/generator.h"
#include "random.h"

namespace rackmill {

class RackGuesser {
 public:
  explicit RackGuesser(const LookupTables& tables) : tables_(tables), generator_(tables) {}

  void start(const Position& position, const std::optional<Move>& last_move, Random random);

  // Returns tiles that the opponent may have kept, or none if the move says nothing about them.
  Rack guess();

  // The generator's calls in all guesses so far.
  int64_t nodes() const { return nodes_; }

 private:
  void walk(int steps);
  Rack leave() const;
  Equity regret();

  const LookupTables& tables_;
  Generator generator_;
  Position before_;  // as the opponent saw it
  Move move_;
  std::vector<Tile> unseen_;  // the first kept_ of them are the current guess
  int kept_ = 0;
  Equity regret_ = 0;
  std::unordered_map<uint64_t, Equity> regrets_;  // by leave
  Random random_{0};
  int64_t nodes_ = 0;
};

}  // namespace rackmill
