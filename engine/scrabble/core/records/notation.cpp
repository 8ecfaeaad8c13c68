#include "records/notation.h"

#include <cstring>

namespace rackmill {
namespace {

// Parses coordinates such as 8D. This and read_move dominate replay time, so both avoid branches
// that depend on the move.
void read_place(std::string_view place, Move& move) {
  if (place.size() == 2 || place.size() == 3) {
    const bool down = place.front() >= 'A', two_digits = place.size() == 3;
    const unsigned column = place[down ? 0 : place.size() - 1] - 'A';
    const unsigned units = place[down + two_digits] - '0', tens = two_digits * (place[down] - '0');
    const unsigned row = 10 * tens + units - 1;
    if ((column < kBoardSize) & (row < kBoardSize) & (units < 10) & (tens == two_digits)) {
      move.lane = uint8_t(down ? kBoardSize + column : row);
      move.start = move.end = uint8_t(down ? row : column);
      return;
    }
  }
  throw InputError("'" + std::string(place) + "' is not a square");
}

Move read_exchange(const TileSet& tiles, std::string_view word) {
  if (word.find_first_not_of('.') != word.npos) return Move::exchange(tiles.read_rack(word), 0);
  Rack unnamed;
  for (size_t count = word.size(); count > 0; --count) unnamed.add(kDot);
  return Move::exchange(unnamed, 0);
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
  if (move.hides_tiles()) return std::string(move.count, '.');
  if (move.kind != MoveKind::kPlace) return tiles.spell(move.used());
  std::string text;
  const Tile* next = move.tiles.data();
  for (int square = move.start; square < move.end; ++square) {
    text += move.squares >> square & 1 ? std::string_view(tiles.name(*next++)) : ".";
  }
  return text;
}

Move read_move(const TileSet& tiles, std::string_view text) {
  const size_t space = text.find(' ');
  if (space == text.npos) return {};
  const std::string_view place = text.substr(0, space);
  return read_move(tiles, place == "exch" ? "" : place, text.substr(space + 1));
}

Move read_move(const TileSet& tiles, std::string_view place, std::string_view word) {
  if (place.empty()) return word.empty() ? Move() : read_exchange(tiles, word);
  Move move{.kind = MoveKind::kPlace};
  read_place(place, move);
  uint64_t placed = 0;  // one byte per tile, so that they stay in a register
  int count = 0, end = move.start;
  unsigned squares = 0;
  for (; !word.empty(); ++end) {
    if (end == kBoardSize) throw InputError("it runs off the board");
    const Tile tile = tiles.take_tile(word);
    if (tile == kBlank) throw InputError("it plays a blank without naming a letter");
    const bool is_new = tile != kDot;
    placed |= uint64_t{Tile(tile * is_new)} << 8 * (count % 8);
    count += is_new;
    squares |= unsigned{is_new} << end;
  }
  if (count > kRackSize) throw InputError("it places more than 7 tiles");
  if (count == 0) throw InputError("it places no tile");
  std::memcpy(move.tiles.data(), &placed, kRackSize);
  move.count = uint8_t(count);
  move.end = uint8_t(end);
  move.squares = SquareSet(squares);
  return move;
}

Move read_placement(const TileSet& tiles, const Board& board, std::string_view place,
                    std::string_view word) {
  Move move{.kind = MoveKind::kPlace};
  read_place(place, move);
  while (!word.empty()) {
    if (word.front() == '(' || word.front() == ')') {
      word.remove_prefix(1);
      continue;
    }
    if (move.end == kBoardSize) throw InputError("it runs off the board");
    const Tile tile = tiles.take_tile(word), present = board.at(move.lane, move.end++);
    if (tile == kDot || (present && letter_of(present) == letter_of(tile))) continue;
    if (tile == kBlank) throw InputError("it plays a blank without naming a letter");
    if (move.count == kRackSize) throw InputError("it places more than 7 tiles");
    move.squares |= SquareSet(1 << (move.end - 1));
    move.tiles[move.count++] = tile;
  }
  if (move.count == 0) throw InputError("it places no tile");
  if (move.end - move.start > 1) return move;
  const auto span_word = [&](int lane, int square) {
    move.lane = uint8_t(lane);
    move.squares = SquareSet(1 << square);
    move.start = uint8_t(board.run_start(lane, square));
    move.end = uint8_t(board.run_end(lane, square + 1));
  };
  const int lane = move.lane, square = move.start;
  span_word(lane, square);
  if (move.end - move.start == 1) span_word(crossing_lane(lane, square), crossing_square(lane));
  return move;
}

}  // namespace rackmill
