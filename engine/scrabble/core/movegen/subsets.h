// Every subset of one rack, laid out so that vector instructions can bound many at once.
#pragma once

#include "movegen/spots.h"
#include "rules/equity.h"

namespace rackmill {

// A subset is a set of the rack's seven slots. Those of one size form a group of at most 35, and
// a set of a group's members is a 64-bit mask.
using Slots = uint8_t;
using Members = uint64_t;
inline constexpr int kSubsets = 1 << kRackSize;
inline constexpr int kGroupCapacity = 48;  // a whole number of vectors

struct GroupLayout {
  std::array<uint8_t, kSubsets> member_of{};
  std::array<std::array<Slots, kGroupCapacity>, kRackSize + 1> slots_of{};
  // nth_slot[group][n][member] is the nth slot that the member uses.
  std::array<std::array<std::array<uint8_t, kGroupCapacity>, kRackSize>, kRackSize + 1> nth_slot{};
  // The members of each group that use at least one of the given slots.
  std::array<std::array<Members, kSubsets>, kRackSize + 1> using_any{};
  // sizes[rack size][group] counts the members. Those that a short rack can form come first.
  std::array<std::array<uint8_t, kRackSize + 1>, kRackSize + 1> sizes{};
};

inline constexpr GroupLayout kGroups = [] {
  GroupLayout layout;
  for (unsigned slots = 0; slots < kSubsets; ++slots) {
    const int count = std::popcount(slots);
    const uint8_t member = layout.sizes[kRackSize][count];
    layout.member_of[slots] = member;
    layout.slots_of[count][member] = Slots(slots);
    int nth = 0;
    for (int slot : Bits(slots)) layout.nth_slot[count][nth++][member] = uint8_t(slot);
    for (int rack = std::bit_width(slots); rack <= kRackSize; ++rack) ++layout.sizes[rack][count];
    for (unsigned any = 0; any < kSubsets; ++any) {
      if (any & slots) layout.using_any[count][any] |= Members{1} << member;
    }
  }
  return layout;
}();

class Subsets {
 public:
  explicit Subsets(const LookupTables& tables) : tables_(tables) {}

  void update(const Position& position);

  // Subsets that differ only in which of two equal tiles they take are listed once.
  std::span<const Slots> distinct() const { return {distinct_.data(), distinct_count_}; }
  Rack tiles_in(Slots slots) const;
  Key letters_in(Slots slots) const { return keys_[slots]; }
  int blanks_in(Slots slots) const { return std::popcount(unsigned(slots & blank_slots_)); }
  Equity leave_value_after(Slots slots) const { return leave_values_[slots]; }

  LetterSet playable_letters() const { return playable_letters_; }
  Slots blank_slots() const { return blank_slots_; }
  // Returns the slots that hold one of these letters, not counting blanks.
  Slots slots_holding(LetterSet letters) const {
    return Slots(simd::overlapping(slot_letters_.data(), letters));
  }

  // False if no subset of the spot's size makes a word with the letters that it plays through.
  bool may_fill(const Spot& spot) const {
    return groups_[spot.count].any_through >> spot.through & 1;
  }

  // Returns an upper bound, in points, on the equity of any play in the spot.
  int bound(const Spot& spot) const {
    simd::Shorts best = simd::splat(kNever);
    for (int first = 0; first < groups_[spot.count].size; first += simd::kWidth) {
      best = simd::max(best, bounds(spot, first));
    }
    return simd::largest(best);
  }

  // Returns the subsets that might be worth `points` or more in the spot.
  Members reaching(const Spot& spot, int points) const {
    Members members = 0;
    for (int first = 0; first < groups_[spot.count].size; first += simd::kWidth) {
      members |= Members{simd::at_least(bounds(spot, first), int16_t(points))} << first;
    }
    return members;
  }

 private:
  static constexpr int16_t kNever = INT16_MIN;
  using Column = std::array<int16_t, kGroupCapacity>;

  struct alignas(32) Group {
    std::array<Column, kRackSize> scores;  // each member's tile scores, highest first
    Column leave_points;                   // rounded up
    // A mask of the Through values with which the member might make a word, in three 16-bit parts.
    std::array<Column, 3> through;
    uint64_t any_through;
    int size;
  };

  // Returns upper bounds on score plus leave for a vector of subsets, starting at member `first`.
  // Each bound pairs the tiles, highest score first, with the weights, largest first.
  simd::Shorts bounds(const Spot& spot, int first) const {
    const Group& group = groups_[spot.count];
    simd::Shorts sum = simd::load(&group.leave_points[first]) + spot.base;
    for (int nth = 0; nth < spot.count; ++nth) {
      sum += simd::load(&group.scores[nth][first]) * spot.weights[nth];
    }
    const auto bit = static_cast<int16_t>(1 << spot.through % 16);
    const simd::Shorts makes_word = simd::load(&group.through[spot.through / 16][first]) & bit;
    return makes_word == 0 ? simd::splat(kNever) : sum;
  }

  void read_rack(const Rack& rack);
  void look_up_subsets();
  void value_leaves(const Position& position);
  void fill_groups();
  unsigned whole_rack() const { return (1u << size_) - 1; }

  const LookupTables& tables_;
  int size_ = 0;
  std::array<Tile, kRackSize> tiles_{};  // highest score first
  std::array<LetterSet, 8> slot_letters_{};
  LetterSet playable_letters_ = 0;
  Slots blank_slots_ = 0;
  Slots repeat_slots_ = 0;  // those that hold the same tile as the slot before
  std::array<Slots, kSubsets> distinct_{};
  size_t distinct_count_ = 0;
  std::array<Key, kSubsets> keys_{};
  std::array<SubsetEntry, kSubsets> entries_{};
  std::array<Equity, kSubsets> leave_values_{};
  std::array<Group, kRackSize + 1> groups_{};
};

}  // namespace rackmill
