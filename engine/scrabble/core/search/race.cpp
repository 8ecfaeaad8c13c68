#include "search/race.h"

#include <cmath>

#include "search/moments.h"

namespace rackmill {
namespace {

// A rival stays in the search while its expected gain per node, times the whole node budget, is
// more than this much win probability.
constexpr double kGainWanted = 0.01;

constexpr int kShortestRound = 4;
constexpr int kRoundsToAfford = 3;
// The weight, in deals, of the prior variance against the variance observed so far.
constexpr double kAssumedDeals = 8;

// Approximates E[max(X - z, 0)] for a standard normal X and z >= 0. The constants are a fit, good
// to 5% up to z = 2.
double expected_excess(double z) { return 0.4 * exp_of_minus(z * (1.25 + 0.33 * z)); }

// Returns a candidate's worth by its prior and its samples together.
double posterior(const Candidate& each, double prior_deals) {
  double total = 0;
  for (const Sample& sample : each.samples) total += sample.worth();
  return (each.prior.worth() * prior_deals + total) / (prior_deals + double(each.samples.size()));
}

// Returns the expected gain per deal from rolling a rival out further: the expected loss from
// keeping the leader when the rival is better, divided by the deals that it would take to tell.
double gain_a_deal(const Candidate& leader, const Candidate& rival, double net_error,
                   double prior_deals) {
  const auto deals = double(leader.samples.size());
  const double seen = moments(leader.samples.size(), [&](size_t deal) {
                        return leader.samples[deal].worth() - rival.samples[deal].worth();
                      }).variance;
  const double usual = net_error * net_error * prior_deals;
  const double variance = (usual * kAssumedDeals + seen * deals) / (kAssumedDeals + deals);
  const double evidence = prior_deals + deals, error = std::sqrt(variance / evidence);
  if (error == 0) return 0;
  const double gap = posterior(leader, prior_deals) - posterior(rival, prior_deals);
  return error * expected_excess(gap / error) / evidence;
}

}  // namespace

std::vector<SearchedMove> race(Search& search, Dealer& dealer, Field field,
                               const RaceSettings& settings, size_t shown) {
  field.sort_by([](const Candidate& each) { return each.prior.worth(); });
  // The net errs little once the game is decided.
  const double chance = field.leader().prior.win, budget = double(settings.nodes);
  const double net_error = settings.net_error * std::sqrt(4 * chance * (1 - chance));
  const auto keep_only = [&](size_t count) {
    field.drop_if(std::max(count, shown), [](const Candidate&) { return true; });
  };
  int64_t rollouts = 0;
  const auto schedule = [&](int64_t nodes) {
    // A repeated deal costs no nodes, but is charged anyway, or a small bag would loop forever.
    const auto used = double(std::max(nodes, rollouts / 4));
    const double rollout_nodes = (used + settings.rollout_nodes) / double(rollouts + 1);
    field.sort_by([&](const Candidate& each) { return posterior(each, settings.prior_deals); });
    field.drop_if(shown, [&](const Candidate& rival) {
      return gain_a_deal(field.leader(), rival, net_error, settings.prior_deals) <=
             kGainWanted * rollout_nodes / budget;
    });
    if (field.live_count == 1 || used >= budget) return 0;

    const int deals = std::max(kShortestRound, field.deals() / 4);
    const double affordable = (budget - used) / (kRoundsToAfford * deals * rollout_nodes);
    keep_only(std::max(size_t(affordable), size_t{2}));
    rollouts += deals * int64_t(field.live_count);
    return deals;
  };
  keep_only(settings.field);
  search.run(field, dealer, settings.rollout, schedule);

  std::vector<SearchedMove> found;
  while (found.size() < field.live_count) {
    found.push_back(field.describe(found.size(), settings.prior_deals, net_error));
  }
  return found;
}

}  // namespace rackmill
