// Endgame searches that do the best they can within a number of nodes.
#pragma once

#include "search/endgame.h"

namespace rackmill {

// Searches ever deeper and wider until `limits.nodes` run out, and returns the last whole search.
EndgameResult deepen(Endgame& endgame, const Position& position, EndgameLimits limits);

// Tries to prove the answer with half of `limits.nodes`. If that is cut short, so is the result,
// which then comes from deepening with the other half.
EndgameResult solve(Endgame& endgame, const Position& position, EndgameLimits limits);

// Returns a move that wins against any defence, if it finds one. If the game looks lost, it tries
// for a move that wins against an opponent who takes the highest equity.
Move endgame_move(Endgame& endgame, const Position& position, int64_t nodes);

}  // namespace rackmill
