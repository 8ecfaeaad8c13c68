// Monte Carlo simulation: rolls out a position's candidates on shared deals, in rounds, and drops
// those that fall behind. docs/sims.md has the rules.
#pragma once

#include <deque>
#include <functional>

#include "search/rollout.h"

namespace rackmill {

struct SimSettings {
  RolloutRules rollout;
  int candidates;
  int iterations;    // the most rollouts that a candidate gets
  bool drops_moves;  // if false, every candidate gets all the iterations
  int effort = 1;    // multiplies every candidate's deals, to make a reference run

  // For thin labels. The candidates are a sample of the moves that a net would judge, and a late
  // position's rollouts go on to the end of the game.
  bool is_thin = false;
};

struct Estimate {
  double mean;
  double error;  // one standard error
};

struct SimmedMove {
  Move move;
  Estimate win;
  Estimate equity;
  int iterations;
  bool dropped;
  std::vector<int> outcomes;  // each deal's change in spread, if a thin sim played them to the end
};

class Simulator {
 public:
  // Results do not depend on `threads`. `poll` is called between rounds, and may throw.
  Simulator(
      const LookupTables& tables, const WinTable& wins, int threads = 1,
      std::function<void()> poll = [] {});
  Simulator(const Simulator&) = delete;

  // Returns the candidates, best first. The opponent keeps any tiles given, and draws the rest.
  // If no candidates are given, they are the best moves by static equity.
  std::vector<SimmedMove> run(const Position& position, const SimSettings& settings, Random deals,
                              std::span<const Move> candidates = {});

  int64_t plies_played() const;

 private:
  struct Entry {
    Move move;
    std::vector<Sample> samples{};  // sample n comes from deal n
    bool dropped = false;
  };

  std::vector<Move> sample_candidates(const Position& position, int count);
  void play_round(const Position& position, const RolloutRules& rules, Random deals,
                  int iterations);
  void rank();
  void drop_laggards(int effort);
  SimmedMove describe(const Entry& entry, bool with_outcomes) const;

  const LookupTables& tables_;
  Generator generator_;
  std::deque<RolloutRunner> runners_;
  std::function<void()> poll_;
  std::vector<Entry> entries_;
  size_t live_ = 0;  // how many entries are not dropped; they come first in entries_
  bool decided_ = false;
};

}  // namespace rackmill
