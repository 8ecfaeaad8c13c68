#include "search/sim.h"

#include <cmath>
#include <thread>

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

Moments moments_of(const std::vector<Sample>& samples, float Sample::* field) {
  return moments(samples.size(), [&](size_t deal) { return samples[deal].*field; });
}

// Estimates a candidate's mean and standard error. A dropped one saw only the first deals, which
// may have been lucky for all moves, so it gets the best move's mean plus their paired difference.
Estimate estimate(const std::vector<Sample>& own, const std::vector<Sample>& best,
                  float Sample::* field) {
  const Moments alone = moments_of(own, field);
  const double few = double(own.size()), all = double(best.size());
  if (few == all) return {alone.mean, std::sqrt(alone.variance / all)};
  const Moments gap = moments(
      own.size(), [&](size_t deal) { return double{own[deal].*field} - best[deal].*field; });
  return {moments_of(best, field).mean + gap.mean,
          std::sqrt(gap.variance * (1 / few - 1 / all) + alone.variance / all)};
}

}  // namespace

Simulator::Simulator(const LookupTables& tables, const WinTable& wins, int threads,
                     std::function<void()> poll)
    : tables_(tables), generator_(tables), poll_(std::move(poll)) {
  for (int thread = 0; thread < std::max(threads, 1); ++thread) runners_.emplace_back(tables, wins);
}

int64_t Simulator::plies_played() const {
  int64_t plies = 0;
  for (const RolloutRunner& runner : runners_) plies += runner.plies_played();
  return plies;
}

std::vector<SimmedMove> Simulator::run(const Position& position, const SimSettings& settings,
                                       Random deals, std::span<const Move> candidates) {
  // Deal once, so that an invalid position throws here and not on another thread.
  [[maybe_unused]] const Game dealt(tables_.tiles(), position, deals);
  entries_.clear();
  const bool plays_out = settings.is_thin && position.bag <= kLateBag;
  RolloutRules rules = settings.rollout;
  if (plays_out) rules.plies = kMaxTurns;
  std::vector<Move> sampled;
  if (candidates.empty() && settings.is_thin) {
    candidates = sampled = sample_candidates(position, settings.candidates);
  }
  if (candidates.empty()) candidates = generator_.top(position, settings.candidates);
  for (const Move& move : candidates) entries_.push_back({move});
  if (entries_.empty()) {
    entries_.push_back({Move{.equity = static_equity(tables_.lexicon(), position, Move())}});
  }
  live_ = entries_.size();

  // With an empty bag every deal is the same.
  const int limit =
      std::max(settings.drops_moves && position.bag == 0 ? 1 : settings.iterations, 1);
  for (int done = 0; done < limit;) {
    poll_();
    done = std::min(done + std::clamp(done / 4, kFirstRound, kLongestRound), limit);
    play_round(position, rules, deals, done * settings.effort);
    if (!settings.drops_moves) continue;
    rank();
    if (done < limit) drop_laggards(settings.effort);
    if (live_ == 1) break;
  }
  rank();

  std::vector<SimmedMove> moves;
  for (const Entry& entry : entries_) moves.push_back(describe(entry, plays_out));
  std::ranges::stable_sort(
      moves.begin() + live_, moves.end(), std::greater(),
      [](const auto& move) { return std::pair(move.win.mean, move.equity.mean); });
  return moves;
}

// Picks moves by their rank in static equity: the best, the last that is in reach, and others at
// growing steps between them. A net must learn the odd moves too, or it will overrate some.
std::vector<Move> Simulator::sample_candidates(const Position& position, int count) {
  // These are a little wider than choose_move's gaps, so that its last moves are covered too.
  constexpr Equity kUsualGap = 10 * kPoint, kLateGap = 35 * kPoint;
  const bool is_late = position.bag <= kLateBag;
  const auto moves =
      generator_.top(position, (is_late ? 6 : 2) * count, is_late ? kLateGap : kUsualGap);
  const int64_t wanted = std::min<int64_t>(count, moves.size()), spare = moves.size() - wanted;
  const int64_t last = std::max<int64_t>(wanted - 1, 1);
  std::vector<Move> picked;
  for (int64_t nth = 0; nth < wanted; ++nth) {
    picked.push_back(moves[nth + spare * nth * nth * nth / (last * last * last)]);
  }
  return picked;
}

