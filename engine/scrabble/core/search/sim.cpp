#include "search/sim.h"

#include <cmath>

#include "search/moments.h"

namespace rackmill {
namespace {

// Each round adds a quarter more deals, so that a losing candidate is dropped without much delay.
constexpr int kFirstRound = 24, kLongestRound = 256;

// A candidate is dropped once its deficit plus the tolerance exceeds this many standard errors.
constexpr double kConfidence = 2.6;
constexpr double kWinTolerance = 0.001;

// Within this distance of 0 or 1, win chances barely differ, so points count too.
constexpr double kDecided = 0.005;
constexpr double kDecidedWinsPerPoint = 1e-4;

double mean_of(const Candidate& each, float Sample::* field) {
  return moments(each.samples.size(), [&](size_t deal) { return each.samples[deal].*field; }).mean;
}

// Sorts the live candidates, and returns whether the game is decided.
bool rank(Field& field) {
  double best = 0;
  for (const Candidate& each : field.live()) best = std::max(best, mean_of(each, &Sample::win));
  const bool is_decided = std::min(best, 1 - best) <= kDecided;
  field.sort_by([&](const Candidate& each) {
    const double win = mean_of(each, &Sample::win), equity = mean_of(each, &Sample::equity);
    return std::pair(win + is_decided * kDecidedWinsPerPoint * equity, equity);
  });
  return is_decided;
}

void drop_laggards(Field& field, bool is_decided, double deals) {
  const double chance = mean_of(field.leader(), &Sample::win);
  const double per_point = is_decided * kDecidedWinsPerPoint;
  const double tolerance = is_decided ? kDecidedWinsPerPoint : kWinTolerance;
  // Add the variance of one differing deal, since late in a game a few deals can agree by luck.
  const double unseen_variance = is_decided ? 0 : chance * (1 - chance) / deals;
  field.drop_if(1, [&](const Candidate& rival) {
    const Moments lead = moments(field.deals(), [&](size_t deal) {
      const Sample ahead = field.leader().samples[deal], behind = rival.samples[deal];
      return double{ahead.win} - behind.win + per_point * (ahead.equity - behind.equity);
    });
    const double error = std::sqrt((lead.variance + unseen_variance) / deals);
    return lead.mean + tolerance > kConfidence * error;
  });
}

// Picks moves by their rank in static equity: the best, the last that is in reach, and others at
// growing steps between them. A net must learn the odd moves too, or it will overrate some.
std::vector<Move> sample_moves(Generator& generator, const Position& position, int count) {
  // These are a little wider than choose_move's gaps, so that its last moves are covered too.
  constexpr Equity kUsualGap = 10 * kPoint, kLateGap = 35 * kPoint;
  const bool is_late = position.bag <= kLateBag;
  const auto moves =
      generator.top(position, (is_late ? 6 : 2) * count, is_late ? kLateGap : kUsualGap);
  const int64_t wanted = std::min<int64_t>(count, moves.size()), spare = moves.size() - wanted;
  const int64_t last = std::max<int64_t>(wanted - 1, 1);
  std::vector<Move> picked;
  for (int64_t nth = 0; nth < wanted; ++nth) {
    picked.push_back(moves[nth + spare * nth * nth * nth / (last * last * last)]);
  }
  return picked;
}

}  // namespace

std::vector<Move> sim_candidates(const Lexicon& lexicon, Generator& generator,
                                 const Position& position, const SimSettings& settings) {
  std::vector<Move> moves;
  if (settings.samples_candidates) {
    moves = sample_moves(generator, position, settings.candidates);
  } else {
    std::ranges::copy(generator.top(position, settings.candidates), std::back_inserter(moves));
  }
  if (moves.empty()) moves.push_back(forced_pass(lexicon, position));
  return moves;
}

std::vector<SearchedMove> simulate(Search& search, Dealer& dealer, std::span<const Move> moves,
                                   const SimSettings& settings) {
  std::vector<Candidate> candidates;
  for (const Move& move : moves) candidates.push_back({move});
  Field field{std::move(candidates)};
  // With an empty bag every deal is the same.
  const int limit = settings.drops_moves && dealer.position().bag == 0 ? 1 : settings.iterations;
  const auto schedule = [&](int64_t) {
    const int done = field.deals() / settings.effort;
    if (done == limit) {
      rank(field);
    } else if (done > 0 && settings.drops_moves) {
      drop_laggards(field, rank(field), done);
      if (field.live_count == 1) return 0;
    }
    return std::min(std::clamp(done / 4, kFirstRound, kLongestRound), limit - done) *
           settings.effort;
  };
  search.run(field, dealer, settings.rollout, schedule);

  std::vector<SearchedMove> found;
  for (const Candidate& each : field.candidates) {
    SearchedMove& described = found.emplace_back(field.describe(found.size()));
    if (settings.rollout.plies < kMaxTurns) continue;
    for (const Sample& sample : each.samples) described.outcomes.push_back(int(sample.equity));
    described.proved = std::ranges::all_of(each.samples, &Sample::is_proved);
  }
  std::ranges::stable_sort(
      found.begin() + field.live_count, found.end(), std::greater(),
      [](const auto& move) { return std::pair(move.win.mean, move.equity.mean); });
  return found;
}

}  // namespace rackmill
