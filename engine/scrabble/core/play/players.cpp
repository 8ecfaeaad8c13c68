#include "play/players.h"

#include <cmath>

namespace rackmill {
namespace {

// Beyond this spread an endgame search almost never changes who wins.
constexpr int kCloseEndgame = 60;

// A move that is further behind in static equity is seldom the best, except late in the game, where
// static equity means less.
constexpr Equity kUsualGap = 8 * kPoint, kLateGap = 30 * kPoint;

// A point adds about 0.004 to the chance of winning an even game. A twentieth of that hardly sways
// a choice, until the game is decided and all the chances are the same.
constexpr double kWinsPerPoint = 0.0002;

}  // namespace

Move Player::choose(const Turn& turn) const {
  const Position& position = turn.position;
  if (position.bag > 0 || endgame_plies_ == 0 || std::abs(position.spread()) > kCloseEndgame) {
    return choose_own_way(turn);
  }
  // A real game goes on after two passes, so only the sixth may be counted on to end it.
  const bool pass_ends_game = position.scoreless == kScorelessLimit - 1;
  const EndgameLimits limits = EndgameLimits::quick(endgame_plies_);
  return turn.workspace.endgame.search(position, pass_ends_game, limits).move;
}

Move HastyPlayer::choose_own_way(const Turn& turn) const {
  return turn.workspace.generator.best(turn.position);
}

Move SoftmaxPlayer::choose_own_way(const Turn& turn) const {
  Generator& generator = turn.workspace.generator;
  if (temperature_ == 0 || turn.position.bag <= bag_) return generator.best(turn.position);
  const std::span<const Move> moves = generator.top(turn.position, top_);
  if (moves.empty()) return {};
  std::vector<double> cumulative;
  cumulative.reserve(moves.size());
  double total = 0;
  for (const Move& move : moves) {
    total += exp_of_minus((moves[0].equity - move.equity) / (kPoint * temperature_));
    cumulative.push_back(total);
  }
  const double drawn = turn.random.fraction() * total;
  return moves[std::ranges::lower_bound(cumulative, drawn) - cumulative.begin()];
}

Move SimPlayer::choose_own_way(const Turn& turn) const {
  Position seen = turn.position;
  seen.racks[1 - seen.mover] = Rack();  // a player cannot see the opponent's rack
  return turn.workspace.simulator().run(seen, settings_, Random(turn.random.next()))[0].move;
}

Move NativeNetPlayer::choose_own_way(const Turn& turn) const {
  const Position& position = turn.position;
  Generator& generator = turn.workspace.generator;
  if (position.bag == 0) return generator.best(position);
  const Equity gap = position.bag > kLateBag ? kUsualGap : kLateGap;
  const std::span<const Move> moves = generator.top(position, top_, gap);
  if (moves.size() < 2) return moves.empty() ? Move() : moves[0];

  Summarizer& summarizer = turn.workspace.summarizer();
  summarizer.start(position, turn.history.last_move);
  const Move* chosen = &moves[0];
  double best_worth = -HUGE_VAL;
  for (const Move& move : moves) {
    const Forecast forecast = net_.forecast(summarizer, move);
    const double worth =
        forecast.win_chance() + kWinsPerPoint * (move.score + forecast.later_spread);
    if (worth > best_worth) {
      best_worth = worth;
      chosen = &move;
    }
  }
  return *chosen;
}

// Once a game is decided, every value is about the same and says little. Among the moves that are
// as good as the best, the player then goes for the final spread that the net expects.
size_t choose_by_net(std::span<const Move> candidates, const float* values, const float* spreads) {
  constexpr float kDecided = 0.97f, kAsGood = 0.01f;
  size_t chosen = std::max_element(values, values + candidates.size()) - values;
  const float best_value = values[chosen];
  if (std::abs(best_value) < kDecided) return chosen;
  double best_gain = -HUGE_VAL;
  for (size_t index = 0; index < candidates.size(); ++index) {
    const double later =
        kSpreadScale * std::atanh(std::clamp<double>(spreads[index], -0.999999, 0.999999));
    const double gain = candidates[index].score + later;
    if (values[index] >= best_value - kAsGood && gain > best_gain) {
      best_gain = gain;
      chosen = index;
    }
  }
  return chosen;
}

}  // namespace rackmill
