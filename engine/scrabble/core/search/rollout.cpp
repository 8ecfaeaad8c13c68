#include "search/rollout.h"

namespace rackmill {

Sample RolloutRunner::roll(const Game& game, const Move& candidate, const RolloutRules& rules) {
  if (!rules.net) return play_out(game, candidate, rules, table_);
  NetEvaluator net(*rules.net, summarizer_ ? *summarizer_ : summarizer_.emplace(tables_));
  const Sample sample = play_out(game, candidate, rules, net);
  nodes_ += net.nodes();
  return sample;
}

Sample RolloutRunner::play_out(Game game, Move move, const RolloutRules& rules,
                               Evaluator& evaluator) {
  const Position& position = game.position();
  const int seat = position.mover, spread_before = position.spread();
  const auto ending_at = [&](int spread, bool is_proved = false) {
    return Sample{float(result_of(spread)), float(spread - spread_before), is_proved};
  };
  LastTurn last;
  for (int ply = 0;; ++ply) {
    if (ply >= rules.plies && evaluator.can_judge(position) && !position.is_ended_by(move)) {
      evaluator.start(position, last);
      const auto [win, gain] = evaluator.judge(move);
      const double spread = position.spread() + gain;
      return position.mover == seat ? Sample{float(win), float(spread - spread_before)}
                                    : Sample{float(1 - win), float(-spread - spread_before)};
    }
    last = {move};
    if (ply + 1 == rules.plies) last.leave_value = kept_value(tables_, position, move);
    game.play(move);
    if (position.is_over()) return ending_at(position.final_spread(tables_.tiles(), seat));

    if (ply == 1) later_.start_from(first_reply_);
    if (rules.endgame && position.bag == 0 && std::abs(position.spread()) <= rules.close &&
        (position.mover == seat || !rules.endgame->greedy_replies)) {
      const bool solves = rules.endgame->plies == EndgameLimits::kNone;
      const auto [_, value, cut_short] = solves ? solve(endgame_, position, *rules.endgame)
                                                : endgame_.search(position, *rules.endgame);
      const int spread = position.spread() + value;
      return ending_at(position.mover == seat ? spread : -spread, solves && ply == 0 && !cut_short);
    }
    ++nodes_;
    move =
        choose_move(evaluator, ply == 0 ? first_reply_ : later_, position, {last.move}, rules.top);
  }
}

}  // namespace rackmill
