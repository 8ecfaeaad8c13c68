// The net's inputs for turns of stored games, and for the candidates of one position.
#include "players.h"
#include "positions.h"
#include "stored_games.h"

namespace rackmill {
namespace {

// Each row of the array is a game, a turn, and 1 to transpose it.
using Picks = nb::ndarray<const int32_t, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;

// Plays the turns before `turn`.
History replay_to(Replay& replay, int turn) {
  History history;
  while (replay.turn() < turn && !replay.finished()) {
    const Move move = replay.next_move();
    history.note(replay.position().mover, move);
    replay.play(move);
  }
  if (replay.finished()) throw std::out_of_range("no such turn");
  return history;
}

Replay start_replay(const Tables& tables, const Shard& shard, size_t game) {
  if (game >= shard.games.games()) throw std::out_of_range("no such game");
  return Replay(tables.tiles(), shard.games, game);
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
        Replay replay = start_replay(tables, *shard, picks(row, 0));
        const History history = replay_to(replay, picks(row, 1));
        builder.add_row(replay.deal(), history, replay.next_move(), picks(row, 2), rows);
      }
    }
  });
  return to_arrays(std::move(rows));
}

// A position's best moves by static equity, as a net player sees them.
class Candidates {
 public:
  Candidates(const Tables& tables, const std::vector<Tile>& power_tiles, size_t top,
             const Position& position, const History& history) {
    Generator generator(tables);
    FeatureBuilder builder(tables, power_tiles);
    for (const Move& move : generator.top(position, top)) {
      moves_.push_back(move);
      builder.add_row(position, history, move, false, rows_);
    }
  }

  nb::tuple features() const { return to_arrays(rows_); }

  size_t choose(const InputArray<float>& values, const InputArray<float>& spreads) const {
    if (moves_.empty() || values.size() != moves_.size() || spreads.size() != moves_.size()) {
      throw std::length_error("expected one answer for each move");
    }
    return choose_by_net(moves_, values.data(), spreads.data());
  }

 private:
  std::vector<Move> moves_;
  FeatureRows rows_;
};

Candidates of_position(const Tables& tables, const std::vector<Tile>& power_tiles, size_t top,
                       const PositionFields& fields) {
  return {tables, power_tiles, top, from_fields(tables.tiles(), fields), History()};
}

Candidates of_stored_turn(const Tables& tables, const std::vector<Tile>& power_tiles, size_t top,
                          const Shard& shard, size_t game, int turn) {
  Replay replay = start_replay(tables, shard, game);
  const History history = replay_to(replay, turn);
  return {tables, power_tiles, top, replay.deal(), history};
}

}  // namespace

void bind_features(nb::module_& module) {
  module.def("stored_features", stored_features);
  nb::class_<Candidates>(module, "Candidates")
      .def_static("of_position", of_position)
      .def_static("of_stored_turn", of_stored_turn)
      .def("features", &Candidates::features)
      .def("choose", &Candidates::choose);
}

}  // namespace rackmill
