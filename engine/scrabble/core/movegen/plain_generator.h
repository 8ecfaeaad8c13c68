// Lists every move by walking the word graph. It shares no table or shortcut with the tuned
// generator, whose oracle it is.
#pragma once

#include "movegen/generator.h"

namespace rackmill {

// Every placement and exchange, best first.
std::vector<Move> plain_moves(const Lexicon& lexicon, const Position& position);

// In seeded games: the positions where the tuned generator's best move, best sixteen or whole list
// is not the plain one's.
int count_disagreements(const LookupTables& tables, int positions, uint64_t seed);

}  // namespace rackmill
