#include "net/next_plays.h"

namespace rackmill {

NextPlayFinder::NextPlayFinder(const LookupTables& tables, Spots& spots)
    : spots_(spots),
      search_(tables, spots, shortlist_),
      single_(tables),
      prepared_(2 * kRacks, {Subsets(tables)}) {}

// Each shuffle gives a rack from either end, which evens out how often each tile comes up.
void NextPlayFinder::start(const TileCounts& unseen) {
  if (std::exchange(unseen_, unseen) == unseen) return;  // keeps what is cached for these racks
  std::vector<Tile> tiles = listed(unseen);
  Random random(0);
  for (int index = 0; index < kRacks; ++index) {
    if (index % 2 == 1) {
      std::ranges::reverse(tiles);
    } else {
      for (int at = 1; at < std::ssize(tiles); ++at)
        std::swap(tiles[at], tiles[random.below(at + 1)]);
    }
    racks_[index] = Rack();
    for (Tile tile : std::span(tiles).first(kRackSize)) racks_[index].add(tile);
  }
  for (Prepared& each : prepared_) each.is_ready = false;
  ++starts_;
}

std::array<Move, NextPlayFinder::kRacks> NextPlayFinder::best_replies(const LaneKeys& keys,
                                                                      int bag) {
  const Key racks_key = scramble(2 * starts_ + (bag == 0));
  std::array<Remembered*, kLanes> lanes;
  for (int lane = 0; lane < kLanes; ++lane) {
    const Key key = keys[lane] ^ racks_key;
    lanes[lane] = &remembered_[lane * kRememberedPerLane + scale_down(key, kRememberedPerLane)];
    if (lanes[lane]->key == key) continue;
    lanes[lane]->key = key;
    lanes[lane]->ceilings.fill(kUnknown);
  }
  std::array<Move, kRacks> replies;
  for (int rack = 0; rack < kRacks; ++rack) replies[rack] = best_reply(rack, bag, lanes);
  return replies;
}

Move NextPlayFinder::best_reply(int rack, int bag, const std::array<Remembered*, kLanes>& lanes) {
  shortlist_.reset(1);
  for (int lane = 0; lane < kLanes; ++lane) {
    const Move& ceiling = lanes[lane]->ceilings[rack];
    if (ceiling.kind == MoveKind::kPlace && ceiling.lane == lane) shortlist_.offer(ceiling);
  }
  const Move known = best_listed();
  uint32_t in_doubt = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    in_doubt |= uint32_t{ranks_above(lanes[lane]->ceilings[rack], known)} << lane;
  }
  if (in_doubt == 0) return known;
  for (int lane : Bits(in_doubt)) spots_.complete_lane(lane);
  search_.offer_placements(subsets_of(rack, bag), in_doubt);
  const Move best = best_listed();
  for (int lane : Bits(in_doubt)) lanes[lane]->ceilings[rack] = best;
  return best;
}

Move NextPlayFinder::best_play(const Rack& rack, int bag) {
  for (int lane = 0; lane < kLanes; ++lane) spots_.complete_lane(lane);
  single_.update({.board = {}, .racks = {rack}, .bag = bag});
  shortlist_.reset(1);
  search_.offer_placements(single_);
  return best_listed();
}

const Subsets& NextPlayFinder::subsets_of(int rack, int bag) {
  auto& [subsets, is_ready] = prepared_[2 * rack + (bag == 0)];
  if (!is_ready) subsets.update({.board = {}, .racks = {racks_[rack]}, .bag = bag});
  is_ready = true;
  return subsets;
}

}  // namespace rackmill
