// A move, the ordering of moves, and a list that keeps the best N.
#pragma once

#include <limits>
#include <tuple>
#include <vector>

#include "types.h"

namespace rackmill {

// A lane is a row or a column, so that the same code serves both directions. Lanes 0-14 are the
// rows and 15-29 the columns; a square is an index along its lane.
inline constexpr int kLanes = 2 * kBoardSize;
inline constexpr uint32_t kAllLanes = (1u << kLanes) - 1;  // as a mask
using SquareSet = uint16_t;

constexpr bool is_down(int lane) { return lane >= kBoardSize; }
// The lane that crosses `lane` at `square`, and the square of that lane where it does.
constexpr int crossing_lane(int lane, int square) {
  return is_down(lane) ? square : square + kBoardSize;
}
constexpr int crossing_square(int lane) { return is_down(lane) ? lane - kBoardSize : lane; }
// Returns 15 x row + column.
constexpr int board_index(int lane, int square) {
  return is_down(lane) ? square * kBoardSize + lane - kBoardSize : lane * kBoardSize + square;
}
constexpr SquareSet square_range(int first, int end) {
  return static_cast<SquareSet>((1 << end) - (1 << first));
}

enum class MoveKind : uint8_t { kPlace, kExchange, kPass };

struct Move {
  MoveKind kind = MoveKind::kPass;
  uint8_t lane = 0;
  uint8_t start = 0;  // the main word covers start .. end - 1, tiles played through included
  uint8_t end = 0;
  SquareSet squares = 0;  // the squares it fills
  uint8_t count = 0;
  std::array<Tile, kRackSize> tiles{};  // in the order of `squares`; ascending in an exchange
  int16_t score = 0;
  Equity equity = 0;

  std::span<const Tile> used() const { return {tiles.data(), count}; }
  bool hides_tiles() const { return tiles[0] == kDot; }  // only an imported exchange can
  bool operator==(const Move&) const = default;

  static Move exchange(const Rack& thrown, Equity equity) {
    Move move{.kind = MoveKind::kExchange, .equity = equity};
    for (Tile tile : thrown) move.tiles[move.count++] = tile;
    return move;
  }
};
static_assert(sizeof(Move) == 20);

// Returns the rack without the tiles that the move uses.
inline Rack leave_after(Rack rack, const Move& move) {
  for (Tile tile : move.used()) rack.remove(rack_tile_of(tile));
  return rack;
}

// Ranks moves by equity. Ties are broken fully, so the order of generation never matters.
inline constexpr auto ranks_above = [](const Move& a, const Move& b) {
  if (a.equity != b.equity) return a.equity > b.equity;
  return std::tie(b.score, a.kind, a.lane, a.start, a.end, a.tiles) <
         std::tie(a.score, b.kind, b.lane, b.start, b.end, b.tiles);
};

inline constexpr size_t kAllMoves = std::numeric_limits<size_t>::max();

inline constexpr Equity kAnyGap = 10'000 * kPoint;

// The best `capacity` moves offered so far. It need not keep those more than `gap` behind the best.
class Shortlist {
 public:
  void reset(size_t capacity, Equity gap = kAnyGap) {
    moves_.clear();
    capacity_ = std::max<size_t>(capacity, 1);
    gap_ = gap;
    threshold_ = kNoThreshold;
  }

  // A move of lower equity cannot get in.
  Equity threshold() const { return threshold_; }
  std::span<Move> moves() { return moves_; }

  void offer(const Move& move) {
    threshold_ = std::max(threshold_, move.equity - gap_);
    if (moves_.size() < capacity_) {
      moves_.push_back(move);
      if (moves_.size() < capacity_) return;
      std::ranges::make_heap(moves_, ranks_above);
    } else if (ranks_above(move, moves_.front())) {
      std::ranges::pop_heap(moves_, ranks_above);
      moves_.back() = move;
      std::ranges::push_heap(moves_, ranks_above);
    }
    threshold_ = std::max(threshold_, moves_.front().equity);
  }

 private:
  static constexpr Equity kNoThreshold = -10'000 * kPoint;

  std::vector<Move> moves_;  // once full, a heap with the worst move in front
  size_t capacity_ = 1;
  Equity gap_ = kAnyGap;
  Equity threshold_ = kNoThreshold;
};

}  // namespace rackmill
