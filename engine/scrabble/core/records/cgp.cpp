#include "records/cgp.h"

#include <charconv>

namespace rackmill {
namespace {

// Removes the text up to the next `end` and that character, and returns the text.
std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

// Removes a number from the front of the text and returns it, or 0 if there is none.
int take_number(std::string_view& text) {
  int16_t number = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  return number;
}

void read_row(const TileSet& tiles, std::string_view text, int row, Board& board) {
  for (int column = take_number(text); !text.empty(); column += 1 + take_number(text)) {
    const Tile tile = tiles.take_tile(text);
    if (column < 0 || column >= kBoardSize || tile == kBlank || tile == kDot) {
      throw InputError("row " + std::to_string(row + 1) + " of a CGP is not 15 squares");
    }
    board.put(row, column, tile);
  }
}

}  // namespace

std::string cgp_text(const TileSet& tiles, const Position& position) {
  std::string text;
  for (int row = 0; row < kBoardSize; ++row) {
    int gap = 0;
    for (Tile tile : std::span(position.board.line(row)).first(kBoardSize)) {
      if (tile && gap > 0) text += std::to_string(gap);
      if (tile) text += tiles.name(tile);
      gap = tile ? 0 : gap + 1;
    }
    if (gap > 0) text += std::to_string(gap);
    text += row + 1 < kBoardSize ? '/' : ' ';
  }
  return text + tiles.spell(position.rack()) + '/' + tiles.spell(position.opponent_rack()) + ' ' +
         std::to_string(position.scores[position.mover]) + '/' +
         std::to_string(position.scores[1 - position.mover]) + ' ' +
         std::to_string(position.scoreless);
}

Position read_cgp(const TileSet& tiles, std::string_view text) {
  Position position;
  std::string_view rows = take_until(text, ' ');
  for (int row = 0; row < kBoardSize; ++row) {
    read_row(tiles, take_until(rows, '/'), row, position.board);
  }
  position.racks = {tiles.read_rack(take_until(text, '/')), tiles.read_rack(take_until(text, ' '))};
  std::string_view own_score = take_until(text, '/'), other_score = take_until(text, ' ');
  position.scores = {take_number(own_score), take_number(other_score)};
  position.scoreless = take_number(text);
  position.bag = std::max(int(listed(position.unseen(tiles)).size()) - kRackSize, 0);
  return position;
}

}  // namespace rackmill