// Each thread takes a range of the deals and writes only their samples, so no lock is needed.
void Simulator::play_round(const Position& position, const RolloutRules& rules, Random deals,
                           int iterations) {
  const std::span live(entries_.data(), live_);
  const size_t first = live[0].samples.size(), count = iterations - first;
  for (Entry& entry : live) entry.samples.resize(iterations);
  const auto work = [&](size_t thread) {
    const size_t start = first + count * thread / runners_.size();
    const size_t end = first + count * (thread + 1) / runners_.size();
    std::vector<Game> games;
    for (size_t deal = start; deal < end; ++deal) {
      games.emplace_back(tables_.tiles(), position, deals.fork(deal));
    }
    for (Entry& entry : live) {
      for (size_t deal = start; deal < end; ++deal) {
        entry.samples[deal] = runners_[thread].roll(games[deal - start], entry.move, rules);
      }
    }
  };
  std::vector<std::thread> others;
  for (size_t thread = 1; thread < runners_.size(); ++thread) others.emplace_back(work, thread);
  work(0);
  for (std::thread& other : others) other.join();
}

void Simulator::rank() {
  struct Standing {
    double win, equity;
    Entry entry;
  };
  std::vector<Standing> standings;
  for (Entry& entry : std::span(entries_.data(), live_)) {
    standings.push_back({moments_of(entry.samples, &Sample::win).mean,
                         moments_of(entry.samples, &Sample::equity).mean, std::move(entry)});
  }
  const double best = std::ranges::max_element(standings, {}, &Standing::win)->win;
  decided_ = std::min(best, 1 - best) <= kDecided;
  std::ranges::stable_sort(standings, std::greater(), [&](const Standing& standing) {
    return std::pair(standing.win + decided_ * kDecidedWinsPerPoint * standing.equity,
                     standing.equity);
  });
  for (size_t index = 0; index < live_; ++index)
    entries_[index] = std::move(standings[index].entry);
}

void Simulator::drop_laggards(int effort) {
  const std::vector<Sample>& leader = entries_[0].samples;
  const double deals = double(leader.size()) / effort;
  const double chance = moments_of(leader, &Sample::win).mean;
  const double per_point = decided_ * kDecidedWinsPerPoint;
  const double tolerance = decided_ ? kDecidedWinsPerPoint : kWinTolerance;
  // Add the variance of one differing deal, since late in a game a few deals can agree by luck.
  const double unseen_variance = decided_ ? 0 : chance * (1 - chance) / deals;
  for (Entry& entry : std::span(entries_.data() + 1, live_ - 1)) {
    const Moments lead = moments(leader.size(), [&](size_t deal) {
      const Sample ahead = leader[deal], behind = entry.samples[deal];
      return double{ahead.win} - behind.win + per_point * (ahead.equity - behind.equity);
    });
    const double error = std::sqrt((lead.variance + unseen_variance) / deals);
    entry.dropped = lead.mean + tolerance > kConfidence * error;
  }
  const auto is_live = [](const Entry& entry) { return !entry.dropped; };
  live_ =
      std::stable_partition(entries_.begin(), entries_.begin() + live_, is_live) - entries_.begin();
}

SimmedMove Simulator::describe(const Entry& entry, bool with_outcomes) const {
  const std::vector<Sample>& best = entries_[0].samples;
  Estimate win = estimate(entry.samples, best, &Sample::win);
  win.mean = std::clamp(win.mean, 0.0, 1.0);
  std::vector<int> outcomes;
  if (with_outcomes) {
    for (const Sample& sample : entry.samples) outcomes.push_back(int(sample.equity));
  }
  return {entry.move,
          win,
          estimate(entry.samples, best, &Sample::equity),
          int(entry.samples.size()),
          entry.dropped,
          outcomes};
}

}  // namespace rackmill
