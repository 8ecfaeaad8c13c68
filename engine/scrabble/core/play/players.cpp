#include "play/players.h"

#include <cmath>

namespace rackmill {
namespace {

// Beyond this spread an endgame search almost never changes who wins.
constexpr int kCloseEndgame = 60;

}  // namespace

Move Chooser::choose(const Position& position, const Player& player, Random& random) {
  if (player.temperature > 0 && position.bag > player.bag) return sample(position, player, random);
  if (position.bag == 0 && player.endgame_plies > 0 &&
      std::abs(position.spread()) <= kCloseEndgame) {
    // A real game goes on after two passes, so only the sixth may be counted on to end it.
    const bool pass_ends_game = position.scoreless == kScorelessLimit - 1;
    return endgame_.search(position, pass_ends_game, EndgameLimits::quick(player.endgame_plies))
        .move;
  }
  return player.sim_plies > 0 ? simulate(position, player, random) : generator_.best(position);
}

Move Chooser::simulate(Position position, const Player& player, Random& random) {
  if (!simulator_) simulator_.emplace(tables_, wins_);
  position.racks[1 - position.mover] = Rack();  // a player cannot see it
  const SimSettings settings{player.sim_plies, player.top, player.sim_iterations, true};
  return simulator_->run(position, settings, Random(random.next()))[0].move;
}

Move Chooser::sample(const Position& position, const Player& player, Random& random) {
  const std::span<const Move> moves = generator_.top(position, player.top);
  if (moves.empty()) return {};
  cumulative_.clear();
  double total = 0;
  for (const Move& move : moves) {
    total += exp_of_minus((moves[0].equity - move.equity) / (kPoint * player.temperature));
    cumulative_.push_back(total);
  }
  const double drawn = random.fraction() * total;
  return moves[std::ranges::lower_bound(cumulative_, drawn) - cumulative_.begin()];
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
