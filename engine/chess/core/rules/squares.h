// Squares, bitboards, and the attacks of each kind of piece.
#pragma once

#include <array>

#include "common.h"

namespace rackmill::chess {

// A square is 8 x rank + file, so a1 is 0 and h8 is 63. Squares is a bitboard: one bit per square.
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

// A rank, a diagonal, a file and the other diagonal, then each of them backwards.
inline constexpr Step kLines[] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                  {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
inline constexpr Step kJumps[] = {{1, 2},   {2, 1},   {-1, 2}, {-2, 1},
                                  {-1, -2}, {-2, -1}, {1, -2}, {2, -1}};

// The squares along a ray, up to and including the first of the `stops`.
constexpr Squares walk(int square, Step step, Squares stops) {
  Squares reached = 0;
  int file = file_of(square) + step.files, rank = rank_of(square) + step.ranks;
  for (; !(reached & stops) && file >= 0 && file < 8 && rank >= 0 && rank < 8;
       file += step.files, rank += step.ranks) {
    reached |= only(8 * rank + file);
  }
  return reached;
}

constexpr Squares both_ways(int square, int line, Squares stops) {
  return walk(square, kLines[line], stops) | walk(square, kLines[line + 4], stops);
}

struct Reach {
  std::array<Squares, 4> lines{};
  Squares knight = 0, king = 0;
};

inline constexpr auto kReach = [] {
  std::array<Reach, kSquares> reach{};
  for (int square = 0; square < kSquares; ++square) {
    for (int way = 0; way < 8; ++way) {
      reach[square].lines[way % 4] |= walk(square, kLines[way], 0);
      reach[square].king |= walk(square, kLines[way], ~Squares{0});
      reach[square].knight |= walk(square, kJumps[way], ~Squares{0});
    }
  }
  return reach;
}();

// Sliders use kindergarten bitboards: one multiplication packs the occupancy of a line's six inner
// squares into an index to the attacks. The tables take 8 KB, and need no special instruction.
constexpr int inner_files(Squares line) { return int(line * (kFileA << 1) >> 58); }
constexpr int inner_ranks(Squares file_a) { return int(file_a * 0x0080402010080400 >> 58); }

struct Slides {
  // Attacks, indexed by the slider's place on its line and the occupancy of the six inner squares.
  // `across` is repeated on every rank.
  Squares across[8][64]{}, along_file_a[8][64]{};
};

inline constexpr auto kSlides = [] {
  Slides slides;
  for (int place = 0; place < 8; ++place) {
    for (Squares inner = 0; inner < 64; ++inner) {
      Squares stacked = 0;
      for (int bit = 0; bit < 6; ++bit) stacked |= (inner >> bit & 1) << 8 * (bit + 1);
      slides.across[place][inner] = both_ways(place, 0, inner << 1) * kFileA;
      slides.along_file_a[place][inner_ranks(stacked)] = both_ways(8 * place, 2, stacked);
    }
  }
  return slides;
}();

constexpr Squares slide_across(int square, int line, Squares occupied) {
  const Squares squares = kReach[square].lines[line];
  return squares & kSlides.across[file_of(square)][inner_files(squares & occupied)];
}

}  // namespace tables

constexpr Squares rook_attacks(int square, Squares occupied) {
  const int stops = tables::inner_ranks(occupied >> file_of(square) & kFileA);
  return tables::slide_across(square, 0, occupied) |
         tables::kSlides.along_file_a[rank_of(square)][stops] << file_of(square);
}

constexpr Squares bishop_attacks(int square, Squares occupied) {
  return tables::slide_across(square, 1, occupied) | tables::slide_across(square, 3, occupied);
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
