// The ways to judge a move without looking past it: the win table, and the native net.
#pragma once

#include "movegen/generator.h"
#include "net/native_net.h"
#include "search/win_table.h"

namespace rackmill {

// A point adds about 0.004 to the chance of winning an even game. A twentieth of that hardly sways
// a choice, until the game is decided and all the chances are the same.
inline constexpr double kWinsPerPoint = 0.0002;

// How a move leaves the player who makes it.
struct Outlook {
  double win;   // a draw counts as half
  double gain;  // the points of spread that the move and what follows it should bring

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
  // Notes what all the moves of a position share. The position must outlive the calls of judge().
  virtual void start(const Position& position, const LastTurn& last) = 0;
  // For a move that does not end the game.
  virtual Outlook judge(const Move& move) = 0;
};

// Looks up the spread, with both players' leaves counted, in a table.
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
  void start(const Position& position, const LastTurn& last) override;
  Outlook judge(const Move& move) override;

 private:
  const NativeNet& net_;
  Summarizer& summarizer_;
  int handicap_ = 0;  // points that the opponent is given for a leave that the net cannot see
};

// A leave has its value only if the player can still draw.
inline Equity kept_value(const LookupTables& tables, const Position& position, const Move& move) {
  return position.bag > 0 ? tables.leave_value(leave_after(position.rack(), move)) : 0;
}

struct JudgedMove {
  Move move;
  Outlook outlook;
};

// Returns the moves from the highest worth down. Equal ones keep their order.
std::vector<JudgedMove> rank_moves(Evaluator& evaluator, const Position& position,
                                   const LastTurn& last, std::span<const Move> moves);

// Returns the evaluator's choice among those of the `top` moves that are near the best in static
// equity, or a pass if there is no move.
Move choose_move(Evaluator& evaluator, Generator& generator, const Position& position,
                 const LastTurn& last, int top);

}  // namespace rackmill
