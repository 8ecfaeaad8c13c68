// Simulations of single positions, and the luck of stored games.
#include <memory>

#include "bindings/positions.h"
#include "bindings/stored_games.h"
#include "search/luck.h"
#include "search/sim.h"

namespace rackmill {
namespace {

// The move, win and its error, equity and its error, iterations, whether it was dropped, outcomes.
using SimmedFields =
    std::tuple<MoveFields, double, double, double, double, int, bool, std::vector<int>>;

std::vector<SimmedFields> simulate(Simulator& simulator, const TileSet& tiles,
                                   const PositionFields& fields, const SimSettings& settings,
                                   uint64_t seed, const std::vector<MoveFields>& listed_moves) {
  const Position position = from_fields(tiles, fields);
  std::vector<Move> candidates;
  for (const MoveFields& move : listed_moves) candidates.push_back(from_fields(tiles, move));
  std::vector<SimmedFields> described;
  for (const auto& [move, win, equity, iterations, dropped, outcomes] :
       without_gil([&] { return simulator.run(position, settings, Random(seed), candidates); })) {
    described.emplace_back(to_fields(tiles, move), win.mean, win.error, equity.mean, equity.error,
                           iterations, dropped, outcomes);
  }
  return described;
}

// Returns the luck of each turn of the games, end to end.
auto luck_of_turns(const LookupTables& tables, const WinTable& wins,
                   std::optional<const NativeNet*> net, int racks, const Shard& shard,
                   const InputArray<uint64_t>& seeds) {
  if (seeds.size() != shard.games.games()) throw std::length_error("expected a seed for each game");
  return to_numpy(without_gil([&] {
    const auto meter = std::make_unique<LuckMeter>(tables, wins, net.value_or(nullptr), racks);
    std::vector<float> luck;
    for (size_t game = 0; game < seeds.size(); ++game) {
      const auto found = meter->of_game(shard.games, game, Random(seeds.data()[game]));
      luck.insert(luck.end(), found.begin(), found.end());
    }
    return luck;
  }));
}

}  // namespace

void bind_sim(nb::module_& module) {
  nb::class_<WinTable>(module, "WinTable")
      .def("__init__", [](WinTable* self, const InputArray<float>& chances) {
        new (self) WinTable(as_span(chances));
      });
  module.def("luck_of_turns", luck_of_turns);
  nb::class_<RolloutRules>(module, "RolloutRules")
      .def(nb::init<int>())
      .def(nb::init<int, const NativeNet*, int>(), nb::keep_alive<1, 3>());
  nb::class_<SimSettings>(module, "SimSettings")
      .def(nb::init<RolloutRules, int, int, bool, int, bool>(), nb::keep_alive<1, 2>());

  nb::class_<Simulator>(module, "Simulator")
      .def(
          "__init__",
          [](Simulator* self, const LookupTables& tables, const WinTable& wins, int threads) {
            new (self) Simulator(tables, wins, threads, check_signals);
          },
          nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("run", simulate)
      .def("plies_played", &Simulator::plies_played);
}

}  // namespace rackmill
