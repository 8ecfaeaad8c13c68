// Moves as people write them: "8D" and "WO.d" across, "D8" down. A dot is a tile played through.
#pragma once

#include "rules/board.h"
#include "words/tile_set.h"

namespace rackmill {

// Returns the move's coordinates, or an empty string for an exchange or a pass.
std::string place_text(const Move& move);
// Returns the word placed or the tiles exchanged.
std::string tiles_text(const TileSet& tiles, const Move& move);

// Counts the tiles that a word places. It checks nothing, and is much faster than read_move.
inline int count_tiles(std::string_view word) {
  int count = 0;
  bool in_brackets = false;
  for (char byte : word) {
    const bool continues_character = (byte & 0xc0) == 0x80;
    count += !(in_brackets | continues_character | (byte == '.'));
    in_brackets = (in_brackets | (byte == '[')) & (byte != ']');
  }
  return count;
}

// The inverse of place_text and tiles_text. The move lies on the board and uses at most seven
// tiles, but may not be legal.
Move read_move(const TileSet& tiles, std::string_view place, std::string_view word);
// Reads a move written whole, as "8D WO.d", "exch ?AB" or "pass".
Move read_move(const TileSet& tiles, std::string_view text);

// Reads a placement from another program's record. That may spell out the letters played through,
// perhaps in parentheses, and may give a one-tile move in either direction.
Move read_placement(const TileSet& tiles, const Board& board, std::string_view place,
                    std::string_view word);

}  // namespace rackmill
