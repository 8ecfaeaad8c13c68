#include "search/endgame_order.h"

namespace rackmill {
namespace {

// Returns a mask of the rack's slots that `tiles` come from. Of equal tiles, it takes the first.
unsigned slots_for(const Rack& rack, std::span<const Tile> tiles) {
  unsigned slots = 0;
  for (Tile tile : tiles) {
    unsigned holding = 0;
    for (int slot = 0; slot < rack.size(); ++slot) {
      holding |= unsigned{rack.tiles()[slot] == rack_tile_of(tile)} << slot;
    }
    holding &= ~slots;
    slots |= holding & -holding;
  }
  return slots;
}

// Whether two placements overlap or touch.
bool collide(const Move& a, const Move& b) {
  const auto widened = [](unsigned squares) { return squares | squares << 1 | squares >> 1; };
  if (is_down(a.lane) == is_down(b.lane)) {
    return std::abs(a.lane - b.lane) <= 1 && widened(a.squares) & b.squares;
  }
  return widened(a.squares) >> crossing_square(b.lane) &
         widened(b.squares) >> crossing_square(a.lane) & 1;
}

}  // namespace

void EndgameOrder::list_moves(Generator& generator, const Position& position, size_t limit,
                              std::vector<EndgameMove>& result) {
  note_replies(generator, position);
  const std::span<const Move> moves = generator.unordered(position, limit);
  note_follow_ups(position.rack(), moves);
  result.clear();
  for (const Move& move : moves) result.push_back(assess(position, move));
  result.push_back(assess(position, Move()));
}

void EndgameOrder::note_replies(Generator& generator, const Position& position) {
  Position passed = position;
  passed.play(Move());
  const std::span<const Move> replies = generator.top(passed, kReplies);
  replies_.assign(replies.begin(), replies.end());
  disturbs_ = {};
  uint32_t bit = 1;
  const auto mark_word = [&](int lane, int start, int end) {
    for (int square = std::max(start - 1, 0); square <= std::min(end, kBoardSize - 1); ++square) {
      disturbs_[board_index(lane, square)] |= bit;
    }
  };
  for (const Move& reply : replies_) {
    mark_word(reply.lane, reply.start, reply.end);
    for (int square : Bits(reply.squares)) {
      const int lane = crossing_lane(reply.lane, square), at = crossing_square(reply.lane);
      mark_word(lane, position.board.run_start(lane, at), position.board.run_end(lane, at + 1));
    }
    bit <<= 1;
  }
}

void EndgameOrder::note_follow_ups(const Rack& rack, std::span<const Move> moves) {
  follow_ups_ = {};
  for (const Move& move : moves) {
    const Move* entrant = &move;
    for (const Move*& held : follow_ups_[slots_for(rack, move.used())]) {
      if (entrant && (!held || ranks_above(*entrant, *held))) std::swap(held, entrant);
    }
  }
}

EndgameMove EndgameOrder::assess(const Position& position, const Move& move) const {
  const Rack leave = leave_after(position.rack(), move);
  const Rack& opponent = position.opponent_rack();
  if (leave.empty()) {
    const int value = move.score + 2 * tiles_.score(opponent);
    return {move, value, value};
  }
  uint32_t disturbed = 0;
  for (int square : Bits(move.squares)) disturbed |= disturbs_[board_index(move.lane, square)];
  const size_t first_intact = std::countr_one(disturbed);
  // Assume the best reply that the move leaves intact, or the last listed one if there is none.
  const Move reply =
      replies_.empty() ? Move() : replies_[std::min(first_intact, replies_.size() - 1)];
  const int traded = move.score - reply.score;
  if (reply.count == opponent.size() && first_intact < replies_.size()) {
    const int value = traded - 2 * tiles_.score(leave);
    return {move, value, value};
  }
  for (const Move* out : follow_ups_[slots_for(position.rack(), leave.tiles())]) {
    if (out && !collide(move, *out)) {
      const int stuck = tiles_.score(leave_after(opponent, reply));
      return {move, traded + out->score + 2 * stuck, EndgameMove::kUnbounded};
    }
  }
  return {move, traded, EndgameMove::kUnbounded};
}

}  // namespace rackmill
