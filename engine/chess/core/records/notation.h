// Moves as text: UCI, such as e7e8q, and SAN, such as e8=Q+.
#pragma once

#include <optional>
#include <string_view>

#include "rules/position.h"

namespace rackmill::chess {

inline constexpr const char* kIllegalMove = "a move that is not legal";
inline constexpr const char* kUnreadable = "text that cannot be read";

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

bool names_a_square(std::string_view text);
// Whether the text is empty or only an annotation, such as +, !?, +/=, e.p. or N (a novelty).
bool is_annotation(std::string_view text);

int read_square(std::string_view text);  // or kNoSquare
std::string square_name(int square);
std::string uci_of(Move move);
std::string san_of(const Position& position, Move legal);

// Returns nothing unless the text is a legal move in UCI. Castling may be e1g1 or e1h1.
std::optional<Move> read_uci(const Position& position, std::string_view text);
// Reads SAN as people write it, long algebraic notation, or UCI. Throws RecordError.
Move read_move(const Position& position, std::string_view text);

}  // namespace rackmill::chess
