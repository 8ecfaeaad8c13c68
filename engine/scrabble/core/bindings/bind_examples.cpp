// Drawing turns from a shard's games, and building their targets and training rows.
#include "bindings/stored_games.h"
#include "learn/examples.h"
#include "net/summary.h"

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

nb::dict to_columns(LabelRows labels) {
  nb::dict arrays;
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

nb::dict targets(const TileSet& tiles, const Shard& shard, const InputArray<int64_t>& games,
                 const InputArray<int64_t>& turns) {
  if (games.size() != turns.size()) throw std::length_error("expected a turn for each game");
  LabelRows labels(games.size());
  without_gil([&] {
    for (size_t pick = 0; pick < games.size(); ++pick) {
      labels.set(pick, targets_of(tiles, shard.games, games(pick), turns(pick)), false);
    }
  });
  return to_columns(std::move(labels));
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

using Parts = std::vector<std::pair<std::optional<const Examples*>, Choices>>;

std::vector<RowChoice> row_choices(const Parts& parts) {
  std::vector<RowChoice> choices;
  for (const auto& [examples, chosen] : parts) {
    for (size_t row = 0; row < chosen.shape(0); ++row) {
      const bool pads = !examples || chosen(row, 0) < 0;
      choices.push_back(
          {pads ? nullptr : &(*examples)->items.at(chosen(row, 0)), chosen(row, 1) != 0});
    }
  }
  return choices;
}

// Returns the native net's inputs for the chosen rows, concatenated. Padding rows are zero.
auto example_summaries(Summarizer& summarizer, const Parts& parts) {
  return to_numpy(without_gil([&] {
    std::vector<float> summaries;
    for (const auto& [example, transposed] : row_choices(parts)) {
      summaries.resize(summaries.size() + summarizer.size());
      if (!example) continue;
      summarizer.start(example->position, example->history.last_move);
      summarizer.summarize(example->move, &*(summaries.end() - summarizer.size()));
    }
    return summaries;
  }));
}

nb::dict example_rows(const LookupTables& tables, const std::vector<Tile>& power_tiles,
                      const Parts& parts) {
  FeatureRows features;
  LabelRows labels = without_gil([&] {
    FeatureBuilder builder(tables, power_tiles);
    return build_rows(builder, row_choices(parts), features);
  });
  nb::dict arrays = to_columns(std::move(labels));
  move_into(arrays, "planes", features.planes);
  move_into(arrays, "scalars", features.scalars);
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
  module.def("example_summaries", example_summaries);
}

}  // namespace rackmill
