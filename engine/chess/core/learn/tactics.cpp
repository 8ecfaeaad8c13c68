#include "learn/tactics.h"

#include <algorithm>
#include <utility>

namespace rackmill::chess {

Attacks::Attacks(const Position& position, int side) {
  const Squares occupied = position.occupied(), pawns = position.pieces(side, kPawn);
  const Squares left = ahead(side, (pawns & ~kFileA) >> 1),
                right = ahead(side, (pawns & ~kFileH) << 1);
  by_kind[kPawn] = once = left | right;
  twice = left & right;
#pragma GCC unroll 5
  for (Kind kind : {kKnight, kBishop, kRook, kQueen, kKing}) {
    for (int square : Bits(position.pieces(side, kind))) {
      const Squares attacked = attacks(side, kind, square, occupied);
      by_kind[kind] |= attacked;
      twice |= once & attacked;
      once |= attacked;
      mobility += kind == kKing ? 0 : count(attacked & ~position.sides[side]);
    }
  }
}

int exchange_gain(const Position& position, int side, int square, int victim, Squares present) {
  Squares attackers = position.attackers(square, present);
  const Squares sliders = position.sliders_in_line(square);
  std::array<int, kSquares> victims;
  int captures = 0, gain = 0;
  for (; attackers & position.sides[side]; side = 1 - side) {
    const int taker = position.cheapest(attackers & position.sides[side]);
    victims[captures++] = std::exchange(victim, kValues[position.board[taker]]);
    present ^= only(taker), attackers ^= only(taker);
    // Recompute the attackers only if a slider may have been uncovered (an x-ray), which is rare.
    if (sliders & present & ~attackers) attackers = position.attackers(square, present);
  }
  while (captures > 0) gain = std::max(victims[--captures] - gain, 0);
  return gain;
}

int exchange_value(const Position& position, Move move) {
  const bool promotes = move.promotion != kNone;
  const int standing = kValues[promotes ? move.promotion : position.board[move.from]];
  const Squares present = (position.occupied() ^ only(move.from)) & ~only(move.to);
  return kValues[position.captured_by(move)] + (promotes ? standing - 1 : 0) -
         exchange_gain(position, position.waiter(), move.to, standing, present);
}

Threats::Threats(const Position& position, int side, const Attacks& attacks) {
  for (int square : Bits(attacks.once & position.sides[1 - side] & ~position.kinds[kKing])) {
    const int value = kValues[position.board[square]];
    const int gain = exchange_gain(position, side, square, value, position.occupied());
    if (gain == 0) continue;
    victims |= only(square);
    second = std::max(second, std::min(gain, best));
    best = std::max(best, gain);
  }
}

Pins::Pins(const Position& position, int side) {
  const Squares occupied = position.occupied(), theirs = position.sides[1 - side];
  for (Kind kind : {kBishop, kRook, kQueen}) {
    for (int square : Bits(position.pieces(side, kind))) {
      const Squares seen = attacks(side, kind, square, occupied);
      for (int front : Bits(seen & theirs)) {
        const Squares back = attacks(side, kind, square, occupied ^ only(front)) & ~seen & theirs;
        if (!back || kValues[position.board[first(back)]] <= kValues[position.board[front]])
          continue;
        pinned |= only(front), pinning |= only(square), behind |= back;
        if (back & position.kinds[kKing]) to_king |= only(front);
      }
    }
  }
}

Squares safe_checks(const Position& position, int side, const Attacks& own, const Attacks& theirs) {
  const int king = position.king(1 - side);
  const Squares diagonal = bishop_attacks(king, position.occupied());
  const Squares straight = rook_attacks(king, position.occupied());
  const Squares checks = (knight_attacks(king) & own.by_kind[kKnight]) |
                         (diagonal & (own.by_kind[kBishop] | own.by_kind[kQueen])) |
                         (straight & (own.by_kind[kRook] | own.by_kind[kQueen]));
  const Squares only_king_guards = theirs.by_kind[kKing] & ~theirs.twice;
  return checks & ~position.sides[side] & (~theirs.once | (only_king_guards & own.twice));
}

Squares contact_checks(const Position& position, int side, const Attacks& own,
                       const Attacks& theirs) {
  return own.by_kind[kQueen] & own.twice & theirs.by_kind[kKing] & ~theirs.twice &
         ~position.sides[side];
}

PawnStructure::PawnStructure(const Position& position, int side) {
  const int other = 1 - side;
  const Squares own = position.pieces(side, kPawn), theirs = position.pieces(other, kPawn);
  const Squares before_own = in_front(side, own), behind_own = in_front(other, own);
  const Squares before_theirs = in_front(other, theirs);
  isolated = own & ~beside(own | before_own | behind_own);
  doubled = own & (before_own | behind_own);
  // No neighbour is level with it or behind it, and an enemy pawn guards its next square.
  backward =
      own & ~isolated & ~beside(own | before_own) & ahead(other, pawn_attacks(other, theirs));
  passed = own & ~(before_theirs | beside(before_theirs) | behind_own);
  chained = own & (pawn_attacks(side, own) | pawn_attacks(other, own));
}

}  // namespace rackmill::chess
