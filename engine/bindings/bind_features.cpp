// The net's inputs for turns of stored games, and for the candidates of one position.
#include <memory>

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

// Hands the memory of a batch's planes, once Python drops them, to a later batch. Fresh memory
// costs a page fault for every second row. The GIL guards it.
class PlanePool {
 public:
  std::vector<uint8_t> take() {
    std::vector<uint8_t> planes;
    if (!spare_->empty()) {
      planes.swap(spare_->back());
      spare_->pop_back();
    }
    planes.clear();
    return planes;
  }

  nb::object lend(std::vector<uint8_t> planes) {
    auto* loan = new Loan{std::move(planes), spare_};
    const nb::capsule owner(loan, [](void* pointer) noexcept {
      const std::unique_ptr<Loan> ended(static_cast<Loan*>(pointer));
      if (ended->spare->size() < kMostSpare) ended->spare->push_back(std::move(ended->planes));
    });
    return nb::ndarray<nb::numpy, uint8_t>(loan->planes.data(), {loan->planes.size()}, owner)
        .cast();
  }

 private:
  static constexpr size_t kMostSpare = 8;
  using Spare = std::shared_ptr<std::vector<std::vector<uint8_t>>>;
  struct Loan {
    std::vector<uint8_t> planes;
    Spare spare;
  };

  Spare spare_ = std::make_shared<Spare::element_type>();
};

nb::tuple stored_features(const Tables& tables, const std::vector<Tile>& power_tiles,
                          const std::vector<std::pair<const Shard*, Picks>>& parts,
                          PlanePool& pool) {
  FeatureRows rows{pool.take(), {}};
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
  return nb::make_tuple(pool.lend(std::move(rows.planes)), to_numpy(std::move(rows.scalars)));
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
  nb::class_<PlanePool>(module, "PlanePool").def(nb::init<>());
  module.def("stored_features", stored_features);
  module.def("candidate_features", candidate_features);
  module.def("stored_turn", stored_turn);
  module.def("net_choice", net_choice);
}

}  // namespace rackmill
