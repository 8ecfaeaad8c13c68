// Replaying and auditing batches of games.
#include "bindings/positions.h"
#include "bindings/stored_games.h"

namespace rackmill {
namespace {

auto facts(const TileSet& tiles, const Shard& shard) {
  auto [unseen, spread_after, placed] = without_gil([&] { return turn_facts(tiles, shard.games); });
  return std::tuple(to_numpy(std::move(unseen)), to_numpy(std::move(spread_after)),
                    to_numpy(std::move(placed)));
}

// Returns the row and the error message of each game that fails the audit.
std::vector<std::pair<size_t, nb::bytes>> audit(const Lexicon& lexicon, const Shard& shard,
                                                Leniency leniency) {
  const StoredGames& games = shard.games;
  std::vector<std::pair<size_t, nb::bytes>> faults;
  const nb::gil_scoped_release released;
  for (size_t game = 0; game < games.games(); ++game) {
    try {
      audit_game(lexicon, games, game, leniency);
    } catch (const InputError& fault) {
      const nb::gil_scoped_acquire acquired;
      faults.emplace_back(game, nb::bytes(fault.what()));
    }
  }
  return faults;
}

// Returns the position before each turn, and after the last.
std::vector<PositionFields> positions(const TileSet& tiles, const Shard& shard, size_t game) {
  const StoredGames& games = shard.games;
  if (game >= games.games()) throw nb::index_error();
  Replay replay(tiles, games, game);
  std::vector<PositionFields> result{to_fields(replay.deal())};
  while (!replay.finished()) {
    replay.play(replay.next_move());
    result.push_back(to_fields(replay.deal()));
  }
  return result;
}

// Returns each turn's leave, and how many tiles of its rack were recorded.
auto turn_leaves(const TileSet& tiles, const Shard& shard) {
  std::vector<std::string> leaves;
  std::vector<uint8_t> shown;
  without_gil([&] {
    for (size_t game = 0; game < shard.games.games(); ++game) {
      for (Replay replay(tiles, shard.games, game); !replay.finished();) {
        const Move move = replay.next_move();
        const Rack rack = move.hides_tiles() ? Rack() : replay.rack_at(replay.turn());
        leaves.push_back(move.hides_tiles() ? "" : tiles.spell(leave_after(rack, move)));
        shown.push_back(uint8_t(rack.size()));
        replay.play(move);
      }
    }
  });
  return std::pair(std::move(leaves), to_numpy(std::move(shown)));
}

std::vector<std::pair<int, int>> premiums() {
  std::vector<std::pair<int, int>> multipliers;
  for (int row = 0; row < kBoardSize; ++row) {
    for (Premium premium : kPremiums[row]) multipliers.emplace_back(premium.letter, premium.word);
  }
  return multipliers;
}

}  // namespace

void bind_replay(nb::module_& module) {
  nb::enum_<Leniency>(module, "Leniency")
      .value("NONE", Leniency::kNone)
      .value("UNKNOWN_TILES", Leniency::kUnknownTiles)
      .value("ANALYSIS", Leniency::kAnalysis);
  module.def("premiums", premiums);
  nb::class_<Shard>(module, "Shard").def(nb::init<nb::dict>());
  module.def("turn_facts", facts);
  module.def("turn_leaves", turn_leaves);
  module.def("audit_games", audit);
  module.def("game_positions", positions);
}

}  // namespace rackmill
