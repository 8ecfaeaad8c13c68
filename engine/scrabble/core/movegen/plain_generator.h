// Lists every move by walking the word graph. It shares no table or shortcut with the tuned
// generator, so it can be used to check that one.
#pragma once

#include "movegen/generator.h"

namespace rackmill {

// Returns every placement and exchange, best first.
std::vector<Move> plain_moves(const Lexicon& lexicon, const Position& position);

// Plays seeded games and counts the positions where the two generators differ on the best move, the
// best sixteen or the whole list.
int count_disagreements(const LookupTables& tables, int positions, uint64_t seed);

}  // namespace rackmill
