#include "play/players.h"

#include <cmath>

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

std::vector<SearchedMove> SimPlayer::search(const Turn& turn, uint64_t seed,
                                            std::vector<Move> moves,
                                            std::vector<std::vector<Tile>> bags) const {
  Workspace& workspace = turn.workspace;
  const Random random(seed);
  if (moves.empty()) {
    moves =
        sim_candidates(workspace.tables.lexicon(), workspace.generator, turn.position, settings_);
  }
  Dealer dealer = workspace.dealer(turn.position, random);
  if (settings_.inference) {
    dealer.infer(turn.history.last_move, *settings_.inference, random.fork(UINT64_MAX));
  }
  dealer.use_bags(std::move(bags));
  return simulate(workspace.search(), dealer, moves, settings_);
}

Move SimPlayer::choose_own_way(const Turn& turn) const {
  const Position seen = turn.position.without_opponent_rack();
  return search({seen, turn.history, turn.workspace, turn.random}, turn.random.next())[0].move;
}

Move NativeNetPlayer::choose_own_way(const Turn& turn) const {
  NetEvaluator evaluator(net_, turn.workspace.summarizer());
  return choose_move(evaluator, turn.workspace.generator, turn.position, {turn.history.last_move},
                     top_);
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
