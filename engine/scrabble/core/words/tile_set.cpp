#include "words/tile_set.h"

namespace rackmill {
namespace {

// Returns the bracketed name or the whole UTF-8 character that `text` starts with.
std::string_view first_symbol(std::string_view text) {
  if (text[0] == '[') return text.substr(0, std::min(text.find(']'), text.size() - 1) + 1);
  return text.substr(0, std::max(1, std::countl_one(static_cast<uint8_t>(text[0]))));
}

void check_range(int value, int low, int high, const std::string& what) {
  if (value < low || value > high) {
    throw InputError(what + " must be " + std::to_string(low) + " to " + std::to_string(high) +
                     ", not " + std::to_string(value));
  }
}

}  // namespace

TileSet::TileSet(std::vector<TileKind> all_kinds) : kinds_(std::move(all_kinds)) {
  check_range(letters(), 2, kMaxLetters, "the number of letters");
  check_range(kinds_[kBlank].score, 0, 0, "the blank's score");
  check_range(kinds_[kBlank].count, 0, 4, "the number of blanks");
  by_byte_.fill(kNoTile);
  by_byte_['.'] = kDot;
  for (Tile tile = 0; tile < kinds(); ++tile) {
    const TileKind& kind = kinds_[tile];
    check_range(kind.count, 0, kMaxTiles, "the count of " + kind.name);
    check_range(kind.score, 0, kMaxTileScore, "the score of " + kind.name);
    total_ += kind.count;
    scores_[tile] = static_cast<uint8_t>(kind.score);
    if (kind.blank_name.size() == 1) by_byte_[uint8_t(kind.blank_name[0])] = tile | kBlankFlag;
    if (kind.name.size() == 1) by_byte_[uint8_t(kind.name[0])] = tile;
  }
  check_range(total_, 2 * kRackSize + 1, kMaxTiles, "the number of tiles");
}

std::string TileSet::spell(std::span<const Tile> tiles) const {
  std::string text;
  for (Tile tile : tiles) text += name(tile);
  return text;
}

std::pair<Tile, size_t> TileSet::long_tile_at(std::string_view text) const {
  const std::string_view symbol = first_symbol(text);
  for (Tile letter = 1; letter < kinds(); ++letter) {
    if (symbol == kinds_[letter].name) return {letter, symbol.size()};
    if (symbol == kinds_[letter].blank_name) return {letter | kBlankFlag, symbol.size()};
  }
  throw InputError("'" + std::string(symbol) + "' is not in the tile set");
}

Rack TileSet::read_rack(std::string_view text) const {
  Rack rack;
  while (!text.empty()) {
    const Tile tile = take_tile(text);
    if (tile == kDot) throw InputError("a rack cannot hold '.'");
    if (tile & kBlankFlag) {
      throw InputError("a rack cannot hold '" + name(tile) +
                       "': write capitals, and ? for a blank");
    }
    rack.add(tile);
  }
  return rack;
}

}  // namespace rackmill
