#include "search/evaluator.h"

namespace rackmill {

void TableEvaluator::start(const Position& position, const LastTurn& last) {
  position_ = &position;
  opponent_leave_ = last.leave_value.value_or(0);
}

Outlook TableEvaluator::judge(const Move& move) {
  const Position& position = *position_;
  const Equity gain = move.score * kPoint + kept_value(tables_, position, move) - opponent_leave_;
  // The table is for the player to move, who is now the opponent.
  const int placed = move.kind == MoveKind::kPlace ? move.count : 0;
  const int unseen = position.bag + position.rack().size() - placed;
  return {1.0 - wins_.chance(-(position.spread() * kPoint + gain), unseen), double(gain) / kPoint};
}

// Moves far down the list gain little until a move can empty the bag. A net of version 1 judges
// them anyway, since its stored games depend on that.
int NetEvaluator::worth_judging(const Position& position, int top) const {
  constexpr int kEarlyTop = 16;
  return net_.version() > 1 && position.bag > kRackSize ? std::min(top, kEarlyTop) : top;
}

// The net assumes that the opponent kept average tiles. If their leave is known, its excess value
// is added to their score. Otherwise a rollout would overrate a block that only delays a bingo.
void NetEvaluator::start(const Position& position, const LastTurn& last) {
  leave_credit_ = 0;
  if (last.move && last.leave_value) {
    const int kept = kRackSize - last.move->count;
    const Equity usual = 430 * kept * kept;  // a fit to HastyBot's leaves
    leave_credit_ = (*last.leave_value - usual) / kPoint;
  }
  if (net_.version() > 1 && position.bag <= kNextPlaysBag) nodes_ += NextPlayFinder::kRacks;
  Position shown = position;
  shown.scores[1 - position.mover] += leave_credit_;
  summarizer_.start(shown, last.move, net_.version());
}

Outlook NetEvaluator::judge(const Move& move) {
  ++nodes_;
  const Forecast forecast = net_.forecast(summarizer_, move);
  return {forecast.win_chance, float(move.score - leave_credit_) + forecast.later_spread};
}

std::vector<JudgedMove> rank_moves(Evaluator& evaluator, const Position& position,
                                   const LastTurn& last, std::span<const Move> moves) {
  evaluator.start(position, last);
  std::vector<JudgedMove> judged;
  judged.reserve(moves.size());
  for (const Move& move : moves) judged.push_back({move, evaluator.judge(move)});
  std::ranges::stable_sort(judged, std::greater(),
                           [](const JudgedMove& each) { return each.outlook.worth(); });
  return judged;
}

Move choose_move(Evaluator& evaluator, Generator& generator, const Position& position,
                 const LastTurn& last, int top) {
  // A move that is further behind in static equity is seldom the best, except late in the game,
  // where static equity means less.
  constexpr Equity kUsualGap = 8 * kPoint, kLateGap = 30 * kPoint;
  if (top == 1 || !evaluator.can_judge(position)) return generator.best(position);
  const auto moves = generator.top(position, evaluator.worth_judging(position, top),
                                   position.bag > kLateBag ? kUsualGap : kLateGap);
  if (moves.size() < 2) return moves.empty() ? Move() : moves[0];
  return rank_moves(evaluator, position, last, moves)[0].move;
}

}  // namespace rackmill
