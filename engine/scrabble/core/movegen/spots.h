// Every place on a board where a word could go, whatever the rack.
//
// A spot is a choice of empty squares in one lane. Spots are kept between positions, and only the
// lanes that differ from the last board are worked out again.
#pragma once

#include "movegen/cross_checks.h"
#include "movegen/simd.h"

namespace rackmill {

// The letters that a word plays through: one (0-31, as in a LetterSet), none, or several.
enum Through : uint8_t { kThroughNothing = kMaxLetters, kThroughSeveral };

// A play here scores `base`, plus each tile's score times the weight of its square.
struct Spot {
  simd::EightShorts weights;  // largest first
  Key through_key;            // the letters played through, as a multiset
  int16_t base;
  SquareSet squares;
  uint8_t lane;
  uint8_t start;
  uint8_t count;
  uint8_t through;
};
static_assert(sizeof(Spot) == 32);

struct Lane {
  static constexpr int kMaxSpots = kBoardSize * kRackSize;

  // An empty square's cross-check, or the letter on a full one. Padded for vector loads.
  std::array<LetterSet, 32> allowed{};
  std::array<int16_t, kBoardSize> cross_score{};  // the points of the tiles in each cross word
  SquareSet crossed = 0;                          // empty squares that have a cross word

  // The runs along the lane, each indexed by its first square.
  struct Tiles {
    Key letters;
    uint64_t shapes;
    int score;
  };
  std::array<Tiles, kBoardSize> runs{};
  // The hooks beside runs, and those runs' scores. Indexed by square + 1, to avoid a bounds check.
  std::array<LetterSet, kBoardSize + 2> hooks{};
  std::array<int16_t, kBoardSize + 2> hook_scores{};

  int built_for = 0;  // the spots are up to date for plays of this many tiles or fewer
  int spot_count = 0;
  std::array<Spot, kMaxSpots> spots{};
};

// Returns a tile's multiplier on this square, summed over the main word and any cross word.
inline int16_t square_weight(Premium premium, bool crossed, int word_multiplier) {
  return static_cast<int16_t>(premium.letter * (word_multiplier + (crossed ? premium.word : 0)));
}

class Spots {
 public:
  explicit Spots(const LookupTables& tables);

  // Updates the cross-checks for `board`, and builds its spots of up to `max_tiles` tiles.
  void update(const Board& board, int max_tiles);
  void copy(const Spots& other);
  const Board& board() const { return board_; }
  const Lane& lane(int index) const { return lanes_[index]; }
  // Returns a lane with all its spots, building them if needed. A caller that needs only a few
  // lanes can call update() with `max_tiles` 0, and then this.
  const Lane& complete_lane(int index) {
    if (lanes_[index].built_for < kRackSize) build_spots(index, kRackSize);
    return lanes_[index];
  }

 private:
  void clear_line(const Board& board, int lane);
  void note_run(const Run& run);
  void set_hooks(int lane);
  void set_cross_check(int lane, int square, LetterSet allowed, int score, bool crossed);
  void build_spots(int lane, int max_tiles);
  void build_spots_from(int lane, int start, SquareSet anchors, int max_tiles);

  const LookupTables& tables_;
  RunFinder run_finder_;
  Board board_;
  std::vector<Lane> lanes_;
};

}  // namespace rackmill
