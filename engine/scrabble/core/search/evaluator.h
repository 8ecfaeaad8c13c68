// Evaluates a move without search, by the win table or by the native net.
#pragma once

#include "movegen/generator.h"
#include "net/native_net.h"
#include "search/win_table.h"

namespace rackmill {

// The weight of spread against win probability. In an even game a point is worth about 0.004, so
// this twentieth of it matters only in a decided game, where all win probabilities are equal.
inline constexpr double kWinsPerPoint = 0.0002;

// A move's evaluation, for the player who makes it.
struct Outlook {
  double win;   // a draw counts as half
  double gain;  // the expected change in spread, including the move's own score

  double worth() const { return win + kWinsPerPoint * gain; }
};

// What is known of the opponent's last turn.
struct LastTurn {
  std::optional<Move> move;
  std::optional<Equity> leave_value{};  // only a rollout knows it
};

class Evaluator {
 public:
  virtual ~Evaluator() = default;

  virtual bool can_judge(const Position& position) const = 0;
  // Returns how many of a position's `top` moves are worth the time that judging them takes.
  virtual int worth_judging(const Position&, int top) const { return top; }
  // Precomputes what a position's moves share. The position must outlive the calls of judge().
  virtual void start(const Position& position, const LastTurn& last) = 0;
  // Evaluates a move in that position. The move must not end the game.
  virtual Outlook judge(const Move& move) = 0;
};

// Looks up the win probability in a table, by the spread adjusted for both players' leaves.
class TableEvaluator final : public Evaluator {
 public:
  TableEvaluator(const LookupTables& tables, const WinTable& wins) : tables_(tables), wins_(wins) {}

  bool can_judge(const Position&) const override { return true; }
  void start(const Position& position, const LastTurn& last) override;
  Outlook judge(const Move& move) override;

 private:
  const LookupTables& tables_;
  const WinTable& wins_;
  const Position* position_ = nullptr;
  Equity opponent_leave_ = 0;
};

class NetEvaluator final : public Evaluator {
 public:
  NetEvaluator(const NativeNet& net, Summarizer& summarizer) : net_(net), summarizer_(summarizer) {}

  bool can_judge(const Position& position) const override { return position.bag > 0; }
  int worth_judging(const Position& position, int top) const override;
  void start(const Position& position, const LastTurn& last) override;
  Outlook judge(const Move& move) override;

  // The work done so far, in units of about one move generation.
  int nodes() const { return nodes_; }

 private:
  const NativeNet& net_;
  Summarizer& summarizer_;
  int leave_credit_ = 0;  // points added to the opponent's score for a leave that it cannot see
  int nodes_ = 0;
};

// Returns the value of the move's leave, or 0 if the bag is empty.
inline Equity kept_value(const LookupTables& tables, const Position& position, const Move& move) {
  return position.bag > 0 ? tables.leave_value(leave_after(position.rack(), move)) : 0;
}

struct JudgedMove {
  Move move;
  Outlook outlook;
};

// Evaluates the moves and sorts them by worth(), best first. Ties keep their order.
std::vector<JudgedMove> rank_moves(Evaluator& evaluator, const Position& position,
                                   const LastTurn& last, std::span<const Move> moves);

// Returns the evaluator's choice among those of the `top` moves that are near the best in static
// equity, or a pass if there is no move.
Move choose_move(Evaluator& evaluator, Generator& generator, const Position& position,
                 const LastTurn& last, int top);

}  // namespace rackmill
