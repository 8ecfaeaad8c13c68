// The net's inputs for one move, as docs/network.md defines them. Training and play both build
// their rows here, so the two cannot drift apart.
#pragma once

#include <optional>

#include "cross_checks.h"
#include "position.h"

namespace rackmill {

// What the features need that a position does not hold.
struct History {
  std::optional<Move> last_move;
  std::array<int, 2> turns_since_bingo{};  // by seat

  void note(int seat, const Move& move) {
    const bool bingo = move.kind == MoveKind::kPlace && move.count == kRackSize;
    turns_since_bingo[seat] = bingo ? 0 : turns_since_bingo[seat] + 1;
    last_move = move;
  }
};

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

 private:
  static constexpr int kSquares = kBoardSize * kBoardSize;
  using Planes = __uint128_t;

  int scalar_count() const { return 2 * letters_ + 20; }
  void read_board(const Board& board);
  void add_planes(const History& history, const Move& move, bool transposed,
                  std::vector<uint8_t>& bytes) const;
  void add_scalars(const Position& position, const History& history, const Move& move,
                   std::vector<float>& scalars) const;

  const Tables& tables_;
  const std::vector<Tile> power_tiles_;
  const int letters_;
  const int square_bytes_;
  RunFinder run_finder_;

  // Kept from row to row, since a position's candidates differ in few lanes.
  Board board_;
  using CrossChecks = std::array<LetterSet, kBoardSize + 2>;  // by square + 1
  std::array<CrossChecks, kLanes> cross_checks_;
  CrossChecks unconstrained_;

  // The planes of each tile, followed by those of each uncovered square's premium.
  static constexpr int kTileCodes = 256;
  std::array<Planes, kTileCodes + kSquares> plain_planes_{};
};

}  // namespace rackmill
