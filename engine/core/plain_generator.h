// Lists every move by walking the word graph. It shares no table or shortcut with the tuned
// generator, whose oracle it is.
#pragma once

#include "position.h"

namespace rackmill {

// Every placement and exchange, best first.
std::vector<Move> plain_moves(const Lexicon& lexicon, const Position& position);

}  // namespace rackmill
