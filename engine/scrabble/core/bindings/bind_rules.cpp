// Checking and playing one move in one position.
#include "bindings/positions.h"
#include "records/cgp.h"
#include "rules/equity.h"
#include "rules/game.h"

namespace rackmill {
namespace {

// Returns the move with its score and equity. Throws InputError, with the reason, if it is illegal.
MoveFields checked_move(const Lexicon& lexicon, const PositionFields& fields,
                        std::string_view place, std::string_view word, bool allows_phonies) {
  const Position position = from_fields(lexicon.tiles, fields);
  Move move = place.empty() ? read_move(lexicon.tiles, place, word)
                            : read_placement(lexicon.tiles, position.board, place, word);
  if (move.hides_tiles() ||
      leave_after(position.rack(), move).size() + move.count != position.rack().size()) {
    throw InputError("its tiles are not on the rack");
  }
  if (move.kind == MoveKind::kExchange && !position.may_exchange()) {
    throw InputError("it exchanges with under 7 tiles in the bag");
  }
  if (move.kind == MoveKind::kPlace) {
    move.score = int16_t(checked_score(lexicon, position.board, move, allows_phonies));
  }
  move.equity = static_equity(lexicon, position, move);
  return to_fields(lexicon.tiles, move);
}

// Returns the next position, and whether the game is over, in which case its scores are final.
std::pair<PositionFields, bool> after_move(const TileSet& tiles, const PositionFields& fields,
                                           const MoveFields& move, uint64_t seed) {
  Game game(tiles, from_fields(tiles, fields), Random(seed));
  game.play(from_fields(tiles, move));
  Position next = game.position();
  if (next.is_over()) next.scores = next.final_scores(tiles);
  return {to_fields(next), next.is_over()};
}

// Returns the squares that a move fills, each as 15 x row + column, and the tiles that it keeps.
std::pair<std::vector<int>, std::string> squares_and_leave(const TileSet& tiles,
                                                           const nb::bytes& held,
                                                           const MoveFields& fields) {
  const Move move = from_fields(tiles, fields);
  std::vector<int> squares;
  for (int square : Bits(move.squares)) squares.push_back(board_index(move.lane, square));
  Rack rack;
  for (Tile tile : as_span(held)) rack.add(tile);
  return {squares, tiles.spell(leave_after(rack, move))};
}

}  // namespace

void bind_rules(nb::module_& module) {
  module.def("checked_move", checked_move);
  module.def("cgp_text", [](const TileSet& tiles, const PositionFields& fields) {
    return cgp_text(tiles, from_fields(tiles, fields));
  });
  module.def("after_move", after_move);
  module.def("squares_and_leave", squares_and_leave);
}

}  // namespace rackmill
