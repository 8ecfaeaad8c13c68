// A word list, its leave values and its tile set. The constructor checks that they are compatible.
#pragma once

#include "words/leaves.h"
#include "words/tile_set.h"

namespace rackmill {

struct Lexicon {
  Lexicon(TileSet tile_set, WordGraph word_graph, Leaves leave_values);

  TileSet tiles;
  WordGraph words;
  Leaves leaves;  // has a value for every leave that the tiles allow
};

// Calls `visit` with every sorted leave of 1 to 6 tiles that the tile set can supply,
// in alphabetical order.
void for_each_leave(const TileSet& tiles, const std::function<void(const Rack&)>& visit);

}  // namespace rackmill
