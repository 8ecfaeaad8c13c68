#include "movegen/subsets.h"

namespace rackmill {

void Subsets::update(const Position& position) {
  read_rack(position.rack());
  look_up_subsets();
  value_leaves(position);
  fill_groups();
}

Rack Subsets::tiles_in(Slots slots) const {
  Rack rack;
  for (int slot : Bits(slots)) rack.add(tiles_[slot]);
  return rack;
}

void Subsets::read_rack(const Rack& rack) {
  size_ = rack.size();
  slot_letters_ = {};
  playable_letters_ = 0;
  blank_slots_ = repeat_slots_ = 0;
  for (int index = 0; index < size_; ++index) {
    const Tile tile = rack.tiles()[index];
    const int slot = tables_.numbering().place_in(rack, index);
    tiles_[slot] = tile;
    slot_letters_[slot] = tile == kBlank ? 0 : letter_bit(tile);
    playable_letters_ |= tile == kBlank ? kAnyLetter : letter_bit(tile);
    blank_slots_ |= Slots((tile == kBlank) << slot);
    repeat_slots_ |= Slots((index > 0 && rack.tiles()[index - 1] == tile) << slot);
  }
}

void Subsets::look_up_subsets() {
  std::array<uint32_t, kSubsets> numbers;
  numbers[0] = 0;
  for (int slot = 0; slot < size_; ++slot) {
    const Tile tile = tiles_[slot];
    for (unsigned lower = 0; lower < 1u << slot; ++lower) {
      const unsigned slots = lower | 1u << slot;
      numbers[slots] = numbers[lower] + tables_.numbering().step(std::popcount(lower), tile);
      keys_[slots] = keys_[lower] + kLetterKeys[tile];
      entries_[slots] = tables_.subset(numbers[slots]);
    }
  }
  if (size_ == kRackSize) {
    entries_.back() = tables_.describe(keys_.back(), blanks_in(Slots(whole_rack())));
  }
  distinct_count_ = 0;
  for (unsigned slots = 1; slots <= whole_rack(); ++slots) {
    distinct_[distinct_count_] = Slots(slots);
    distinct_count_ += ((slots & repeat_slots_) >> 1 & ~slots) == 0;
  }
}

void Subsets::value_leaves(const Position& position) {
  const TileSet& tiles = tables_.tiles();
  const int opponent_rack_score = tiles.score(position.opponent_rack());
  for (Slots slots : distinct()) {
    const unsigned kept = whole_rack() ^ slots;
    if (position.bag > 0) {
      leave_values_[slots] = entries_[kept].leave_value;
    } else {
      int kept_score = 0;
      for (int slot : Bits(kept)) kept_score += tiles.score(tiles_[slot]);
      leave_values_[slots] =
          endgame_leave_value(std::popcount(kept), kept_score, opponent_rack_score);
    }
  }
}

void Subsets::fill_groups() {
  for (int count = 1; count <= kRackSize; ++count) {
    Group& group = groups_[count];
    group.size = kGroups.sizes[size_][count];
    group.any_through = 0;
    if (count > size_) continue;
    group.through = {};
    for (int nth = 0; nth < count; ++nth) {
      for (int member = 0; member < group.size; ++member) {
        group.scores[nth][member] =
            int16_t(tables_.tiles().score(tiles_[kGroups.nth_slot[count][nth][member]]));
      }
    }
  }
  for (Slots slots : distinct()) {
    Group& group = groups_[std::popcount(slots)];
    const int member = kGroups.member_of[slots];
    const SubsetEntry entry = entries_[slots];
    const uint64_t through = entry.completions | uint64_t{entry.is_word} << kThroughNothing |
                             uint64_t{1} << kThroughSeveral;
    group.any_through |= through;
    for (int column = 0; column < 3; ++column) {
      group.through[column][member] = static_cast<int16_t>(through >> 16 * column);
    }
    group.leave_points[member] = static_cast<int16_t>(points_rounded_up(leave_values_[slots]));
  }
}

}  // namespace rackmill
