// The native net's training rows: one for every eligible turn of a game.
#pragma once

#include "net/summary.h"
#include "records/replay.h"

namespace rackmill {

// The arrays that trainer/scrabble/native/rows.py reads. Spreads are from the mover's side.
struct SummaryRows {
  std::vector<int64_t> turn_counts;  // by game; the rest are by turn
  std::vector<float> summaries;
  std::vector<int64_t> rows_to_next;  // to the mover's next turn, or 0 if that has no row
  std::vector<float> spread, final_spread;
  std::vector<float> next_scores;  // the opponent's, then the mover's

  void add_game(Summarizer& summarizer, const StoredGames& games, size_t game);
};

}  // namespace rackmill
