// Squares, sets of squares, and what each kind of piece attacks.
#pragma once

#include <array>

#include "common.h"

namespace rackmill::chess {

// A square is 8 x rank + file, so a1 is 0 and h8 is 63. A set has one bit for each.
using Squares = uint64_t;
inline constexpr int kSquares = 64, kNoSquare = -1;
inline constexpr Squares kFileA = 0x0101010101010101, kFileH = kFileA << 7;
inline constexpr Squares kRank1 = 0xff, kRank8 = kRank1 << 56;
inline constexpr Squares kLightSquares = 0x55aa55aa55aa55aa;

enum Kind : uint8_t { kPawn, kKnight, kBishop, kRook, kQueen, kKing, kNone };
inline constexpr int kKinds = kNone;
inline constexpr int kWhite = 0, kBlack = 1;

constexpr int file_of(int square) { return square & 7; }
constexpr int rank_of(int square) { return square >> 3; }
constexpr int mirrored(int square) { return square ^ 56; }
constexpr Squares only(int square) { return Squares{1} << square; }
constexpr bool has(Squares set, int square) { return set >> square & 1; }
constexpr int first(Squares set) { return std::countr_zero(set); }
constexpr int count(Squares set) { return std::popcount(set); }
constexpr Squares beside(Squares set) { return (set & ~kFileA) >> 1 | (set & ~kFileH) << 1; }
constexpr Squares ahead(int side, Squares set) { return side == kWhite ? set << 8 : set >> 8; }
constexpr Squares pawn_attacks(int side, Squares pawns) { return ahead(side, beside(pawns)); }

// Every square in front of the set, up to the edge.
constexpr Squares in_front(int side, Squares set) {
  set = ahead(side, set);
  for (int shift : {8, 16, 32}) set |= side == kWhite ? set << shift : set >> shift;
  return set;
}

namespace tables {

struct Step {
  int files, ranks;
};

// The first four lead to higher squares. Even ones are a rook's, and odd ones a bishop's.
inline constexpr Step kLines[] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                  {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
inline constexpr Step kJumps[] = {{1, 2},   {2, 1},   {-1, 2}, {-2, 1},
                                  {-1, -2}, {-2, -1}, {1, -2}, {2, -1}};

constexpr Squares walk(int square, Step step, int most) {
  Squares reached = 0;
  int file = file_of(square) + step.files, rank = rank_of(square) + step.ranks;
  for (; most > 0 && file >= 0 && file < 8 && rank >= 0 && rank < 8; --most) {
    reached |= only(8 * rank + file);
    file += step.files, rank += step.ranks;
  }
  return reached;
}

struct Reach {
  std::array<Squares, 8> rays{};
  Squares knight = 0, king = 0;
};

inline constexpr auto kReach = [] {
  std::array<Reach, kSquares> reach{};
  for (int square = 0; square < kSquares; ++square) {
    for (int way = 0; way < 8; ++way) {
      reach[square].rays[way] = walk(square, kLines[way], 7);
      reach[square].king |= walk(square, kLines[way], 1);
      reach[square].knight |= walk(square, kJumps[way], 1);
    }
  }
  return reach;
}();

}  // namespace tables

// The squares along one ray, up to and including the first that is occupied. The corner that stands
// in for a missing blocker has no ray in that direction.
constexpr Squares ray_attacks(int square, int way, Squares occupied) {
  const Squares ray = tables::kReach[square].rays[way];
  const int stop =
      way < 4 ? first((ray & occupied) | only(63)) : 63 - std::countl_zero((ray & occupied) | 1);
  return ray ^ tables::kReach[stop].rays[way];
}

constexpr Squares rook_attacks(int square, Squares occupied) {
  return ray_attacks(square, 0, occupied) | ray_attacks(square, 2, occupied) |
         ray_attacks(square, 4, occupied) | ray_attacks(square, 6, occupied);
}

constexpr Squares bishop_attacks(int square, Squares occupied) {
  return ray_attacks(square, 1, occupied) | ray_attacks(square, 3, occupied) |
         ray_attacks(square, 5, occupied) | ray_attacks(square, 7, occupied);
}

constexpr Squares knight_attacks(int square) { return tables::kReach[square].knight; }
constexpr Squares king_attacks(int square) { return tables::kReach[square].king; }

constexpr Squares attacks(int side, Kind kind, int square, Squares occupied) {
  switch (kind) {
    case kPawn:
      return pawn_attacks(side, only(square));
    case kKnight:
      return knight_attacks(square);
    case kBishop:
      return bishop_attacks(square, occupied);
    case kRook:
      return rook_attacks(square, occupied);
    case kQueen:
      return bishop_attacks(square, occupied) | rook_attacks(square, occupied);
    default:
      return king_attacks(square);
  }
}

}  // namespace rackmill::chess
