#include "play/players.h"

#include <cmath>

#include "search/deepening.h"

namespace rackmill {

Move Player::choose(const Turn& turn) const {
  if (!searches(turn.position)) return choose_own_way(turn);
  return turn.workspace.endgame.search(turn.position, EndgameLimits::quick(endgame_plies_)).move;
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
  const Position seen = turn.position.without_opponent_rack();
  return turn.workspace.simulator().run(seen, settings_, Random(turn.random.next()))[0].move;
}

Move NativeNetPlayer::choose_own_way(const Turn& turn) const {
  NetEvaluator evaluator(net_, turn.workspace.summarizer());
  return choose_move(evaluator, turn.workspace.generator, turn.position, {turn.history.last_move},
                     top_);
}

Move BestPlayer::choose_own_way(const Turn& turn) const {
  // An endgame gets 1 / kEndgameThrift of the nodes, since it needs far fewer than rollouts do.
  constexpr int kEndgameThrift = 8;
  // How far behind in static equity a candidate may be. These are wider than choose_move's gaps,
  // since a search finds good moves further down than the net alone does.
  constexpr Equity kSearchGap = 14 * kPoint, kLateSearchGap = 70 * kPoint;
  Workspace& workspace = turn.workspace;
  if (turn.position.bag == 0) {
    return endgame_move(workspace.endgame, turn.position, nodes_ / kEndgameThrift);
  }
  const Position seen = turn.position.without_opponent_rack();
  const auto moves =
      workspace.generator.top(seen, top_, seen.bag > kLateBag ? kSearchGap : kLateSearchGap);
  if (moves.size() < 2) return moves.empty() ? Move() : moves[0];
  NetEvaluator evaluator(net_, workspace.summarizer());
  const std::optional<Move>& last_move = turn.history.last_move;
  return workspace.race().run(seen, last_move, rank_moves(evaluator, seen, {last_move}, moves),
                              net_, nodes_, Random(turn.random.next()));
}

// Picks the highest value. In a decided game all values are about equal, so among the moves close
// to the best value it picks the highest expected final spread.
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
