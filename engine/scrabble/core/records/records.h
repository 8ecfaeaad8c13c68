// Games as columns, in Arrow's memory layout, so that Python can use them without conversion.
#pragma once

#include <string>
#include <vector>

#include "records/notation.h"
#include "rules/position.h"

namespace rackmill {

template <class Item>
using View = std::span<const Item>;
template <class Item>
using Owned = std::vector<Item>;

// A turn's kind is left out, since it follows from its place and tiles.
// `Array` is std::vector where the core writes games, and View where it reads them.
template <template <class> class Array>
struct GameColumns {
  struct Strings {
    Array<int32_t> offsets;  // one more than there are strings
    Array<uint8_t> bytes;
  };

  Array<int32_t> turn_offsets;  // game g has turns turn_offsets[g] .. turn_offsets[g + 1] - 1
  Strings rack, place, tiles;   // these and `score` have an item per turn
  Array<int16_t> score;
  Array<int32_t> first_score, second_score;  // the rest have an item per game
  Strings first_leftover, second_leftover;
  Array<uint8_t> opening_plies;

  size_t games() const { return first_score.size(); }

  // Calls visit(name, array) with each array.
  void for_each_array(auto&& visit) {
    const auto visit_strings = [&](const std::string& name, Strings& strings) {
      visit(name + ".offsets", strings.offsets);
      visit(name + ".bytes", strings.bytes);
    };
    visit("turn_offsets", turn_offsets);
    visit_strings("rack", rack);
    visit_strings("place", place);
    visit_strings("tiles", tiles);
    visit("score", score);
    visit("first_score", first_score);
    visit("second_score", second_score);
    visit_strings("first_leftover", first_leftover);
    visit_strings("second_leftover", second_leftover);
    visit("opening_plies", opening_plies);
  }
};

class Recorder {
 public:
  explicit Recorder(const TileSet& tiles) : tiles_(tiles) {
    columns_.turn_offsets = {0};
    for (Strings* strings : {&columns_.rack, &columns_.place, &columns_.tiles,
                             &columns_.first_leftover, &columns_.second_leftover}) {
      strings->offsets = {0};
    }
  }

  void add_turn(const Rack& rack, const Move& move) {
    append(columns_.rack, tiles_.spell(rack.tiles()));
    append(columns_.place, place_text(move));
    append(columns_.tiles, tiles_text(tiles_, move));
    columns_.score.push_back(move.score);
  }

  void end_game(const Position& last, int opening_plies) {
    const auto [first_score, second_score] = last.final_scores(tiles_);
    columns_.turn_offsets.push_back(static_cast<int32_t>(columns_.score.size()));
    columns_.first_score.push_back(first_score);
    columns_.second_score.push_back(second_score);
    append(columns_.first_leftover, tiles_.spell(last.racks[0].tiles()));
    append(columns_.second_leftover, tiles_.spell(last.racks[1].tiles()));
    columns_.opening_plies.push_back(static_cast<uint8_t>(opening_plies));
  }

  GameColumns<Owned> finish() { return std::move(columns_); }

 private:
  using Strings = GameColumns<Owned>::Strings;

  static void append(Strings& strings, std::string_view text) {
    strings.bytes.insert(strings.bytes.end(), text.begin(), text.end());
    strings.offsets.push_back(static_cast<int32_t>(strings.bytes.size()));
  }

  const TileSet& tiles_;
  GameColumns<Owned> columns_;
};

}  // namespace rackmill
