#include "search/race.h"

#include <cmath>

#include "search/moments.h"

namespace rackmill {
namespace {

// A rival stays in the search while its expected gain per node, times the whole node budget, is
// more than this much win probability.
constexpr double kGainWanted = 0.01;

constexpr size_t kLargestField = 80;
constexpr int kShortestRound = 4;
constexpr int kRoundsToAfford = 3;
constexpr double kUsualRolloutNodes = 5;
// The weight, in deals, of the prior variance against the variance observed so far.
constexpr double kAssumedDeals = 8;

constexpr EndgameLimits kRolloutEndgame{
    .plies = 1, .best = 1, .moves = 40, .width = 3, .greedy_replies = true};

// Approximates E[max(X - z, 0)] for a standard normal X and z >= 0. The constants are a fit, good
// to 5% up to z = 2.
double expected_excess(double z) { return 0.4 * exp_of_minus(z * (1.25 + 0.33 * z)); }

}  // namespace

// The net errs most late in the game, and little once the game is decided.
Race::Trust Race::trust_in_net(int bag, double chance) {
  const Trust in_even_game = bag <= kRackSize  ? Trust{0.14, 12}
                             : bag <= kLateBag ? Trust{0.04, 25}
                                               : Trust{0.015, 80};
  const double openness = std::sqrt(4 * chance * (1 - chance));
  return {in_even_game.error * openness, in_even_game.deals};
}

Move Race::run(const Position& position, const std::optional<Move>& last_move,
               std::span<const JudgedMove> candidates, const NativeNet& net, int64_t nodes,
               Random random) {
  field_.clear();
  for (const auto& [move, outlook] : candidates.first(std::min(candidates.size(), kLargestField))) {
    field_.push_back({move, outlook.worth()});
  }
  trust_ = trust_in_net(position.bag, candidates[0].outlook.win);
  first_deal_of_.clear();
  deals_ = 0;
  const int64_t first_node = nodes_so_far();
  const RolloutRules rules{.plies = 2, .net = &net, .endgame = kRolloutEndgame};

  for (int64_t rollouts = 0;;) {
    // A repeated deal costs no nodes, but is charged anyway, or a small bag would loop forever.
    const auto used = double(std::max(nodes_so_far() - first_node, rollouts / 4));
    const double rollout_nodes = (used + kUsualRolloutNodes) / double(rollouts + 1);
    drop_rivals(kGainWanted * rollout_nodes / double(nodes));
    if (field_.size() == 1 || used >= double(nodes)) return field_[0].move;

    const int count = std::max(kShortestRound, deals_ / 4);
    const double affordable = (double(nodes) - used) / (kRoundsToAfford * count * rollout_nodes);
    field_.resize(std::clamp(size_t(affordable), size_t{2}, field_.size()));
    if (deals_ == 0) guesser_.start(position, last_move, random.fork(0));
    play_round(position, rules, count, random.fork(1));
    rollouts += count * std::ssize(field_);
  }
}

double Race::estimate(const Entrant& entrant) const {
  return (entrant.prior * trust_.deals + entrant.total) / (trust_.deals + deals_);
}

// Returns the expected gain per deal from rolling this rival out further: the expected loss from
// keeping the leader when the rival is better, divided by the deals that it would take to tell.
double Race::gain_a_deal(const Entrant& rival) const {
  const Entrant& leader = field_[0];
  const auto gap_in = [&](size_t deal) { return leader.worths[deal] - rival.worths[deal]; };
  const double seen = deals_ > 0 ? moments(deals_, gap_in).variance : 0;
  const double usual = trust_.error * trust_.error * trust_.deals;
  const double variance = (usual * kAssumedDeals + seen * deals_) / (kAssumedDeals + deals_);
  const double evidence = trust_.deals + deals_, error = std::sqrt(variance / evidence);
  if (error == 0) return 0;
  return error * expected_excess((estimate(leader) - estimate(rival)) / error) / evidence;
}

void Race::drop_rivals(double least_gain_a_deal) {
  std::ranges::stable_sort(field_, std::greater(),
                           [&](const Entrant& one) { return estimate(one); });
  const auto is_hopeless = [&](const Entrant& rival) {
    return gain_a_deal(rival) <= least_gain_a_deal;
  };
  field_.erase(std::remove_if(field_.begin() + 1, field_.end(), is_hopeless), field_.end());
}

void Race::play_round(const Position& position, const RolloutRules& rules, int count,
                      Random deals) {
  std::vector<std::pair<Game, int>> games;  // each with the index of the first identical deal
  for (int deal = deals_; deal < deals_ + count; ++deal) {
    Position guessed = position;
    guessed.racks[1 - position.mover] = guesser_.guess();
    const Game game(tiles_, guessed, deals.fork(deal));
    const std::string bag(game.bag().begin(), game.bag().end());
    games.emplace_back(game, first_deal_of_.try_emplace(bag, deal).first->second);
  }
  for (Entrant& entrant : field_) {
    for (const auto& [game, first] : games) {
      const bool is_new = first == std::ssize(entrant.worths);
      const double worth =
          is_new ? runner_.roll(game, entrant.move, rules).worth() : entrant.worths[first];
      entrant.worths.push_back(worth);
      entrant.total += worth;
    }
  }
  deals_ += count;
}

}  // namespace rackmill
