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

Replay start_replay(const TileSet& tiles, const Shard& shard, size_t game) {
  if (game >= shard.games.games()) throw std::out_of_range("no such game");
  return Replay(tiles, shard.games, game);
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
        Replay replay = start_replay(tables.tiles(), *shard, picks(row, 0));
        const History history = replay_to(replay, picks(row, 1));
        builder.add_row(replay.deal(), history, replay.next_move(), picks(row, 2), rows);
      }
    }
  });
  return to_arrays(std::move(rows));
}

nb::tuple candidate_features(
    const Tables& tables, const std::vector<Tile>& power_tiles,
    const std::vector<std::tuple<PositionFields, HistoryFields, std::vector<MoveFields>>>& groups) {
  FeatureBuilder builder(tables, power_tiles);
  FeatureRows rows;
  for (const auto& [position, history, listed] : groups) {
    std::vector<Move> moves;
    for (const MoveFields& fields : listed) moves.push_back(from_fields(tables.tiles(), fields));
    builder.add_candidates(from_fields(tables.tiles(), position),
                           from_fields(tables.tiles(), history), moves, rows);
  }
  return to_arrays(std::move(rows));
}

// The position before a turn, what came before it, and the tiles that the opponent last kept.
std::tuple<PositionFields, HistoryFields, nb::bytes> stored_turn(const TileSet& tiles,
                                                                 const Shard& shard, size_t game,
                                                                 int turn) {
  Replay replay = start_replay(tiles, shard, game), earlier = replay;
  const History history = replay_to(replay, turn);
  HistoryFields fields{{}, history.turns_since_bingo[1 - turn % 2]};
  Rack kept;
  if (history.last_move) {
    fields.first = to_fields(tiles, *history.last_move);
    replay_to(earlier, turn - 1);
    kept = leave_after(earlier.deal().rack(), *history.last_move);
  }
  return {to_fields(replay.deal()), fields, nb::bytes(kept.begin(), kept.size())};
}

size_t net_choice(const std::vector<int16_t>& scores, const InputArray<float>& values,
                  const InputArray<float>& spreads) {
  if (scores.empty() || values.size() != scores.size() || spreads.size() != scores.size()) {
    throw std::length_error("expected one answer for each move");
  }
  std::vector<Move> moves;
  for (int16_t score : scores) moves.push_back({.score = score});
  return choose_by_net(moves, values.data(), spreads.data());
}

}  // namespace

void bind_features(nb::module_& module) {
  module.def("stored_features", stored_features);
  module.def("candidate_features", candidate_features);
  module.def("stored_turn", stored_turn);
  module.def("net_choice", net_choice);
}

}  // namespace rackmill
