// The native net, its inputs and its training rows.
#include "bindings/positions.h"
#include "bindings/stored_games.h"
#include "learn/summary_rows.h"
#include "net/native_net.h"

namespace rackmill {
namespace {

void make_native_net(NativeNet* self,
                     const std::vector<std::pair<InputArray<float>, InputArray<float>>>& arrays) {
  std::vector<DenseLayer> layers;
  for (const auto& [weights, biases] : arrays)
    layers.emplace_back(as_span(weights), as_span(biases));
  new (self) NativeNet(std::move(layers));
}

// Returns two numbers for each summary: the log-odds of a win, and the spread still to be gained.
auto forecasts(const NativeNet& net, const InputArray<float>& summaries, bool plainly) {
  if (summaries.size() % net.inputs() != 0) throw std::length_error("expected whole summaries");
  std::vector<float> outputs;
  for (size_t first = 0; first < summaries.size(); first += net.inputs()) {
    const float* summary = summaries.data() + first;
    const Forecast forecast = plainly ? net.forecast_plainly(summary) : net.forecast(summary);
    outputs.insert(outputs.end(), {forecast.win_logit, forecast.later_spread});
  }
  return to_numpy(std::move(outputs));
}

auto summarize_moves(Summarizer& summarizer, const PositionFields& position,
                     const HistoryFields& history, const std::vector<MoveFields>& moves) {
  const TileSet& tiles = summarizer.tiles();
  summarizer.start(from_fields(tiles, position), from_fields(tiles, history).last_move);
  std::vector<float> summaries(moves.size() * summarizer.size());
  for (size_t row = 0; row < moves.size(); ++row) {
    summarizer.summarize(from_fields(tiles, moves[row]), &summaries[row * summarizer.size()]);
  }
  return to_numpy(std::move(summaries));
}

// Appends the games' rows. With no shard, it appends games without turns, to pad a batch.
void add_games(SummaryRows& rows, Summarizer& summarizer, std::optional<const Shard*> shard,
               const InputArray<int64_t>& games) {
  if (!shard) {
    rows.turn_counts.resize(rows.turn_counts.size() + games.size());
    return;
  }
  without_gil([&] {
    for (size_t game : as_span(games)) rows.add_game(summarizer, (*shard)->games, game);
  });
}

nb::dict take_rows(SummaryRows& rows) {
  nb::dict arrays;
  move_into(arrays, "turn_counts", rows.turn_counts);
  move_into(arrays, "summaries", rows.summaries);
  move_into(arrays, "rows_to_next", rows.rows_to_next);
  move_into(arrays, "spread", rows.spread);
  move_into(arrays, "final_spread", rows.final_spread);
  move_into(arrays, "next_scores", rows.next_scores);
  return arrays;
}

}  // namespace

void bind_native_net(nb::module_& module) {
  module.attr("SPREAD_SCALE") = kSpreadScale;
  module.attr("LATER_SPREAD_UNIT") = kLaterSpreadUnit;
  module.attr("MAX_NET_WIDTH") = DenseLayer::kMaxWidth;
  module.attr("MAX_NET_LAYERS") = NativeNet::kMaxLayers;
  module.def("summary_size", summary_size);
  nb::class_<NativeNet>(module, "NativeNet")
      .def("__init__", make_native_net)
      .def("inputs", &NativeNet::inputs)
      .def("forecasts", forecasts);
  nb::class_<Summarizer>(module, "Summarizer")
      .def(nb::init<const LookupTables&>(), nb::keep_alive<1, 2>())
      .def("of_moves", summarize_moves);
  nb::class_<SummaryRows>(module, "SummaryRows")
      .def(nb::init<>())
      .def("add_games", add_games)
      .def("take", take_rows);
}

}  // namespace rackmill
