// The net's inputs for one move, as docs/network.md defines them. Training and play both build
// their rows here, so the two cannot drift apart.
#pragma once

#include "movegen/cross_checks.h"
#include "rules/position.h"

namespace rackmill {

// Packed rows. Each square's planes are bits, lowest first, padded to a whole number of bytes.
struct FeatureRows {
  std::vector<uint8_t> planes;
  std::vector<float> scalars;
};

class FeatureBuilder {
 public:
  static constexpr int kPowerTiles = 6;

  // `power_tiles` are up to six tiles whose unseen counts get a scalar each.
  FeatureBuilder(const LookupTables& tables, std::vector<Tile> power_tiles);

  void reserve(FeatureRows& rows, size_t count) const;
  // Appends the position after `move` and before the draw, from the mover's side.
  void add_row(const Position& position, const History& history, const Move& move, bool transposed,
               FeatureRows& rows);
  void add_zero_row(FeatureRows& rows) const;
  // Appends the same rows as add_row, untransposed, but paints the shared position only once.
  void add_candidates(const Position& position, const History& history, std::span<const Move> moves,
                      FeatureRows& rows);

 private:
  static constexpr int kSquares = kBoardSize * kBoardSize;
  using Planes = __uint128_t;
  // The byte offset in a row of each square of a lane, indexed by square + 1. Squares off the board
  // point to spare bytes after the row, so that painting beside a run needs no bounds check.
  using LaneOffsets = std::array<uint16_t, kBoardSize + 2>;

  // One row's planes while they are written. Transposing adds 15 to every lane.
  struct Canvas {
    uint8_t* bytes;
    const LaneOffsets* offsets;
    bool transposed;

    uint8_t* at(int lane, int square) const { return bytes + offsets[lane][square + 1]; }
  };

  size_t row_bytes() const { return size_t(kSquares * square_bytes_); }
  int scalar_count() const { return 2 * letters_ + 20; }
  Canvas canvas_at(uint8_t* bytes, bool transposed) const {
    return {bytes, &offsets_[transposed * kBoardSize], transposed};
  }
  TileCounts paint_position(const Position& position, const History& history, Canvas canvas) const;
  void paint_move(const Move& move, Canvas canvas) const;
  void paint_runs(const Board& board, uint32_t lanes, Canvas canvas);
  Canvas start_row(const std::vector<uint8_t>& background, bool transposed,
                   FeatureRows& rows) const;
  static void end_row(FeatureRows& rows) {
    rows.planes.resize(rows.planes.size() - sizeof(Planes));
  }
  void add_scalars(const Position& position, const History& history, const TileCounts& unseen,
                   std::span<const Move> moves, std::vector<float>& scalars) const;

  const LookupTables& tables_;
  const std::vector<Tile> power_tiles_;
  const int letters_;
  const int square_bytes_;
  const int move_plane_;               // this move's plane; the last move's follows it
  TileCounts all_tiles_{}, vowels_{};  // vowels_ is 1 for a vowel and 0 otherwise
  std::array<LaneOffsets, kLanes + kBoardSize> offsets_;
  RunFinder run_finder_;
  std::vector<uint8_t> empty_board_, before_move_;  // rows, with their spare bytes
};

}  // namespace rackmill
