// FEN, a position on one line.
#pragma once

#include <string_view>

#include "rules/position.h"

namespace rackmill::chess {

inline constexpr std::string_view kStartFen =
    "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

// The two counters may be left out, as in EPD. A right to castle or to capture en passant that the
// board rules out is dropped. Throws InputError for a position in which chess cannot be played.
Position read_fen(std::string_view text);
std::string fen_of(const Position& position);
const Position& start_position();

}  // namespace rackmill::chess
