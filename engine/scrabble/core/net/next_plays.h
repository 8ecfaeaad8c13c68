// Finds the best plays of a few racks that the opponent may hold, after each move of a position.
#pragma once

#include "movegen/spot_search.h"

namespace rackmill {

// Caches each lane's results, since the boards after a position's moves differ in few lanes.
// Results depend only on the arguments. Each thread needs its own.
class NextPlayFinder {
 public:
  static constexpr int kRacks = 6;
  using LaneKeys = std::array<Key, kLanes>;

  // Call spots.update() with each board before asking about it. Lanes are completed on demand.
  NextPlayFinder(const LookupTables& tables, Spots& spots);
  NextPlayFinder(const NextPlayFinder&) = delete;

  // Samples the racks from at least seven unseen tiles.
  void start(const TileCounts& unseen);
  const Rack& rack(int index) const { return racks_[index]; }

  // These return the placements of highest static equity, or passes where there are none.
  std::array<Move, kRacks> best_replies(const LaneKeys& keys, int bag);
  Move best_play(const Rack& rack, int bag);

 private:
  static constexpr int kRememberedPerLane = 16;

  // For each rack, an upper bound on the lane's best move. It is exact if it lies in this lane.
  struct Remembered {
    Key key = 0;
    std::array<Move, kRacks> ceilings{};
  };

  // A rack's subsets with tiles in the bag, and with none. Each is filled in when first needed.
  struct Prepared {
    Subsets subsets;
    bool is_ready = false;
  };

  const Subsets& subsets_of(int rack, int bag);
  Move best_reply(int rack, int bag, const std::array<Remembered*, kLanes>& lanes);
  Move best_listed() { return shortlist_.moves().empty() ? kNoPlay : shortlist_.moves()[0]; }

  static constexpr Move kNoPlay{.equity = -kAnyGap}, kUnknown{.equity = kAnyGap};

  Spots& spots_;
  Shortlist shortlist_;
  SpotSearch search_;
  Subsets single_;
  TileCounts unseen_{};
  std::array<Rack, kRacks> racks_;
  std::vector<Prepared> prepared_;
  std::vector<Remembered> remembered_ = std::vector<Remembered>(kLanes * kRememberedPerLane);
  uint64_t starts_ = 0;
};

}  // namespace rackmill
