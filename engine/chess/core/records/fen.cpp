#include "records/fen.h"

#include <algorithm>
#include <charconv>

#include "records/notation.h"

namespace rackmill::chess {
namespace {

constexpr std::string_view kPieceLetters = "PNBRQKpnbrqk", kCastlingLetters = "KQkq";
constexpr int kCastlingRooks[] = {7, 0, 63, 56};
constexpr int kMaxCounter = 1'000'000;

std::string_view take_field(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  const std::string_view field = text.substr(0, text.find_first_of(" \t;"));
  text.remove_prefix(field.size());
  return field;
}

void read_board(std::string_view text, Position& position) {
  int rank = 7, file = 0;
  for (char letter : text) {
    if (const size_t piece = kPieceLetters.find(letter); piece != text.npos && file < 8) {
      position.put(int(piece / kKinds), Kind(piece % kKinds), 8 * rank + file++);
    } else if (letter >= '1' && letter <= '8' && file < 8) {
      file += letter - '0';
    } else if (letter == '/' && file == 8 && rank > 0) {
      --rank, file = 0;
    } else {
      file = -1;
      break;
    }
  }
  if (rank != 0 || file != 8) throw InputError("a FEN's board has 8 ranks of 8 squares");
  for (int side : {kWhite, kBlack}) {
    if (count(position.pieces(side, kKing)) != 1) throw InputError("each side needs one king");
  }
  if (position.kinds[kPawn] & (kRank1 | kRank8)) throw InputError("a pawn is on a back rank");
}

void read_castling(std::string_view text, Position& position) {
  for (char letter : text == "-" ? "" : text) {
    const size_t right = kCastlingLetters.find(letter);
    if (right == text.npos) throw InputError("a FEN's castling rights are some of KQkq, or -");
    const int side = int(right / 2);
    if (position.king(side) == (side == kWhite ? 4 : 60)) {
      position.castling |= only(kCastlingRooks[right]) & position.pieces(side, kRook);
    }
  }
}

void read_en_passant(std::string_view text, Position& position) {
  if (text.empty() || text == "-") return;
  const int square = read_square(text);
  if (square == kNoSquare) throw InputError("a FEN's en passant square is one such as e3, or -");
  const Squares path = only(square) | ahead(position.mover, only(square));
  if (rank_of(square) == (position.mover == kWhite ? 5 : 2) && !(path & position.occupied()) &&
      (ahead(position.waiter(), only(square)) & position.pieces(position.waiter(), kPawn))) {
    position.offer_en_passant(square);
  }
}

// Reads a move counter. Returns false if there is none, as when an EPD operation is in its place.
bool read_counter(std::string_view text, int& counter) {
  if (text.empty() || text[0] >= 'A') return false;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), counter);
  if (error != std::errc() || end != text.data() + text.size() || counter < 0 ||
      counter > kMaxCounter) {
    throw InputError("a FEN ends with two counts, such as 0 1");
  }
  return true;
}

}  // namespace

Position read_fen(std::string_view text) {
  if (std::ranges::count(text, '/') >= 14) throw InputError("it holds two positions");
  Position position;
  read_board(take_field(text), position);
  const std::string_view mover = take_field(text);
  if (mover.size() != 1 || std::string_view("wbWB").find(mover) == text.npos) {
    throw InputError("a FEN says who is to move after its board, with w or b");
  }
  position.mover = mover == "w" || mover == "W" ? kWhite : kBlack;
  if (position.attackers(position.king(position.waiter()), position.occupied()) &
      position.sides[position.mover]) {
    throw InputError("the side that is not to move is in check");
  }
  read_castling(take_field(text), position);
  read_en_passant(take_field(text), position);
  if (read_counter(take_field(text), position.quiet_plies)) {
    read_counter(take_field(text), position.move_number);
  }
  position.move_number = std::max(position.move_number, 1);
  return position;
}

std::string fen_of(const Position& position) {
  std::string text;
  for (int index = 0; index < kSquares; ++index) {
    const int square = mirrored(index);
    if (index > 0 && file_of(square) == 0) text += '/';
    if (position.board[square] != kNone) {
      text += kPieceLetters[kKinds * position.side_at(square) + position.board[square]];
    } else if (!text.empty() && text.back() >= '1' && text.back() < '8') {
      ++text.back();
    } else {
      text += '1';
    }
  }
  text += position.mover == kWhite ? " w " : " b ";
  for (int right = 0; right < 4; ++right) {
    if (has(position.castling, kCastlingRooks[right])) text += kCastlingLetters[right];
  }
  text += position.castling ? " " : "- ";
  text += position.en_passant == kNoSquare ? "-" : square_name(position.en_passant);
  for (int counter : {position.quiet_plies, position.move_number}) {
    text.append(" ").append(std::to_string(counter));
  }
  return text;
}

const Position& start_position() {
  static const Position start = read_fen(kStartFen);
  return start;
}

}  // namespace rackmill::chess
