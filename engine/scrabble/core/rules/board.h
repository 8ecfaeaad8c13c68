// The tiles on the board, and the premium squares under them.
#pragma once

#include <string_view>

#include "rules/move.h"

namespace rackmill {

struct Premium {
  uint8_t letter = 1;
  uint8_t word = 1;
};

// Indexed by lane and square. The layout is symmetric, so rows and columns read alike.
inline constexpr auto kPremiums = [] {
  // d, t: double and triple letter. D, T: double and triple word.
  constexpr std::string_view kTopLeft[] = {"T..d...T", ".D...t..", "..D...d.", "d..D...d",
                                           "....D...", ".t...t..", "..d...d.", "T..d...D"};
  const auto mirrored = [](int index) { return std::min(index, kBoardSize - 1 - index); };
  std::array<std::array<Premium, kBoardSize>, kLanes> premiums{};
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int square = 0; square < kBoardSize; ++square) {
      const char mark = kTopLeft[mirrored(crossing_square(lane))][mirrored(square)];
      premiums[lane][square].letter = mark == 'd' ? 2 : mark == 't' ? 3 : 1;
      premiums[lane][square].word = mark == 'D' ? 2 : mark == 'T' ? 3 : 1;
    }
  }
  return premiums;
}();

// A lane's tiles. The sixteenth square is always empty and ends any run.
using Line = std::array<Tile, kBoardSize + 1>;

// Stores each tile in its row and in its column. It is small, so searches copy it and never undo.
class Board {
 public:
  const Line& line(int lane) const { return lines_[lane]; }
  Tile at(int lane, int square) const { return lines_[lane][square]; }
  // Points at a square's tile. Sixteen bytes can be read from there, even past the lane's end.
  const void* tiles_from(int lane, int square) const {
    return reinterpret_cast<const uint8_t*>(this) + lane * sizeof(Line) + square;
  }
  SquareSet occupied(int lane) const { return occupied_[lane]; }
  bool empty() const { return at(kCentre, kCentre) == 0; }

  // The first square of the tiles that lie right before `square`; `square` itself if none do.
  int run_start(int lane, int square) const {
    return std::bit_width(unsigned(~occupied(lane) & square_range(0, square)));
  }
  // The first empty square at or after `square`.
  int run_end(int lane, int square) const {
    return square + std::countr_one(unsigned(occupied(lane) >> square));
  }

  // Calls visit(row, column, tile). It scans four rows per loop, since loop exits are mispredicted.
  void for_each_tile(auto&& visit) const {
    for (int first = 0; first < kBoardSize; first += 4) {
      uint64_t squares = 0;
      for (int row = first; row < std::min(first + 4, kBoardSize); ++row) {
        squares |= uint64_t{occupied(row)} << 16 * (row - first);
      }
      for (unsigned bit : Bits(squares)) {
        visit(first + bit / 16, bit % 16, at(first + bit / 16, bit % 16));
      }
    }
  }

  void put(int lane, int square, Tile tile) {
    set(lane, square, tile);
    set(crossing_lane(lane, square), crossing_square(lane), tile);
  }

  void place(const Move& move) {
    const Tile* tile = move.tiles.data();
    for (int square : Bits(move.squares)) put(move.lane, square, *tile++);
  }

  void take_back(const Move& move) {
    for (int square : Bits(move.squares)) {
      clear(move.lane, square);
      clear(crossing_lane(move.lane, square), crossing_square(move.lane));
    }
  }

 private:
  void set(int lane, int square, Tile tile) {
    lines_[lane][square] = tile;
    occupied_[lane] |= SquareSet(1 << square);
  }
  void clear(int lane, int square) {
    lines_[lane][square] = 0;
    occupied_[lane] &= SquareSet(~(1 << square));
  }

  std::array<Line, kLanes> lines_{};  // must come first, as tiles_from relies on that
  std::array<SquareSet, kLanes> occupied_{};
};

}  // namespace rackmill
