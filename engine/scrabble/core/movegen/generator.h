// The tuned move generator: one search for the best move, the best N, or all of them.
//
// It computes an upper bound on equity for every spot (spots.h) and rack subset (subsets.h). It
// visits the spots best first, and looks up words (lookup_tables.h) only for the pairs whose bound
// is high enough to make the list.
#pragma once

#include "movegen/subsets.h"

namespace rackmill {

// Holds scratch space, so each thread needs its own. Results depend only on the position, but are
// faster if it resembles the previous one.
class Generator {
 public:
  explicit Generator(const LookupTables& tables)
      : tables_(tables), spots_(tables), subsets_(tables) {}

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
  static constexpr int kMaxSpots = kLanes * Lane::kMaxSpots;

  struct BoundedSpot {
    const Spot* spot;
    int bound;
  };

  // The spot and subset being searched, and the letters chosen for its blanks, in ascending order.
  struct Attempt {
    const Spot* spot;
    int end;
    uint32_t constrained;  // bit i is set if the board restricts the word's letter i
    Slots slots;
    int blanks;
    std::array<Tile, kRackSize> blank_letters;
  };

  int points_needed() const { return points_rounded_up(shortlist_.threshold()); }
  void offer_exchanges();
  void collect_spots();
  std::span<const BoundedSpot> order_spots();
  void search(const Spot& spot);
  void choose_blanks(Key letters, int chosen, LetterSet candidates);
  void try_anagrams(Key letters);
  void offer_word(const StoredWord& word);
  void place_blanks(Move& move, const std::array<int, kRackSize>& points, int placed, int from);

  const LookupTables& tables_;
  Spots spots_;
  Subsets subsets_;
  Shortlist shortlist_;
  const Board* board_ = nullptr;
  Attempt attempt_{};

  // The spots that this rack might fill, by their number of tiles.
  std::array<std::array<const Spot*, kLanes * kBoardSize + 1>, kRackSize + 1> open_spots_{};
  std::array<int, kRackSize + 1> open_counts_{};
  std::vector<BoundedSpot> bounded_ = std::vector<BoundedSpot>(kMaxSpots);
  std::vector<BoundedSpot> ordered_ = std::vector<BoundedSpot>(kMaxSpots);
};

}  // namespace rackmill
