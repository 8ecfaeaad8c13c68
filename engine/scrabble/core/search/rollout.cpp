#include "search/rollout.h"

namespace rackmill {

Sample RolloutRunner::roll(Game game, const Move& candidate, int plies) {
  const Position& position = game.position();
  const int seat = position.mover, spread_before = position.spread();
  Equity leftover = 0;  // the leaves' net value, for the player to move
  for (int ply = 0; ply <= plies && !position.is_over(); ++ply) {
    if (ply == 2) later_.start_from(first_reply_);
    const Move move = ply == 0 ? candidate : (ply == 1 ? first_reply_ : later_).best(position);
    plies_played_ += ply > 0;
    // A leave has its value only if the player can still draw.
    if (ply >= plies - 1 && position.bag > 0) {
      leftover += tables_.leave_value(leave_after(position.rack(), move));
    }
    leftover = -leftover;
    game.play(move);
  }

  if (position.is_over()) {
    const std::array<int, 2> scores = position.final_scores(tables_.tiles());
    const int spread = scores[seat] - scores[1 - seat];
    return {spread > 0 ? 1.f : spread == 0 ? 0.5f : 0.f, float(spread - spread_before)};
  }
  const Equity lead = position.spread() * kPoint + leftover;
  const float chance = wins_.chance(lead, position.bag + position.opponent_rack().size());
  const bool to_move = position.mover == seat;
  return {to_move ? chance : 1 - chance,
          float((to_move ? lead : -lead) - spread_before * kPoint) / kPoint};
}

}  // namespace rackmill
