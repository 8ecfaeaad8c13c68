#include "notation.h"

#include <charconv>

namespace rackmill {
namespace {

void read_place(std::string_view place, Move& move) {
  const auto is_column = [](char name) { return name >= 'A' && name < 'A' + kBoardSize; };
  if (place.size() >= 2) {
    const bool down = is_column(place.front());
    const char column = down ? place.front() : place.back();
    const std::string_view digits = place.substr(down, place.size() - 1);
    int row = 0;
    const char* parsed = std::from_chars(digits.data(), digits.data() + digits.size(), row).ptr;
    if (is_column(column) && parsed == digits.data() + digits.size() && row >= 1 &&
        row <= kBoardSize) {
      move.lane = uint8_t(down ? kBoardSize + column - 'A' : row - 1);
      move.start = move.end = uint8_t(down ? row - 1 : column - 'A');
      return;
    }
  }
  throw InputError("'" + std::string(place) + "' is not a square");
}

}  // namespace

std::string place_text(const Move& move) {
  if (move.kind != MoveKind::kPlace) return {};
  const int index = board_index(move.lane, move.start);
  const std::string row = std::to_string(index / kBoardSize + 1);
  const char column = static_cast<char>('A' + index % kBoardSize);
  return is_down(move.lane) ? column + row : row + column;
}

std::string tiles_text(const TileSet& tiles, const Move& move) {
  if (move.kind != MoveKind::kPlace) return tiles.spell(move.used());
  std::string text;
  const Tile* next = move.tiles.data();
  for (int square = move.start; square < move.end; ++square) {
    text += move.squares >> square & 1 ? std::string_view(tiles.name(*next++)) : ".";
  }
  return text;
}

Move read_move(const TileSet& tiles, MoveKind kind, std::string_view place, std::string_view word) {
  if (word.empty() != (kind == MoveKind::kPass) || place.empty() == (kind == MoveKind::kPlace)) {
    throw InputError("its place and tiles do not suit its kind");
  }
  if (kind == MoveKind::kPass) return {};
  if (kind == MoveKind::kExchange) return Move::exchange(tiles.read_rack(word), 0);
  Move move{.kind = MoveKind::kPlace};
  read_place(place, move);
  for (; !word.empty(); ++move.end) {
    if (move.end == kBoardSize) throw InputError("it runs off the board");
    if (word[0] == '.') {
      word.remove_prefix(1);
      continue;
    }
    const Tile tile = tiles.take_tile(word);
    if (tile == kBlank) throw InputError("it plays a blank without naming a letter");
    if (move.count >= kRackSize) throw InputError("it places more than 7 tiles");
    move.tiles[move.count++] = tile;
    move.squares |= SquareSet(1 << move.end);
  }
  if (move.count == 0) throw InputError("it places no tile");
  return move;
}

}  // namespace rackmill
