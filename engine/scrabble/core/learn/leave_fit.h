// Learns leave values. A leave's value is the equity of the best move with the refilled rack,
// averaged over the draws and over boards from self-play.
#pragma once

#include "movegen/generator.h"
#include "random.h"

namespace rackmill {

// Returns every full rack that the tiles allow, and the chance of drawing each.
std::pair<std::vector<Rack>, std::vector<float>> list_racks(const TileSet& tiles);

// Returns each rack's best equity on some board, minus the mean of the racks tried on that board.
// Neighbouring racks share a board, so the racks must come in a random order.
std::vector<float> try_racks(const LookupTables& tables, std::span<const Rack> racks,
                             Random random);

// Converts the racks' values, in list_racks' order, to leave values, in for_each_leave's order.
std::vector<float> leave_values(const TileSet& tiles, std::span<const float> rack_worths);

}  // namespace rackmill
