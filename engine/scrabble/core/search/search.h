// The Monte Carlo search behind sims, pre-endgames and `best`. It rolls candidates out on shared
// deals, in rounds, and between rounds a schedule decides which of them deserve more.
#pragma once

#include <map>

#include "search/dealer.h"
#include "search/rollout.h"

namespace rackmill {

struct Candidate {
  Move move;
  Outlook prior{};                                // a net's evaluation, if the schedule uses one
  bool is_kept = false;                           // it is never dropped
  std::vector<Sample> samples{};                  // sample n comes from deal n
  std::map<std::string, size_t> first_deal_of{};  // by the bag, to reuse a repeated deal's sample
};

struct Estimate {
  double mean;
  double error;  // one standard error
};

// What a search found out about a move.
struct SearchedMove {
  Move move;
  Estimate win;
  Estimate equity;
  int iterations = 0;
  bool dropped = false;
  std::vector<int> outcomes{};  // each deal's change in spread, if the caller asked for them
  bool proved = false;          // whether the result of every deal is exact
};

// The candidates of one search. The live ones come first, and the leader is first of all.
struct Field {
  std::vector<Candidate> candidates;
  size_t live_count = candidates.size();

  std::span<Candidate> live() { return std::span(candidates).first(live_count); }
  const Candidate& leader() const { return candidates[0]; }
  int deals() const { return int(leader().samples.size()); }

  // Sorts the live candidates by falling key. Ties keep their order.
  void sort_by(auto&& key) { std::ranges::stable_sort(live(), std::greater(), key); }

  // Drops the live candidates that pass the test, but none of the first `safe`.
  void drop_if(size_t safe, auto&& is_hopeless) {
    const auto stays = [&](const Candidate& each) { return each.is_kept || !is_hopeless(each); };
    live_count -=
        std::ranges::stable_partition(live().subspan(std::min(safe, live_count)), stays).size();
  }

  // Describes a candidate. Its prior counts as `prior_deals` deals, and has this error in `win`.
  SearchedMove describe(size_t index, double prior_deals = 0, double prior_error = 0) const;
};

// Ranks and drops a field's candidates, given the nodes spent so far. Returns how many deals the
// next round has, or 0 to end the search.
using Schedule = std::function<int(int64_t nodes)>;

// Holds scratch space, so only one caller may use it at a time.
class Search {
 public:
  // Results do not depend on `threads`. `poll` is called now and then, and may throw.
  Search(const LookupTables& tables, const WinTable& wins, int threads, std::function<void()> poll);

  void run(Field& field, Dealer& dealer, const RolloutRules& rules, const Schedule& schedule);

  // The work of all its rollouts so far.
  int64_t nodes() const;

 private:
  void roll_out(std::span<Candidate> live, std::span<const Game> games, const RolloutRules& rules);

  std::deque<RolloutRunner> runners_;  // one for each thread
  std::function<void()> poll_;
};

}  // namespace rackmill
