#include "records/notation.h"

namespace rackmill::chess {
namespace {

constexpr std::string_view kCapitals = "PNBRQK", kSmallLetters = "pnbrqk";
constexpr std::string_view kDashes = "-\u2011\u2013\u2014", kCaptures = "xX:\u00d7";

Kind kind_named(char letter, std::string_view letters) {
  for (int kind = 0; kind < kKinds; ++kind) {
    if (letters[kind] == letter) return Kind(kind);
  }
  return kNone;
}

// Consumes a piece's capital or figurine, or returns kNone. The figurines are U+2654 to U+265F:
// each colour's king, queen, rook, bishop, knight and pawn.
Kind take_piece(std::string_view& text) {
  if (text.size() >= 3 && text.starts_with("\xe2\x99") && uint8_t(text[2] - 0x94) < 2 * kKinds) {
    const Kind kind = Kind(kKing - uint8_t(text[2] - 0x94) % kKinds);
    text.remove_prefix(3);
    return kind;
  }
  const Kind kind = text.empty() ? kNone : kind_named(text[0], kCapitals);
  text.remove_prefix(kind != kNone);
  return kind;
}

// Reads =Q, /Q, Q or q.
Kind take_promotion(std::string_view& text) {
  if (text.starts_with('=') || text.starts_with('/')) text.remove_prefix(1);
  const Kind kind = text.empty() ? kNone : kind_named(text[0], kSmallLetters);
  if (kind == kNone) return take_piece(text);
  text.remove_prefix(1);
  return kind;
}

// Returns where the last square's name ends, or 0 if there is none.
size_t end_of_squares(std::string_view text) {
  size_t end = text.size();
  while (end >= 2 && read_square(text.substr(end - 2, 2)) == kNoSquare) --end;
  return end >= 2 ? end : 0;
}

std::optional<Move> read_castling(const Position& position, std::string_view text) {
  const size_t end = text.find_last_of("Oo0") + 1;
  int castles = 0;
  for (char letter : text.substr(0, end)) {
    const bool is_round = letter == 'O' || letter == 'o' || letter == '0';
    if (!is_round && kDashes.find(letter) == text.npos) return std::nullopt;
    castles += is_round;
  }
  if ((castles != 2 && castles != 3) || !is_annotation(text.substr(end))) return std::nullopt;
  const int from = position.mover == kWhite ? 4 : 60;
  return Move{uint8_t(from), uint8_t(castles == 2 ? from + 2 : from - 2)};
}

[[noreturn]] void refuse(const char* cause, std::string_view text, const char* verdict) {
  throw RecordError(cause,
                    std::string("'").append(text.substr(0, 20)).append("' ").append(verdict));
}

}  // namespace

int read_square(std::string_view text) {
  if (text.size() != 2) return kNoSquare;
  const unsigned file = text[0] - 'a', rank = text[1] - '1';
  return file < 8 && rank < 8 ? int(8 * rank + file) : kNoSquare;
}

std::string square_name(int square) {
  return {char('a' + file_of(square)), char('1' + rank_of(square))};
}

std::string uci_of(Move move) {
  std::string text = square_name(move.from) + square_name(move.to);
  if (move.promotion != kNone) text += kSmallLetters[move.promotion];
  return text;
}

std::string san_of(const Position& position, Move move) {
  const Kind kind = position.board[move.from];
  const bool captures = position.captured_by(move) != kNone;
  const std::string from = square_name(move.from);
  std::string text;
  if (position.is_castling(move)) {
    text.append(move.to > move.from ? "O-O" : "O-O-O");
  } else {
    Squares rivals = 0;
    for (int other : Bits(position.pieces(position.mover, kind) ^ only(move.from))) {
      if (kind != kPawn && position.allows({uint8_t(other), move.to})) rivals |= only(other);
    }
    const bool shares_file = rivals & kFileA << file_of(move.from);
    const bool shares_rank = rivals & kRank1 << 8 * rank_of(move.from);
    if (kind != kPawn) text += kCapitals[kind];
    if (kind == kPawn ? captures : rivals && (!shares_file || shares_rank)) text += from[0];
    if (shares_file) text += from[1];
    text.append(captures ? "x" : "").append(square_name(move.to));
    if (move.promotion != kNone) text += {'=', kCapitals[move.promotion]};
  }
  const Position next = position.after(move);
  return text.append(!next.checkers() ? "" : next.has_legal_move() ? "+" : "#");
}

std::optional<Move> read_uci(const Position& position, std::string_view text) {
  if (text.size() != 4 && text.size() != 5) return std::nullopt;
  const int from = read_square(text.substr(0, 2)), to = read_square(text.substr(2, 2));
  const Kind promotion = text.size() == 5 ? kind_named(char(text[4] | 0x20), kSmallLetters) : kNone;
  if (from == kNoSquare || to == kNoSquare || (text.size() == 5 && promotion == kNone)) {
    return std::nullopt;
  }
  Move move{uint8_t(from), uint8_t(to), promotion};
  if (position.board[from] == kKing &&
      has(position.castling & position.sides[position.mover], to)) {
    move.to = uint8_t((to > from ? from + 2 : from - 2) & 63);
  }
  return position.allows(move) ? std::optional(move) : std::nullopt;
}

bool names_a_square(std::string_view text) { return end_of_squares(text) > 0; }

bool is_annotation(std::string_view text) {
  const auto is_sign = [](char letter) { return !is_letter(letter) && !is_digit(letter); };
  while (!text.empty() && is_sign(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_sign(text.back())) text.remove_suffix(1);
  return text.empty() || text == "ep" || text == "e.p" || text == "N";
}

Move read_move(const Position& position, std::string_view written) {
  const size_t end = end_of_squares(written);
  if (end == 0) {
    const std::optional<Move> move = read_castling(position, written);
    if (!move) refuse(kUnreadable, written, "is no move");
    if (position.is_castling(*move) && position.allows(*move)) return *move;
    refuse(kIllegalMove, written, "is not legal");
  }
  std::string_view before = written.substr(0, end - 2), after = written.substr(end);
  const int to = read_square(written.substr(end - 2, 2));
  const Kind named = take_piece(before);
  const bool may_promote = (named == kNone || named == kPawn) && has(kRank1 | kRank8, to);
  const Kind promotion = may_promote ? take_promotion(after) : kNone;
  if (!is_annotation(after)) refuse(kUnreadable, written, "is no move");
  if (named == kNone && promotion == kNone && end == 4) {
    if (const std::optional<Move> move = read_uci(position, written.substr(0, end))) return *move;
  }

  // A move without a piece letter is a pawn move, unless it gives its full origin square.
  Squares origins = position.sides[position.mover];
  if (named != kNone || !names_a_square(before)) {
    origins &= position.kinds[named == kNone ? kPawn : named];
  }
  bool names_file = false;
  for (char letter : before) {
    if (letter >= 'a' && letter <= 'h') {
      origins &= kFileA << (letter - 'a'), names_file = true;
    } else if (letter >= '1' && letter <= '8') {
      origins &= kRank1 << 8 * (letter - '1');
    } else if (kCaptures.find(letter) == before.npos && kDashes.find(letter) == before.npos) {
      refuse(kUnreadable, written, "is no move");
    }
  }
  if (!names_file) origins &= ~position.kinds[kPawn] | kFileA << file_of(to);
  std::optional<Move> found;
  for (int from : Bits(origins)) {
    const Move move{uint8_t(from), uint8_t(to), promotion};
    if (!position.allows(move)) continue;
    if (found) refuse(kIllegalMove, written, "fits two pieces");
    found = move;
  }
  if (!found) refuse(kIllegalMove, written, "is not legal");
  return *found;
}

}  // namespace rackmill::chess
