// The win table, and the luck of stored games.
#include <memory>

#include "bindings/stored_games.h"
#include "search/luck.h"

namespace rackmill {
namespace {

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

void bind_luck(nb::module_& module) {
  nb::class_<WinTable>(module, "WinTable")
      .def("__init__", [](WinTable* self, const InputArray<float>& chances) {
        new (self) WinTable(as_span(chances));
      });
  module.def("luck_of_turns", luck_of_turns);
}

}  // namespace rackmill
