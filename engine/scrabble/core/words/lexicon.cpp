#include "words/lexicon.h"

namespace rackmill {
namespace {

void extend_leave(const TileSet& tiles, const Rack& leave, Tile lowest,
                  const std::function<void(const Rack&)>& visit) {
  for (Tile tile = lowest; tile < tiles.kinds(); ++tile) {
    if (std::ranges::count(leave, tile) == tiles.count(tile)) continue;
    Rack longer = leave;
    longer.add(tile);
    visit(longer);
    if (longer.size() < kRackSize - 1) extend_leave(tiles, longer, tile, visit);
  }
}

// Checks that every leave has a value. It walks the graph once, since every command runs this.
void check_leaves(const TileSet& tiles, const WordGraph& graph, const Rack& leave, Tile lowest,
                  uint32_t siblings) {
  for (Tile tile = lowest; tile < tiles.kinds(); ++tile) {
    if (std::ranges::count(leave, tile) == tiles.count(tile)) continue;
    Rack longer = leave;
    longer.add(tile);
    siblings = graph.find(siblings, tile);
    if (siblings == 0 || !graph.node(siblings).accepts()) {
      throw InputError("the leaves have no value for " + tiles.spell(longer.tiles()));
    }
    if (longer.size() < kRackSize - 1) {
      check_leaves(tiles, graph, longer, tile, graph.node(siblings).children());
    }
  }
}

void check_alphabet(const std::string& user, int letters_used, const TileSet& tiles) {
  if (letters_used > tiles.letters()) {
    throw InputError("the " + user + " use " + std::to_string(letters_used) +
                     " letters and the tile set has " + std::to_string(tiles.letters()));
  }
}

}  // namespace

void for_each_leave(const TileSet& tiles, const std::function<void(const Rack&)>& visit) {
  extend_leave(tiles, Rack(), kBlank, visit);
}

Lexicon::Lexicon(TileSet tile_set, WordGraph word_graph, Leaves leave_values)
    : tiles(std::move(tile_set)), words(std::move(word_graph)), leaves(std::move(leave_values)) {
  if (words.lowest_tile() == kBlank) throw InputError("the words hold blanks, as only leaves do");
  check_alphabet("words", words.highest_tile(), tiles);
  check_alphabet("leaves", leaves.graph().highest_tile(), tiles);
  check_leaves(tiles, leaves.graph(), Rack(), kBlank, leaves.graph().root());
}

}  // namespace rackmill
