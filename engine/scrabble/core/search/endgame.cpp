#include "search/endgame.h"

namespace rackmill {
namespace {

constexpr int kInfinity = EndgameMove::kUnbounded;
constexpr int64_t kKnownPositions = 1 << 21;

uint64_t position_key(const Position& position, bool opponent_passed) {
  uint64_t key = opponent_passed;
  for (const Rack& rack : {position.rack(), position.opponent_rack()}) {
    key = scramble(scramble(key) + std::bit_cast<uint64_t>(rack));
  }
  for (int row = 0; row < kBoardSize; ++row) {
    for (uint64_t half : std::bit_cast<std::array<uint64_t, 2>>(position.board.line(row))) {
      key = scramble(key + half);
    }
  }
  return key;
}

}  // namespace

// Plays HastyBot's move and returns the mover's change in spread. If the game goes on,
// `value_after` gives the opponent's value of the next position.
int Endgame::play_greedily(Position position, bool opponent_passed, auto&& value_after) {
  ++nodes_;
  const Move move = generator_.best(position);
  const bool passes = move.kind == MoveKind::kPass;
  if (passes && opponent_passed) return both_stuck_value(position);
  position.play(move);
  if (position.opponent_rack().empty()) return move.score + 2 * tiles_.score(position.rack());
  return move.score - value_after(position, passes, move.score);
}

EndgameResult Endgame::search(const Position& position, const EndgameLimits& limits) {
  // At the root, a pass ends the game only as the sixth scoreless turn, as in a real game.
  const bool pass_ends_game = position.is_ended_by(Move());
  limits_ = limits;
  first_node_ = nodes_;
  cut_short_ = false;
  const bool is_solving = limits.plies == EndgameLimits::kNone;
  known_.assign(is_solving ? std::min(limits.nodes, kKnownPositions) : 0, {});
  const int value = search_moves(position, pass_ends_game, 0, limits.worst - position.spread(),
                                 limits.best - position.spread());
  return {best_move_, value, cut_short_};
}

int Endgame::negamax(const Position& position, bool opponent_passed, int ply, int alpha, int beta) {
  if (ply == limits_.plies) return playout(position, opponent_passed);
  if (limits_.greedy_replies && ply % 2 == 1) {
    return play_greedily(position, opponent_passed,
                         [&](const Position& next, bool passed, int score) {
                           return negamax(next, passed, ply + 1, score - beta, score - alpha);
                         });
  }
  if (known_.empty()) return search_moves(position, opponent_passed, ply, alpha, beta);

  const uint64_t key = position_key(position, opponent_passed);
  Known& slot = known_[scale_down(key, known_.size())];
  Known known = slot.key == key ? slot : Known{key, -kInfinity, kInfinity};
  if (known.lower >= beta || known.lower == known.upper) return known.lower;
  if (known.upper <= alpha) return known.upper;
  const int value = search_moves(position, opponent_passed, ply, alpha, beta);
  if (value > alpha) known.lower = static_cast<int16_t>(value);
  if (value < beta) known.upper = static_cast<int16_t>(value);
  slot = known;
  return value;
}

int Endgame::search_moves(const Position& position, bool opponent_passed, int ply, int alpha,
                          int beta) {
  int best = -kInfinity;
  // Prune by a ceiling only if the reply is searched: a greedy opponent might not go out.
  const bool reply_is_searched = ply + 1 < limits_.plies && !limits_.greedy_replies;
  const auto out_of_nodes = [&] {
    const bool is_out = best > -kInfinity && nodes_ - first_node_ >= limits_.nodes;
    cut_short_ |= is_out;
    return is_out;
  };
  for (const auto& [move, estimate, ceiling] : moves_to_try(position, ply)) {
    const bool passes = move.kind == MoveKind::kPass;
    const bool goes_out = move.count == position.rack().size();
    const int to_beat = std::max(alpha, best);
    int value = ceiling;
    if (passes && opponent_passed) {
      value = both_stuck_value(position);
    } else if (!goes_out && (ceiling > to_beat || !reply_is_searched)) {
      if (out_of_nodes()) break;
      Position next = position;
      next.play(move);
      const int reply = negamax(next, passes, ply + 1, move.score - beta, move.score - to_beat);
      // A search that was cut short missed replies, and would overrate this move.
      if (ply == 0 && out_of_nodes()) break;
      value = move.score - reply;
    }
    if (value <= best) continue;
    best = value;
    if (ply == 0) best_move_ = move;
    if (best >= beta) break;
  }
  return best;
}

std::span<const EndgameMove> Endgame::moves_to_try(const Position& position, int ply) {
  if (nodes_ >= next_poll_) {
    next_poll_ = nodes_ + kNodesBetweenPolls;
    poll_();
  }
  if (moves_by_ply_.size() <= size_t(ply)) moves_by_ply_.resize(ply + 1);
  std::vector<EndgameMove>& moves = moves_by_ply_[ply];
  order_.list_moves(generator_, position, limits_.moves, moves);
  nodes_ += EndgameOrder::kGeneratorCalls;
  const size_t width = std::min(limits_.width, moves.size());
  std::ranges::partial_sort(moves, moves.begin() + width, [](const auto& a, const auto& b) {
    return a.estimate != b.estimate ? a.estimate > b.estimate : ranks_above(a.move, b.move);
  });
  return {moves.data(), width};
}

int Endgame::playout(const Position& position, bool opponent_passed) {
  return play_greedily(position, opponent_passed, [&](const Position& next, bool passed, int) {
    return playout(next, passed);
  });
}

int Endgame::both_stuck_value(const Position& position) const {
  return tiles_.score(position.opponent_rack()) - tiles_.score(position.rack());
}

}  // namespace rackmill
