// Builds training rows in two steps. A shard's drawn turns become Examples together, while its
// columns are in the CPU's cache. Features are four times the size, so they are built per batch.
#pragma once

#include "learn/feature_builder.h"
#include "learn/labels.h"

namespace rackmill {

struct Example {
  Position position;  // only the mover's rack is filled in
  History history;
  Move move;
  Targets targets;
  int64_t game_id;
  int16_t turn;
};

std::vector<Example> make_examples(const TileSet& tiles, const StoredGames& games,
                                   View<int64_t> game_ids, View<int64_t> picked_games,
                                   View<int64_t> picked_turns);

struct RowChoice {
  const Example* example;  // null for a row that only pads its batch
  bool transposed;
};

// The fields of the trainer's Batch other than features. Padding rows have zeros and no squares.
struct LabelRows {
  explicit LabelRows(size_t rows);
  void set(size_t row, const Targets& targets, bool is_transposed);

  std::vector<int64_t> game_id, wdl;
  std::vector<int16_t> turn;
  std::vector<uint8_t> transposed, squares;
  std::vector<float> weight, spread, opp_bingo, opp_score;
};

LabelRows build_rows(FeatureBuilder& builder, View<RowChoice> choices, FeatureRows& features);

}  // namespace rackmill
