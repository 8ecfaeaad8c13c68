#include "search/search.h"

#include <atomic>
#include <cmath>
#include <future>

#include "search/moments.h"

namespace rackmill {
namespace {

// A dropped candidate saw only the first deals, which may have been lucky for all moves, so it gets
// the leader's mean plus their paired difference.
Estimate estimate(const std::vector<Sample>& own, const std::vector<Sample>& leader,
                  float Sample::* field) {
  const Moments alone = moments(own.size(), [&](size_t deal) { return own[deal].*field; });
  const double few = double(own.size()), all = double(leader.size());
  if (few == all) return {alone.mean, std::sqrt(alone.variance / std::max(all, 1.0))};
  const Moments gap = moments(
      own.size(), [&](size_t deal) { return double{own[deal].*field} - leader[deal].*field; });
  return {moments(leader.size(), [&](size_t deal) { return leader[deal].*field; }).mean + gap.mean,
          std::sqrt(gap.variance * (1 / few - 1 / all) + alone.variance / all)};
}

// Returns a key that is equal for deals with equal rollouts, or none if a repeat is too unlikely to
// look for. The order of the bag does not matter to a move that empties it.
std::optional<std::string> key_of(const Game& game, const Move& move, const RolloutRules& rules) {
  std::string bag(game.bag().begin(), game.bag().end());
  if (rules.repeats_by_order) return bag;
  if (game.position().may_exchange()) return {};
  if (move.count >= bag.size()) std::ranges::sort(bag);
  return bag;
}

}  // namespace

SearchedMove Field::describe(size_t index, double prior_deals, double prior_error) const {
  const Candidate& each = candidates[index];
  const double weight = prior_deals / (prior_deals + double(each.samples.size()));
  const auto with_prior = [&](float Sample::* field, Estimate prior) {
    const auto [mean, error] = estimate(each.samples, leader().samples, field);
    const double of_prior = weight * prior.error, of_deals = (1 - weight) * error;
    return Estimate{mean + weight * (prior.mean - mean),
                    std::sqrt(of_prior * of_prior + of_deals * of_deals)};
  };
  Estimate win = with_prior(&Sample::win, {each.prior.win, prior_error});
  win.mean = std::clamp(win.mean, 0.0, 1.0);
  return {each.move, win, with_prior(&Sample::equity, {each.prior.gain, 0}),
          int(each.samples.size()), index >= live_count};
}

Search::Search(const LookupTables& tables, const WinTable& wins, int threads,
               std::function<void()> poll)
    : poll_(poll) {
  runners_.emplace_back(tables, wins, poll);
  for (int thread = 1; thread < threads; ++thread) runners_.emplace_back(tables, wins);
}

int64_t Search::nodes() const {
  int64_t sum = 0;
  for (const RolloutRunner& runner : runners_) sum += runner.nodes();
  return sum;
}

void Search::run(Field& field, Dealer& dealer, const RolloutRules& rules,
                 const Schedule& schedule) {
  constexpr size_t kDealsBetweenPolls = 256;
  const int64_t first_node = nodes();
  while (int left = schedule(nodes() - first_node + dealer.nodes())) {
    for (std::vector<Game> games; left > 0; games.clear()) {
      poll_();
      for (; left > 0 && games.size() < kDealsBetweenPolls; --left) games.push_back(dealer.next());
      roll_out(field.live(), games, rules);
    }
  }
}

void Search::roll_out(std::span<Candidate> live, std::span<const Game> games,
                      const RolloutRules& rules) {
  struct Task {
    Candidate& candidate;
    size_t deal, first_equal_deal;
  };
  std::vector<Task> tasks, repeats;
  const size_t first = live[0].samples.size();
  for (Candidate& each : live) {
    each.samples.resize(first + games.size());
    for (size_t deal = first; deal < each.samples.size(); ++deal) {
      const auto key = key_of(games[deal - first], each.move, rules);
      const size_t equal = key ? each.first_deal_of.try_emplace(*key, deal).first->second : deal;
      (equal == deal ? tasks : repeats).push_back({each, deal, equal});
    }
  }

  std::atomic<size_t> next = 0;
  const auto work = [&](RolloutRunner& runner) {
    for (size_t index = next++; index < tasks.size(); index = next++) {
      const auto& [candidate, deal, _] = tasks[index];
      candidate.samples[deal] = runner.roll(games[deal - first], candidate.move, rules);
    }
  };
  std::vector<std::future<void>> helpers;
  for (size_t thread = 1; thread < std::min(runners_.size(), tasks.size()); ++thread) {
    helpers.push_back(std::async(std::launch::async, work, std::ref(runners_[thread])));
  }
  try {
    work(runners_[0]);
  } catch (...) {
    next = tasks.size();  // stops the helpers
    throw;
  }
  for (std::future<void>& helper : helpers) helper.get();
  for (const auto& [each, deal, equal] : repeats) each.samples[deal] = each.samples[equal];
}

}  // namespace rackmill
