// FEN, a position on one line.
#pragma once

#include <string_view>

#include "rules/position.h"

namespace rackmill::chess {

inline constexpr std::string_view kStartFen =
    "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

// Parses a FEN. The two counters are optional, as in EPD. Castling and en passant rights that the
// board rules out are dropped. Throws InputError if the text or the position is invalid.
Position read_fen(std::string_view text);
std::string fen_of(const Position& position);
const Position& start_position();

}  // namespace rackmill::chess
