// The tuned move generator: one search for the best move, the best N, or all of them.
#pragma once

#include "movegen/spot_search.h"

namespace rackmill {

// Holds scratch space, so each thread needs its own. Results depend only on the position, but are
// faster if it resembles the previous one.
class Generator {
 public:
  explicit Generator(const LookupTables& tables)
      : spots_(tables), subsets_(tables), search_(tables, spots_, shortlist_) {}
  Generator(const Generator&) = delete;

  // Returns the best `limit` placements and exchanges, unsorted and valid until the next call.
  std::span<Move> unordered(const Position& position, size_t limit, Equity gap = kAnyGap);

  // Returns the same moves sorted best first, without those more than `gap` behind the best.
  std::span<Move> top(const Position& position, size_t limit, Equity gap = kAnyGap) {
    std::span<Move> moves = unordered(position, limit, gap);
    std::ranges::sort(moves, ranks_above);
    while (!moves.empty() && moves.back().equity < moves.front().equity - gap) {
      moves = moves.first(moves.size() - 1);
    }
    return moves;
  }

  // Returns the best move, or a pass if no placement or exchange is possible.
  Move best(const Position& position) {
    const std::span<Move> moves = unordered(position, 1);
    return moves.empty() ? Move() : moves[0];
  }

  // Copies another generator's spots. This saves work if its board is closer to the next position.
  void start_from(const Generator& other) { spots_.copy(other.spots_); }

 private:
  void offer_exchanges();

  Spots spots_;
  Subsets subsets_;
  Shortlist shortlist_;
  SpotSearch search_;
};

}  // namespace rackmill
