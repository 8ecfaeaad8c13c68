// CGP, a position on one line: "board racks scores zeros", with the mover's rack and score first.
#pragma once

#include "rules/position.h"

namespace rackmill {

std::string cgp_text(const TileSet& tiles, const Position& position);

// The inverse of cgp_text, for stored labels. Users' CGPs go through notation/cgp.py, which checks
// far more and explains what is wrong.
Position read_cgp(const TileSet& tiles, std::string_view text);

}  // namespace rackmill
