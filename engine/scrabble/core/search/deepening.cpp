#include "search/deepening.h"

namespace rackmill {
namespace {

constexpr int kDeepest = 2 * kRackSize;

EndgameLimits at_depth(EndgameLimits limits, int plies) {
  limits.plies = plies;
  limits.moves = size_t(150 * plies);
  limits.width = size_t(10 + 8 * plies);
  return limits;
}

}  // namespace

EndgameResult deepen(Endgame& endgame, const Position& position, EndgameLimits limits) {
  const int64_t first_node = endgame.nodes(), nodes = limits.nodes;
  EndgameResult result = endgame.search(position, at_depth(limits, 1));
  const int step = limits.greedy_replies ? 2 : 1;
  for (int plies = 1 + step; plies <= kDeepest; plies += step) {
    limits.nodes = nodes - (endgame.nodes() - first_node);
    const EndgameResult deeper = endgame.search(position, at_depth(limits, plies));
    if (deeper.cut_short) break;
    result = deeper;
  }
  return result;
}

EndgameResult solve(Endgame& endgame, const Position& position, EndgameLimits limits) {
  limits.nodes = std::max<int64_t>(limits.nodes / 2, 1);
  if (const EndgameResult exact = endgame.search(position, limits); !exact.cut_short) return exact;
  const EndgameResult guess = deepen(endgame, position, limits);
  return {guess.move, guess.value, /*cut_short=*/true};
}

EndgameResult endgame_move(Endgame& endgame, const Position& position, EndgameBudget budget) {
  const auto [solver_nodes, nodes] = budget;
  const auto final_spread = [&](const EndgameResult& found) {
    return position.spread() + found.value;
  };
  const EndgameResult glance = endgame.search(position, at_depth({.nodes = nodes}, 1));
  if (std::abs(final_spread(glance)) > kCloseEndgame) return glance;

  int proved_ceiling = EndgameLimits::kNone;
  if (solver_nodes > 0) {
    const EndgameResult exact =
        endgame.search(position, {.worst = -1, .best = 1, .nodes = solver_nodes});
    if (!exact.cut_short && final_spread(exact) >= 0) return exact;
    if (!exact.cut_short) proved_ceiling = exact.value;
  }
  EndgameResult sound = deepen(endgame, position, {.best = 1, .nodes = nodes / 2});
  sound.value = std::min(sound.value, proved_ceiling);
  if (final_spread(sound) >= 0) return sound;
  const EndgameResult trap = deepen(
      endgame, position, {.worst = -1, .best = 1, .nodes = nodes / 2, .greedy_replies = true});
  return {final_spread(trap) >= 0 ? trap.move : sound.move, sound.value, sound.cut_short};
}

}  // namespace rackmill
