// The tuned move generator's search for placements.
//
// It computes an upper bound on equity for every spot (spots.h) and rack subset (subsets.h). It
// visits the spots best first, and looks up words (lookup_tables.h) only for the pairs whose bound
// is high enough to make the list.
#pragma once

#include "movegen/subsets.h"

namespace rackmill {

// Holds scratch space, so each thread needs its own.
class SpotSearch {
 public:
  SpotSearch(const LookupTables& tables, const Spots& spots, Shortlist& shortlist)
      : tables_(tables), spots_(spots), shortlist_(shortlist) {}

  // Offers the shortlist the rack's placements in a mask's lanes, whose spots must be up to date.
  void offer_placements(const Subsets& rack, uint32_t lanes = kAllLanes);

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
  void collect_spots(uint32_t lanes);
  std::span<const BoundedSpot> order_spots();
  void search(const Spot& spot);
  void choose_blanks(Key letters, int chosen, LetterSet candidates);
  void try_anagrams(Key letters);
  void offer_word(const StoredWord& word);
  void place_blanks(Move& move, const std::array<int, kRackSize>& points, int placed, int from);

  const LookupTables& tables_;
  const Spots& spots_;
  Shortlist& shortlist_;
  const Subsets* subsets_ = nullptr;
  Attempt attempt_{};

  // The spots that this rack might fill, by their number of tiles.
  std::array<std::array<const Spot*, kLanes * kBoardSize + 1>, kRackSize + 1> open_spots_{};
  std::array<int, kRackSize + 1> open_counts_{};
  std::vector<BoundedSpot> bounded_ = std::vector<BoundedSpot>(kMaxSpots);
  std::vector<BoundedSpot> ordered_ = std::vector<BoundedSpot>(kMaxSpots);
};

}  // namespace rackmill
