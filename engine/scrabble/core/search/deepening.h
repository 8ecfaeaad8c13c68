// Endgame searches with a node budget.
#pragma once

#include "search/endgame.h"

namespace rackmill {

// Iterative deepening and widening until `limits.nodes` run out. Returns the last complete search.
EndgameResult deepen(Endgame& endgame, const Position& position, EndgameLimits limits);

// Tries an exact search with half of `limits.nodes`. If they run out, it uses the other half for
// iterative deepening, and marks the result as cut short.
EndgameResult solve(Endgame& endgame, const Position& position, EndgameLimits limits);

struct EndgameBudget {
  int64_t solver_nodes;  // for a first try at proving a win
  int64_t nodes;         // for iterative deepening
};

// Returns a move that wins against any defence, or else one that draws, if it finds one. If the
// game looks lost, it looks for a move that wins or draws against an opponent who always plays the
// highest static equity. The value is always that of a good defence.
EndgameResult endgame_move(Endgame& endgame, const Position& position, EndgameBudget budget);

}  // namespace rackmill
