// The native net, its inputs and its training rows.
#include "bindings/positions.h"
#include "bindings/stored_games.h"
#include "learn/summary_rows.h"
#include "net/native_net.h"
#include "records/cgp.h"

namespace rackmill {
namespace {

void make_native_net(NativeNet* self,
                     const std::vector<std::pair<InputArray<float>, InputArray<float>>>& arrays) {
  std::vector<DenseLayer> layers;
  for (const auto& [weights, biases] : arrays)
    layers.emplace_back(as_span(weights), as_span(biases));
  new (self) NativeNet(std::move(layers));
}

// Returns two numbers for each summary: the chance to win, and the spread still to be gained.
auto forecasts(const NativeNet& net, const InputArray<float>& summaries, bool plainly) {
  if (summaries.size() % net.inputs() != 0) throw std::length_error("expected whole summaries");
  std::vector<float> outputs;
  for (size_t first = 0; first < summaries.size(); first += net.inputs()) {
    const float* summary = summaries.data() + first;
    const Forecast forecast = plainly ? net.forecast_plainly(summary) : net.forecast(summary);
    outputs.insert(outputs.end(), {float(forecast.win_chance), forecast.later_spread});
  }
  return to_numpy(std::move(outputs));
}

auto summarize_moves(Summarizer& summarizer, const PositionFields& position,
                     const HistoryFields& history, const std::vector<MoveFields>& moves) {
  const TileSet& tiles = summarizer.tiles();
  summarizer.start(from_fields(tiles, position), from_fields(tiles, history).last_move);
  std::vector<float> summaries;
  for (const MoveFields& move : moves) summarizer.append(from_fields(tiles, move), summaries);
  return to_numpy(std::move(summaries));
}

// A label's CGP, the last move's text and score, and its candidates' texts and scores.
using LabelFields =
    std::tuple<std::string, std::string, int, std::vector<std::string>, std::vector<int>>;

// Returns the summaries of every candidate of some sim labels.
auto summarize_labels(Summarizer& summarizer, const std::vector<LabelFields>& labels) {
  const auto scored = [&](std::string_view text, int score) {
    Move move = read_move(summarizer.tiles(), text);
    move.score = static_cast<int16_t>(score);
    return move;
  };
  return to_numpy(without_gil([&] {
    std::vector<float> summaries;
    for (const auto& [cgp, last, last_score, moves, scores] : labels) {
      summarizer.start(read_cgp(summarizer.tiles(), cgp),
                       last.empty() ? std::nullopt : std::optional(scored(last, last_score)));
      for (size_t index = 0; index < moves.size(); ++index) {
        summarizer.append(scored(moves[index], scores.at(index)), summaries);
      }
    }
    return summaries;
  }));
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
  move_into(arrays, "counts", rows.turn_counts);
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
  module.attr("NET_VERSION") = kNetVersion;
  module.attr("NET_COMPONENTS") = kComponents;
  module.attr("LEAD_INPUT") = kLeadInput;
  module.attr("LEAVE_INPUT") = kLeaveInput;
  module.attr("PER_POINT_INPUT") = kPerPointInput;
  module.attr("INPUT_SCALE") = kInputScale;
  module.attr("WORTH_OF_TURN") = kWorthOfTurn;
  module.def("summary_size", summary_size);
  nb::class_<NativeNet>(module, "NativeNet")
      .def("__init__", make_native_net)
      .def("inputs", &NativeNet::inputs)
      .def("forecasts", forecasts);
  nb::class_<Summarizer>(module, "Summarizer")
      .def(nb::init<const LookupTables&>(), nb::keep_alive<1, 2>())
      .def("of_moves", summarize_moves)
      .def("of_labels", summarize_labels);
  nb::class_<SummaryRows>(module, "SummaryRows")
      .def(nb::init<>())
      .def("add_games", add_games)
      .def("take", take_rows);
}

}  // namespace rackmill
