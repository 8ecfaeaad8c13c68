// The net's inputs for turns of stored games.
#include "feature_builder.h"
#include "stored_games.h"

namespace rackmill {
namespace {

// Each row of the array is a game, a turn, and 1 to transpose it.
using Picks = nb::ndarray<const int32_t, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;

void add_turn(FeatureBuilder& builder, Replay replay, int turn, bool transposed,
              FeatureRows& rows) {
  History history;
  while (!replay.finished()) {
    const Move move = replay.next_move();
    if (replay.turn() == turn)
      return builder.add_row(replay.deal(), history, move, transposed, rows);
    history.note(replay.position().mover, move);
    replay.play(move);
  }
  throw std::out_of_range("no such turn");
}

nb::tuple stored_features(const Tables& tables, const std::vector<Tile>& power_tiles,
                          const std::vector<std::pair<const Shard*, Picks>>& parts) {
  FeatureRows rows;
  without_gil([&] {
    FeatureBuilder builder(tables, power_tiles);
    size_t count = 0;
    for (const auto& part : parts) count += part.second.shape(0);
    builder.reserve(rows, count);
    for (const auto& [shard, picks] : parts) {
      for (size_t row = 0; row < picks.shape(0); ++row) {
        const size_t game = picks(row, 0);
        if (game >= shard->games.games()) throw std::out_of_range("no such game");
        add_turn(builder, Replay(tables.tiles(), shard->games, game), picks(row, 1), picks(row, 2),
                 rows);
      }
    }
  });
  return nb::make_tuple(to_numpy(std::move(rows.planes)), to_numpy(std::move(rows.scalars)));
}

}  // namespace

void bind_features(nb::module_& module) { module.def("stored_features", stored_features); }

}  // namespace rackmill
