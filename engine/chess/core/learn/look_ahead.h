// A short alpha-beta search that counts only material and mates.
#pragma once

#include "rules/game.h"

namespace rackmill::chess {

// Returns the mover's lead in pawns after `move`, `plies` more plies and any captures then at hand.
// A mate is worth more than any material, and a draw 0. A repeated position is at best a draw.
int look_ahead(const Game& game, Move move, int plies);

}  // namespace rackmill::chess
