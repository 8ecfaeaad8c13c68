#include "rules/position.h"

namespace rackmill::chess {

void Position::put(int side, Kind kind, int square) {
  sides[side] |= only(square);
  kinds[kind] |= only(square);
  board[square] = kind;
}

void Position::clear(int square) {
  if (board[square] == kNone) return;
  for (Squares& side : sides) side &= ~only(square);
  kinds[board[square]] &= ~only(square);
  board[square] = kNone;
}

void Position::offer_en_passant(int square) {
  en_passant = square;
  for (int from : Bits(pawn_attacks(waiter(), only(square)) & pieces(mover, kPawn))) {
    if (keeps_king_safe({uint8_t(from), uint8_t(square)})) return;
  }
  en_passant = kNoSquare;
}

// Returns the pseudo-legal destinations of the mover's piece, which may leave the king in check.
Squares Position::targets(int from) const {
  const Kind kind = board[from];
  const Squares attacked = attacks(mover, kind, from, occupied());
  if (kind != kPawn) return (attacked & ~sides[mover]) | (kind == kKing ? castling_targets() : 0);
  const Squares step = ahead(mover, only(from)) & ~occupied();
  const Squares third_rank = mover == kWhite ? kRank1 << 16 : kRank8 >> 16;
  const Squares prey = sides[waiter()] | (en_passant == kNoSquare ? 0 : only(en_passant));
  return step | (ahead(mover, step & third_rank) & ~occupied()) | (attacked & prey);
}

Squares Position::castling_targets() const {
  const int from = king(mover);
  Squares found = 0;
  for (int rook : Bits(castling & sides[mover])) {
    const int step = rook > from ? 1 : -1;
    if (has(rook_attacks(from, occupied()), rook) && !checkers() &&
        !(attackers(from + step, occupied()) & sides[waiter()])) {
      found |= only(from + 2 * step);
    }
  }
  return found;
}

bool Position::keeps_king_safe(Move move) const {
  Squares present = (occupied() ^ only(move.from)) | only(move.to);
  if (is_en_passant(move)) present ^= ahead(waiter(), only(move.to));
  const int square = board[move.from] == kKing ? move.to : king(mover);
  return !(attackers(square, present) & sides[waiter()] & ~only(move.to));
}

bool Position::allows(Move move) const {
  if (!has(sides[mover], move.from) || !has(targets(move.from), move.to)) return false;
  const bool must_promote = board[move.from] == kPawn && has(kRank1 | kRank8, move.to);
  const bool promotes = move.promotion >= kKnight && move.promotion <= kQueen;
  return (must_promote ? promotes : move.promotion == kNone) && keeps_king_safe(move);
}

// Calls `accepts` on each legal move, without promotion pieces, until it returns true.
bool Position::any_legal(auto&& accepts) const {
  const int own_king = king(mover);
  const Squares may_expose =
      checkers() ? ~Squares{0} : attacks(mover, kQueen, own_king, occupied()) | only(own_king);
  for (int from : Bits(sides[mover])) {
    for (int to : Bits(targets(from))) {
      const Move move{uint8_t(from), uint8_t(to)};
      const bool needs_look = has(may_expose, from) || is_en_passant(move);
      if ((!needs_look || keeps_king_safe(move)) && accepts(move)) return true;
    }
  }
  return false;
}

std::vector<Move> Position::legal_moves() const {
  std::vector<Move> moves;
  moves.reserve(64);
  any_legal([&](Move move) {
    if (board[move.from] == kPawn && has(kRank1 | kRank8, move.to)) {
      for (Kind kind : {kQueen, kRook, kBishop, kKnight})
        moves.push_back({move.from, move.to, kind});
    } else {
      moves.push_back(move);
    }
    return false;
  });
  return moves;
}

bool Position::has_legal_move() const {
  return any_legal([](Move) { return true; });
}

bool Position::lacks_mating_material() const {
  if (kinds[kPawn] | kinds[kRook] | kinds[kQueen]) return false;
  if (kinds[kKnight]) return count(occupied()) == 3;
  return !(kinds[kBishop] & kLightSquares) || !(kinds[kBishop] & ~kLightSquares);
}

Position Position::after(Move move) const {
  Position next = *this;
  const Kind kind = board[move.from];
  next.quiet_plies = kind == kPawn || board[move.to] != kNone ? 0 : quiet_plies + 1;
  next.clear(move.from);
  next.clear(is_en_passant(move) ? first(ahead(waiter(), only(move.to))) : move.to);
  next.put(mover, move.promotion == kNone ? kind : move.promotion, move.to);
  if (is_castling(move)) {
    next.clear(move.to > move.from ? move.from + 3 : move.from - 4);
    next.put(mover, kRook, (move.from + move.to) / 2);
  }
  next.castling &= ~(only(move.from) | only(move.to) | (kind == kKing ? sides[mover] : 0));
  next.move_number += mover;
  next.mover = waiter();
  next.en_passant = kNoSquare;
  if (kind == kPawn && (move.from ^ move.to) == 16)
    next.offer_en_passant((move.from + move.to) / 2);
  return next;
}

Position Position::mirror() const {
  Position flipped = *this;
  for (Squares& set : flipped.kinds) set = __builtin_bswap64(set);
  for (int side : {kWhite, kBlack}) flipped.sides[side] = __builtin_bswap64(sides[1 - side]);
  for (int square = 0; square < kSquares; ++square) flipped.board[square] = board[mirrored(square)];
  flipped.castling = __builtin_bswap64(castling);
  flipped.en_passant = en_passant == kNoSquare ? kNoSquare : mirrored(en_passant);
  flipped.mover = waiter();
  return flipped;
}

uint64_t perft(const Position& position, int depth) {
  if (depth <= 0) return 1;
  const std::vector<Move> moves = position.legal_moves();
  if (depth == 1) return moves.size();
  uint64_t leaves = 0;
  for (Move move : moves) leaves += perft(position.after(move), depth - 1);
  return leaves;
}

}  // namespace rackmill::chess
