// The basic constants and value types of the core: tiles, letter sets, equity and racks.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include "common.h"

namespace rackmill {

static_assert(std::endian::native == std::endian::little, "files are read as they lie");

inline constexpr int kBoardSize = 15;
inline constexpr int kCentre = 7;
inline constexpr int kRackSize = 7;
inline constexpr int kBingoBonus = 50;
inline constexpr int kScorelessLimit = 6;
inline constexpr int kMaxLetters = 32;
inline constexpr int kSpreadScale = 130;  // nets take and predict spreads as tanh(spread / this)

using Bytes = std::span<const uint8_t>;

inline constexpr const char* kNotAWord = "a word that is not in the lexicon";
inline constexpr const char* kWrongRack = "a rack that the game does not allow";
inline constexpr const char* kWrongScore = "a wrong score";

inline const char* cause_of(const InputError& fault) {
  const auto* record_error = dynamic_cast<const RecordError*>(&fault);
  return record_error ? record_error->cause : "a move that is not legal";
}

// Letters count from 1. 0 is the blank on a rack and an empty square on the board.
// A played blank is its letter with kBlankFlag set.
using Tile = uint8_t;
inline constexpr Tile kBlank = 0;
inline constexpr Tile kBlankFlag = 0x80;
// Written as a dot: a tile played through, or one exchanged that a record does not name.
inline constexpr Tile kDot = 0x7f;

constexpr Tile letter_of(Tile played) { return played & (kBlankFlag - 1); }
constexpr Tile rack_tile_of(Tile played) { return played & kBlankFlag ? kBlank : played; }

// Bit n stands for letter n + 1.
using LetterSet = uint32_t;
inline constexpr LetterSet kAnyLetter = ~LetterSet{0};
constexpr LetterSet letter_bit(Tile letter) { return LetterSet{1} << (letter - 1); }

// Equity is in thousandths of a point. Integers compare the same way on every CPU.
using Equity = int32_t;
inline constexpr Equity kPoint = 1000;

constexpr int points_rounded_up(Equity equity) {
  return equity > 0 ? (equity + kPoint - 1) / kPoint : equity / kPoint;
}

inline constexpr size_t kCacheLine = 64;

// Prefetches the cache line `lines` lines after `start`. An invalid address is harmless.
inline void prefetch(const void* start, size_t lines = 0) {
  __builtin_prefetch(reinterpret_cast<void*>(uintptr_t(start) + lines * kCacheLine));
  asm volatile("");  // GCC drops any loop that only prefetches
}

// Up to seven tiles in ascending order.
class Rack {
 public:
  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const Tile* begin() const { return tiles_.data(); }
  const Tile* end() const { return tiles_.data() + size_; }
  std::span<const Tile> tiles() const { return {begin(), end()}; }
  bool operator==(const Rack&) const = default;

  void add(Tile tile) {
    if (size_ >= kRackSize) throw InputError("a rack holds at most 7 tiles");
    int slot = size_++;
    for (; slot > 0 && tiles_[slot - 1] > tile; --slot) tiles_[slot] = tiles_[slot - 1];
    tiles_[slot] = tile;
  }

  // Returns false, and changes nothing, if the tile is not on the rack.
  bool remove(Tile tile) {
    auto slot = std::find(begin(), end(), tile) - begin();
    if (slot == size_) return false;
    for (; slot < kRackSize - 1; ++slot) tiles_[slot] = tiles_[slot + 1];
    tiles_[kRackSize - 1] = 0;
    --size_;
    return true;
  }

 private:
  std::array<Tile, kRackSize> tiles_{};
  uint8_t size_ = 0;
};
static_assert(sizeof(Rack) == 8);

}  // namespace rackmill
