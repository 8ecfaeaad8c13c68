// The net's inputs for the candidates of one position, and its choice among them.
#include "bindings/positions.h"
#include "bindings/stored_games.h"
#include "play/players.h"

namespace rackmill {
namespace {

auto candidate_features(
    const LookupTables& tables, const std::vector<Tile>& power_tiles,
    const std::vector<std::tuple<PositionFields, HistoryFields, std::vector<MoveFields>>>& groups) {
  FeatureBuilder builder(tables, power_tiles);
  FeatureRows rows;
  for (const auto& [position, history, listed] : groups) {
    const std::vector<Move> moves = from_fields(tables.tiles(), listed);
    builder.add_candidates(from_fields(tables.tiles(), position),
                           from_fields(tables.tiles(), history), moves, rows);
  }
  return to_arrays(std::move(rows));
}

// Returns the position before a turn, its history, and the tiles that the opponent last kept.
std::tuple<PositionFields, HistoryFields, nb::bytes> stored_turn(const TileSet& tiles,
                                                                 const Shard& shard, size_t game,
                                                                 int turn) {
  if (game >= shard.games.games()) throw std::out_of_range("no such game");
  Replay replay(tiles, shard.games, game), earlier = replay;
  const History history = replay.play_to(turn);
  Rack kept;
  if (history.last_move) {
    earlier.play_to(turn - 1);
    if (!history.last_move->hides_tiles())
      kept = leave_after(earlier.deal().rack(), *history.last_move);
  }
  return {to_fields(replay.deal()), to_fields(tiles, history, turn % 2),
          nb::bytes(kept.begin(), kept.size())};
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
  module.def("candidate_features", candidate_features);
  module.def("stored_turn", stored_turn);
  module.def("net_choice", net_choice);
}

}  // namespace rackmill
