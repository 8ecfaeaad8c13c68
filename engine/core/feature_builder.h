// The net's inputs for one move, as docs/network.md defines them. Training and play both build
// their rows here, so the two cannot drift apart.
#pragma once

#include "cross_checks.h"
#include "position.h"

namespace rackmill {

// Rows, packed. Each square has its planes as bits, lowest first, in a whole number of bytes.
struct FeatureRows {
  std::vector<uint8_t> planes;
  std::vector<float> scalars;
};

class FeatureBuilder {
 public:
  static constexpr int kPowerTiles = 6;

  // Up to six tiles whose unseen counts get a scalar each.
  FeatureBuilder(const Tables& tables, std::vector<Tile> power_tiles);

  void reserve(FeatureRows& rows, size_t count) const;
  // Appends the position after `move` and before the draw, from the mover's side.
  void add_row(const Position& position, const History& history, const Move& move, bool transposed,
               FeatureRows& rows);
  void add_zero_row(FeatureRows& rows) const;
  // The rows of add_row, untransposed, and quicker because they share most of a board.
  void add_candidates(const Position& position, const History& history, std::span<const Move> moves,
                      FeatureRows& rows);

 private:
  static constexpr int kSquares = kBoardSize * kBoardSize;
  using Planes = __uint128_t;

  // One row's planes while they are written. Writes may touch, unchanged, the bytes past its end.
  struct Canvas {
    uint8_t* bytes;
    int square_bytes;
    bool transposed;

    int turned(int lane) const { return transposed ? (lane + kBoardSize) % kLanes : lane; }
    uint8_t* at(int lane, int square) const {
      return bytes + board_index(turned(lane), square) * square_bytes;
    }
  };

  size_t row_bytes() const { return size_t(kSquares * square_bytes_); }
  int scalar_count() const { return 2 * letters_ + 20; }
  void paint_board(const Board& board, Canvas canvas);
  void paint_runs(const Board& board, uint32_t lanes, Canvas canvas);
  void paint_tile(Tile tile, uint8_t* square) const;
  void mark(const Move& move, int plane, Canvas canvas) const;
  Canvas start_row(const std::vector<uint8_t>& background, bool transposed,
                   FeatureRows& rows) const;
  static void end_row(FeatureRows& rows) {
    rows.planes.resize(rows.planes.size() - sizeof(Planes));
  }
  void add_scalars(const Position& position, const History& history, std::span<const Move> moves,
                   std::vector<float>& scalars) const;

  const Tables& tables_;
  const std::vector<Tile> power_tiles_;
  const int letters_;
  const int square_bytes_;
  const int move_plane_;  // the last move's is the next
  RunFinder run_finder_;
  std::vector<uint8_t> empty_board_, before_move_;  // rows, with room for the last square's write
};

}  // namespace rackmill
