// The tiles of one language: how many, what they score and how they are written.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "types.h"

namespace rackmill {

// Keeps any play's score inside 16 bits.
inline constexpr int kMaxTileScore = 30;
inline constexpr int kMaxTiles = 200;

struct TileKind {
  std::string name;        // "A", "[NY]", or "?" for the blank
  std::string blank_name;  // a blank played as this letter: "a", "[ny]"
  int count;
  int score;
  bool vowel;
};

class TileSet {
 public:
  // `kinds` is in order of tile code, with the blank first.
  explicit TileSet(std::vector<TileKind> kinds);

  int kinds() const { return static_cast<int>(kinds_.size()); }
  int letters() const { return kinds() - 1; }
  int total() const { return total_; }
  int count(Tile tile) const { return kinds_[tile].count; }
  bool is_vowel(Tile played) const { return kinds_[letter_of(played)].vowel; }
  int score(Tile tile) const { return scores_[tile]; }

  int score(const Rack& rack) const {
    int sum = 0;
    for (Tile tile : rack) sum += score(tile);
    return sum;
  }

  const std::string& name(Tile tile) const {
    return tile & kBlankFlag ? kinds_[letter_of(tile)].blank_name : kinds_[tile].name;
  }
  std::string spell(std::span<const Tile> tiles) const;

  // Removes one tile from the front of `text`, which must not be empty. A dot gives kDot.
  Tile take_tile(std::string_view& text) const {
    const Tile tile = by_byte_[uint8_t(text[0])];
    const auto [found, length] = tile == kNoTile ? long_tile_at(text) : std::pair(tile, size_t{1});
    text.remove_prefix(length);
    return found;
  }
  Rack read_rack(std::string_view text) const;

 private:
  static constexpr Tile kNoTile = 0xff;

  std::pair<Tile, size_t> long_tile_at(std::string_view text) const;

  std::vector<TileKind> kinds_;
  std::array<uint8_t, 256> scores_{};  // played blanks included
  std::array<Tile, 256> by_byte_;      // the tiles whose name is one byte
  int total_ = 0;
};

}  // namespace rackmill
