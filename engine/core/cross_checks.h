// Reads one lane of a board: its runs of tiles, and which letters may go beside them.
#pragma once

#include <cstring>

#include "board.h"
#include "tables.h"

namespace rackmill {

constexpr SquareSet beside(SquareSet squares) {
  return (squares << 1 | squares >> 1) & ~squares & square_range(0, kBoardSize);
}

struct Run {
  Key letters;      // as a multiset
  uint64_t shapes;  // as in a RunEntry
  int score;
};

struct LineSummary {
  std::array<Run, kBoardSize> runs;  // each under its first square

  // These two hold only for an empty square beside a run.
  LetterSet hooks(int square) const { return padded_hooks[square + 1]; }
  int hook_score(int square) const { return padded_scores[square + 1]; }

  // A square off each end spares the test for a run that touches the edge.
  std::array<LetterSet, kBoardSize + 2> padded_hooks;
  std::array<int16_t, kBoardSize + 2> padded_scores;
};

void summarize_line(const Tables& tables, const Board& board, int lane, LineSummary& summary);

// Starts to fetch what summarize_line will look up, so that many lanes' cache misses overlap.
void prefetch_line(const Tables& tables, const Board& board, int lane);

// A bit for each lane in which the boards differ.
inline uint32_t changed_lanes(const Board& a, const Board& b) {
  uint32_t changed = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    changed |= uint32_t{std::memcmp(&a.line(lane), &b.line(lane), sizeof(Line)) != 0} << lane;
  }
  return changed;
}

}  // namespace rackmill
