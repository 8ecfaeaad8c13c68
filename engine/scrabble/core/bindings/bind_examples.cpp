// Drawing turns from a shard's games, and building their targets and training rows.
#include "bindings/stored_games.h"
#include "learn/examples.h"

namespace rackmill {
namespace {

auto to_arrays(Picks picks) {
  return std::pair(to_numpy(std::move(picks.game)), to_numpy(std::move(picks.turn)));
}

auto eligible(const TileSet& tiles, const Shard& shard) {
  return to_arrays(without_gil([&] { return eligible_turns(tiles, shard.games); }));
}

auto drawn(const TileSet& tiles, const Shard& shard, const InputArray<int64_t>& game_ids,
           uint64_t seed, uint64_t draw) {
  return to_arrays(
      without_gil([&] { return draw_turns(tiles, shard.games, as_span(game_ids), seed, draw); }));
}

nb::dict targets(const TileSet& tiles, const Shard& shard, const InputArray<int64_t>& games,
                 const InputArray<int64_t>& turns) {
  if (games.size() != turns.size()) throw std::length_error("expected a turn for each game");
  std::vector<int8_t> wdl;
  std::vector<uint8_t> opp_bingo, squares;
  std::vector<float> spread, opp_score;
  without_gil([&] {
    for (size_t pick = 0; pick < games.size(); ++pick) {
      const Targets found = targets_of(tiles, shard.games, games(pick), turns(pick));
      wdl.push_back(found.wdl);
      opp_bingo.push_back(found.opp_bingo);
      spread.push_back(found.spread);
      opp_score.push_back(found.opp_score);
      for (const Squares& each : found.squares)
        squares.insert(squares.end(), each.begin(), each.end());
    }
  });
  nb::dict arrays;
  move_into(arrays, "wdl", wdl);
  move_into(arrays, "opp_bingo", opp_bingo);
  move_into(arrays, "spread", spread);
  move_into(arrays, "opp_score", opp_score);
  move_into(arrays, "squares", squares);
  return arrays;
}

struct Examples {
  Examples(const TileSet& tiles, const Shard& shard, const InputArray<int64_t>& game_ids,
           const InputArray<int64_t>& games, const InputArray<int64_t>& turns)
      : items(without_gil([&] {
          return make_examples(tiles, shard.games, as_span(game_ids), as_span(games),
                               as_span(turns));
        })) {}

  std::vector<Example> items;
};

// Each row holds an example's index (-1 for padding) and a flag that is 1 to transpose it.
using Choices = nb::ndarray<const int32_t, nb::shape<-1, 2>, nb::c_contig, nb::device::cpu>;

nb::dict example_rows(
    const LookupTables& tables, const std::vector<Tile>& power_tiles,
    const std::vector<std::pair<std::optional<const Examples*>, Choices>>& parts) {
  FeatureRows features;
  LabelRows labels = without_gil([&] {
    std::vector<RowChoice> choices;
    for (const auto& [examples, chosen] : parts) {
      for (size_t row = 0; row < chosen.shape(0); ++row) {
        const bool pads = !examples || chosen(row, 0) < 0;
        choices.push_back(
            {pads ? nullptr : &(*examples)->items.at(chosen(row, 0)), chosen(row, 1) != 0});
      }
    }
    FeatureBuilder builder(tables, power_tiles);
    return build_rows(builder, choices, features);
  });
  nb::dict arrays;
  move_into(arrays, "planes", features.planes);
  move_into(arrays, "scalars", features.scalars);
  move_into(arrays, "game_id", labels.game_id);
  move_into(arrays, "turn", labels.turn);
  move_into(arrays, "transposed", labels.transposed);
  move_into(arrays, "weight", labels.weight);
  move_into(arrays, "wdl", labels.wdl);
  move_into(arrays, "spread", labels.spread);
  move_into(arrays, "opp_bingo", labels.opp_bingo);
  move_into(arrays, "opp_score", labels.opp_score);
  move_into(arrays, "squares", labels.squares);
  return arrays;
}

}  // namespace

void bind_examples(nb::module_& module) {
  using Indices = const InputArray<int64_t>&;
  module.attr("MAX_OPP_SCORE") = kMaxOppScore;
  module.def("eligible_turns", eligible);
  module.def("draw_turns", drawn);
  module.def("turn_targets", targets);
  nb::class_<Examples>(module, "Examples")
      .def(nb::init<const TileSet&, const Shard&, Indices, Indices, Indices>());
  module.def("example_rows", example_rows);
}

}  // namespace rackmill
