// Finds a board's runs (unbroken lines of tiles) and their hooks: the letters allowed at each end.
#pragma once

#include <cstring>

#include "movegen/lookup_tables.h"
#include "rules/board.h"

namespace rackmill {

constexpr SquareSet beside(SquareSet squares) {
  return (squares << 1 | squares >> 1) & ~squares & square_range(0, kBoardSize);
}

// Returns a mask with a bit for each lane in which the boards differ.
inline uint32_t changed_lanes(const Board& a, const Board& b) {
  uint32_t changed = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    changed |= uint32_t{std::memcmp(&a.line(lane), &b.line(lane), sizeof(Line)) != 0} << lane;
  }
  return changed;
}

struct Run {
  Key sequence;
  Key with_gap;      // the key of the previous run, one empty square and this run
  uint64_t shapes;   // as in a RunEntry
  LetterSet before;  // the letters that may go on square start - 1
  LetterSet after;   // the letters that may go on square end
  uint8_t lane;
  uint8_t start;
  uint8_t end;
};

class RunFinder {
 public:
  explicit RunFinder(const LookupTables& tables) : tables_(tables) {}

  // Returns the runs in the mask's lanes, in order. They are valid until the next call.
  std::span<const Run> find(const Board& board, uint32_t lanes);

 private:
  static constexpr int kMaxRuns = kLanes * (kBoardSize + 1) / 2;

  void list_runs(const Board& board, uint32_t lanes);
  void search_around(const Board& board, Run& run) const;

  const LookupTables& tables_;
  std::array<Run, kMaxRuns + 1> runs_{};
  std::array<uint8_t, kMaxRuns + 1> after_gap_{};  // the runs that start one square past another
  size_t run_count_ = 0;
  size_t gap_count_ = 0;
};

}  // namespace rackmill
