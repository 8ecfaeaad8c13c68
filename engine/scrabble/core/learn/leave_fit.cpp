#include "learn/leave_fit.h"

#include <numeric>

#include "rules/game.h"

namespace rackmill {
namespace {

constexpr size_t kRacksPerBoard = 128;

// Calls visit(rack, the number of ways to draw it).
void for_each_rack(const TileSet& tiles, auto&& visit) {
  for_each_leave(tiles, [&](const Rack& leave) {
    if (leave.size() < kRackSize - 1) return;
    for (Tile last = leave.tiles().back(); last < tiles.kinds(); ++last) {
      Rack rack = leave;
      rack.add(last);
      double ways = 1;
      int copy = 0, previous = -1;
      for (Tile tile : rack) {
        copy = tile == previous ? copy + 1 : 1;
        previous = tile;
        ways *= double(tiles.count(tile) - copy + 1) / copy;
      }
      if (ways > 0) visit(rack, ways);
    }
  });
}

// Plays a game and adds its positions from the third turn on, while the bag has at least seven
// tiles. In those positions both players have kept a leave, and the usual leave values apply.
void add_boards(const TileSet& tiles, Generator& generator, Random random,
                std::vector<Position>& boards) {
  Game game(tiles, random);
  const Position& position = game.position();
  for (int turn = 0; !position.is_over(); ++turn) {
    game.play(generator.best(position));
    if (turn > 0 && position.may_exchange()) boards.push_back(position);
    if (!position.may_exchange()) break;
  }
  if (boards.empty()) boards.push_back(Game(tiles, random).position());  // a tiny bag gives none
}

}  // namespace

std::pair<std::vector<Rack>, std::vector<float>> list_racks(const TileSet& tiles) {
  std::vector<Rack> racks;
  std::vector<float> chances;
  double all_ways = 1;
  for (int drawn = 0; drawn < kRackSize; ++drawn)
    all_ways *= (tiles.total() - drawn) / (drawn + 1.0);
  for_each_rack(tiles, [&](const Rack& rack, double ways) {
    racks.push_back(rack);
    chances.push_back(float(ways / all_ways));
  });
  return {std::move(racks), std::move(chances)};
}

std::vector<float> try_racks(const LookupTables& tables, std::span<const Rack> racks,
                             Random random) {
  Generator generator(tables);
  std::vector<Position> boards;
  std::vector<float> equities(racks.size());
  const size_t groups = std::max<size_t>(racks.size() / kRacksPerBoard, 1);
  for (size_t group = 0; group < groups && !racks.empty(); ++group) {
    if (boards.empty()) add_boards(tables.tiles(), generator, random.fork(group), boards);
    Position position = boards.back();
    boards.pop_back();
    const size_t first = racks.size() * group / groups, end = racks.size() * (group + 1) / groups;
    for (size_t index = first; index < end; ++index) {
      position.racks[position.mover] = racks[index];
      equities[index] = float(generator.best(position).equity) / kPoint;
    }
    const std::span tried(&equities[first], end - first);
    const double mean = std::accumulate(tried.begin(), tried.end(), 0.0) / double(tried.size());
    for (float& equity : tried) equity -= float(mean);
  }
  return equities;
}

std::vector<float> leave_values(const TileSet& tiles, std::span<const float> rack_worths) {
  const SubsetNumbering numbering(tiles);
  std::vector<double> worths(numbering.size());
  // Adds a set's worth to each set that is one tile smaller, weighted by that draw's chance.
  const auto hand_down = [&](const Rack& drawn, double worth) {
    int previous = -1;
    for (Tile tile : drawn) {
      if (std::exchange(previous, tile) == tile) continue;
      Rack before = drawn;
      before.remove(tile);
      const auto copies = tiles.count(tile) - std::ranges::count(before, tile);
      worths[numbering.number(before)] += worth * double(copies) / (tiles.total() - before.size());
    }
  };
  size_t index = 0;
  for_each_rack(tiles, [&](const Rack& rack, double) {
    if (index == rack_worths.size()) throw std::length_error("expected a worth for each rack");
    hand_down(rack, rack_worths[index++]);
  });
  for (int size = kRackSize - 1; size > 0; --size) {
    for_each_leave(tiles, [&](const Rack& leave) {
      if (leave.size() == size) hand_down(leave, worths[numbering.number(leave)]);
    });
  }
  std::vector<float> values;
  for_each_leave(tiles, [&](const Rack& leave) {
    values.push_back(float(worths[numbering.number(leave)] - worths[0]));
  });
  return values;
}

}  // namespace rackmill
