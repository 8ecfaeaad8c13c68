// The tuned move generator: one search for the best move, the best N, or all of them.
//
// It bounds every spot (spots.h) against every subset of the rack (subsets.h), visits the spots
// best first, and looks words up (lookup_tables.h) only for the pairs that could still make the
// list.
#pragma once

#include "movegen/subsets.h"

namespace rackmill {

// Scratch space for one thread. Results depend on the position alone, but come faster when it
// resembles the one before.
class Generator {
 public:
  explicit Generator(const LookupTables& tables)
      : tables_(tables), spots_(tables), subsets_(tables) {}

  // The best `limit` placements and exchanges in no order, valid until the next call.
  std::span<Move> unordered(const Position& position, size_t limit);

  std::span<Move> top(const Position& position, size_t limit) {
    const std::span<Move> moves = unordered(position, limit);
    std::ranges::sort(moves, ranks_above);
    return moves;
  }

  // A pass if there is nothing else.
  Move best(const Position& position) {
    const std::span<Move> moves = unordered(position, 1);
    return moves.empty() ? Move() : moves[0];
  }

  // Takes over the other's last board, for when the next position is nearer to that one.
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
    uint32_t constrained;  // the word's letters, from its first, that the board restricts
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
