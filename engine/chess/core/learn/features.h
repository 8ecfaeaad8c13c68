// The nets' inputs. Training and play both build their rows here.
// The board is seen from the mover's side: for Black it is flipped, and the colours are swapped.
#pragma once

#include <algorithm>
#include <span>

#include "learn/tactics.h"
#include "rules/game.h"

namespace rackmill::chess {

// Features are fixed-point bytes, in which this value stands for 1.
inline constexpr int kOne = 32;

inline constexpr std::string_view kSquareFeatures[] = {"own_pawn",
                                                       "own_knight",
                                                       "own_bishop",
                                                       "own_rook",
                                                       "own_queen",
                                                       "own_king",
                                                       "their_pawn",
                                                       "their_knight",
                                                       "their_bishop",
                                                       "their_rook",
                                                       "their_queen",
                                                       "their_king",
                                                       "control",
                                                       "hanging",
                                                       "arrived",
                                                       "left",
                                                       "own_pawn_looks",
                                                       "own_knight_looks",
                                                       "own_bishop_looks",
                                                       "own_rook_looks",
                                                       "own_queen_looks",
                                                       "own_king_looks",
                                                       "their_pawn_looks",
                                                       "their_knight_looks",
                                                       "their_bishop_looks",
                                                       "their_rook_looks",
                                                       "their_queen_looks",
                                                       "their_king_looks",
                                                       "own_attackers",
                                                       "their_attackers",
                                                       "pinned",
                                                       "pinning",
                                                       "behind_pin",
                                                       "pinned_to_king",
                                                       "isolated",
                                                       "doubled",
                                                       "backward",
                                                       "passed",
                                                       "chained",
                                                       "moves",
                                                       "undefended",
                                                       "checks",
                                                       "may_castle",
                                                       "en_passant"};

inline constexpr std::string_view kGameFeatures[] = {
    "in_check",    "own_material", "their_material", "lead",
    "own_pieces",  "their_pieces", "legal_moves",    "move_number",
    "quiet_plies", "times_seen",   "has_history",    "last_was_capture",
    "last_took",   "can_win",      "can_lose",       "faces_contact_check"};

// The first four are unscaled, and identify the move. The rest, its "facts", say what it does.
inline constexpr std::string_view kMoveFeatures[] = {"legal",
                                                     "from",
                                                     "to",
                                                     "promotion",
                                                     "capture",
                                                     "captured",
                                                     "recapture",
                                                     "takes_last_mover",
                                                     "en_passant",
                                                     "castles",
                                                     "queens",
                                                     "underpromotes",
                                                     "exchange_gain",
                                                     "exchange_loss",
                                                     "loses_exchange",
                                                     "attackers",
                                                     "defenders",
                                                     "attacked_by_less",
                                                     "check",
                                                     "discovered_check",
                                                     "mate",
                                                     "stalemate",
                                                     "few_replies",
                                                     "escape",
                                                     "rescues",
                                                     "exposed",
                                                     "exposed_too",
                                                     "newly_exposed",
                                                     "gain",
                                                     "loss",
                                                     "shortfall",
                                                     "safest",
                                                     "threat",
                                                     "new_threat",
                                                     "fork",
                                                     "discovered_threat",
                                                     "attacks_pawn",
                                                     "attacks_knight",
                                                     "attacks_bishop",
                                                     "attacks_rook",
                                                     "attacks_queen",
                                                     "attacks_last_mover",
                                                     "guards",
                                                     "pins",
                                                     "unpins",
                                                     "reach",
                                                     "mobility",
                                                     "their_mobility",
                                                     "king_pressure",
                                                     "their_king_pressure",
                                                     "safe_checks",
                                                     "their_safe_checks",
                                                     "contact_check",
                                                     "their_contact_check",
                                                     "king_flights",
                                                     "king_distance",
                                                     "nears_king",
                                                     "same_piece",
                                                     "goes_back",
                                                     "repeats",
                                                     "passed_pawn",
                                                     "advance",
                                                     "distance",
                                                     "trade"};
inline constexpr int kMoveNameBytes = 4;

inline constexpr int kSquareWidth = std::size(kSquareFeatures),
                     kGameWidth = std::size(kGameFeatures);
inline constexpr int kMoveWidth = std::size(kMoveFeatures);

// Looks up a feature's index by name at compile time. An unknown name does not compile.
template <const auto& names>
struct Feature {
  consteval Feature(const char* name) : index(int(std::ranges::find(names, name) - names)) {
    if (index == int(std::size(names))) throw "there is no such feature";
  }

  int index;
};

constexpr uint8_t scaled(int value, int one = 1) {
  return uint8_t(std::clamp(value * kOne / one, 0, 255));
}

// A game's position, flipped so that White is to move, and the analysis that its features share.
struct View {
  explicit View(const Game& played);

  Move seen(Move move) const { return is_flipped ? move.mirror() : move; }
  Move last_move(int back = 0) const { return seen(game.last_move(back)); }
  Kind last_capture() const {
    return game.plies() > 0 ? game.position(1).captured_by(game.last_move()) : kNone;
  }

  const Game& game;
  const bool is_flipped;
  const Position position;
  const std::vector<Move> moves;
  const Attacks own, theirs;
  const Threats can_win, can_lose;
  const Pins own_pins, their_pins;
};

// Each of these expects its output to be zeroed.
void write_squares(const View& view, uint8_t* squares);
void write_game(const View& view, uint8_t* features);
void write_move_facts(const View& view, uint8_t* moves);

struct FeatureRows {
  // Without facts, a move has only the four bytes that identify it.
  FeatureRows(bool with_facts, size_t expected_rows)
      : move_width(with_facts ? kMoveWidth : kMoveNameBytes) {
    squares.reserve(expected_rows * kSquares * kSquareWidth);
    moves.reserve(expected_rows * 36 * move_width);
  }

  // Appends the current position. Returns its legal moves, in the order of their rows.
  std::vector<Move> add(const Game& game);
  // Pads each row's moves with zeros, to the longest list or to `fewest`.
  std::vector<uint8_t> padded_moves(size_t fewest) const;

  const int move_width;
  std::vector<uint8_t> squares, games, moves;
  std::vector<size_t> move_counts;
};

}  // namespace rackmill::chess
