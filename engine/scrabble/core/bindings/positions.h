// Converts positions and moves to and from Python tuples, in which the mover always comes first.
#pragma once

#include <cmath>

#include "bindings/bindings.h"
#include "learn/feature_builder.h"
#include "records/notation.h"

namespace rackmill {

// Board (225 tile codes, row by row), racks, scores, scoreless turns, tiles in the bag.
using PositionFields =
    std::tuple<nb::bytes, std::array<nb::bytes, 2>, std::array<int16_t, 2>, int, int>;
// Place, tiles, score, equity.
using MoveFields = std::tuple<std::string, std::string, int, double>;
// The opponent's last move, if any, their turns since a bingo, and the mover's.
using HistoryFields = std::tuple<std::optional<MoveFields>, int, int>;

inline Position from_fields(const TileSet& tiles, const PositionFields& fields) {
  const auto& [board, racks, scores, scoreless, bag] = fields;
  if (board.size() != kBoardSize * kBoardSize) throw InputError("a board has 225 squares");
  const auto checked = [&](Tile tile, int lowest) {
    if (letter_of(tile) < lowest || letter_of(tile) > tiles.letters())
      throw InputError("no such tile");
    return tile;
  };
  Position position;
  for (int index = 0; index < kBoardSize * kBoardSize; ++index) {
    if (const Tile tile = as_span(board)[index]) {
      position.board.put(index / kBoardSize, index % kBoardSize, checked(tile, 1));
    }
  }
  for (int seat : {0, 1}) {
    for (Tile tile : as_span(racks[seat])) position.racks[seat].add(rack_tile_of(checked(tile, 0)));
    position.scores[seat] = scores[seat];
  }
  position.scoreless = scoreless;
  position.bag = bag;
  return position;
}

inline PositionFields to_fields(const Position& position) {
  std::vector<Tile> board;
  for (int row = 0; row < kBoardSize; ++row) {
    board.insert(board.end(), &position.board.line(row)[0], &position.board.line(row)[kBoardSize]);
  }
  const auto bytes = [](const Rack& rack) { return nb::bytes(rack.begin(), rack.size()); };
  return {nb::bytes(board.data(), board.size()),
          {bytes(position.rack()), bytes(position.opponent_rack())},
          {int16_t(position.scores[position.mover]), int16_t(position.scores[1 - position.mover])},
          position.scoreless,
          position.bag};
}

inline MoveFields to_fields(const TileSet& tiles, const Move& move) {
  return {place_text(move), tiles_text(tiles, move), move.score, double(move.equity) / kPoint};
}

inline Move from_fields(const TileSet& tiles, const MoveFields& fields) {
  const auto& [place, word, score, equity] = fields;
  Move move = read_move(tiles, place, word);
  move.score = static_cast<int16_t>(score);
  move.equity = static_cast<Equity>(std::lround(equity * kPoint));
  return move;
}

inline std::vector<Move> from_fields(const TileSet& tiles, const std::vector<MoveFields>& listed) {
  std::vector<Move> moves;
  for (const MoveFields& fields : listed) moves.push_back(from_fields(tiles, fields));
  return moves;
}

inline HistoryFields to_fields(const TileSet& tiles, const History& history, int mover) {
  const auto& [last, since] = history;
  return {last ? std::optional(to_fields(tiles, *last)) : std::nullopt, since[1 - mover],
          since[mover]};
}

inline History from_fields(const TileSet& tiles, const HistoryFields& fields) {
  const auto& [last, opponents, movers] = fields;
  return {last ? std::optional(from_fields(tiles, *last)) : std::nullopt, {movers, opponents}};
}

}  // namespace rackmill
