#include "learn/examples.h"

namespace rackmill {
namespace {

constexpr size_t kRowSquares = sizeof(Targets::squares);

// Maps [transposed][square] to the square's index in the row. Padding maps to itself.
constexpr auto kTurnedSquares = [] {
  std::array<std::array<uint8_t, 256>, 2> turned{};
  for (int square = 0; square < 256; ++square) {
    const int row = square / kBoardSize, column = square % kBoardSize;
    turned[0][square] = uint8_t(square);
    turned[1][square] = uint8_t(row < kBoardSize ? column * kBoardSize + row : square);
  }
  return turned;
}();

}  // namespace

std::vector<Example> make_examples(const TileSet& tiles, const StoredGames& games,
                                   View<int64_t> game_ids, View<int64_t> picked_games,
                                   View<int64_t> picked_turns) {
  if (game_ids.size() != games.games() || picked_games.size() != picked_turns.size()) {
    throw std::length_error("expected an id for each game, and a turn for each pick");
  }
  std::vector<Example> examples;
  examples.reserve(picked_games.size());
  for (size_t pick = 0; pick < picked_games.size(); ++pick) {
    const size_t game = picked_games[pick], turn = picked_turns[pick];
    const Targets targets = targets_of(tiles, games, game, turn);
    Replay replay(tiles, games, game);
    const History history = replay.play_to(int(turn));
    examples.push_back(
        {replay.position(), history, replay.next_move(), targets, game_ids[game], int16_t(turn)});
    examples.back().position.racks[turn % 2] = replay.rack_at(int(turn));
  }
  return examples;
}

LabelRows::LabelRows(size_t rows)
    : game_id(rows),
      wdl(rows),
      turn(rows),
      transposed(rows),
      squares(rows * kRowSquares, kPadding),
      weight(rows),
      spread(rows),
      opp_bingo(rows),
      opp_score(rows) {}

void LabelRows::set(size_t row, const Targets& targets, bool is_transposed) {
  transposed[row] = is_transposed;
  weight[row] = 1;
  wdl[row] = targets.wdl + 1;
  spread[row] = targets.spread;
  opp_bingo[row] = targets.opp_bingo;
  opp_score[row] = targets.opp_score;
  uint8_t* next = &squares[row * kRowSquares];
  for (const Squares& each : targets.squares) {
    for (uint8_t square : each) *next++ = kTurnedSquares[is_transposed][square];
  }
}

LabelRows build_rows(FeatureBuilder& builder, View<RowChoice> choices, FeatureRows& features) {
  LabelRows labels(choices.size());
  builder.reserve(features, choices.size());
  for (size_t row = 0; row < choices.size(); ++row) {
    // Prefetch the next example. Rows are shuffled, so the CPU cannot predict its address.
    const Example* next = choices[std::min(row + 1, choices.size() - 1)].example;
    for (size_t line = 0; line <= sizeof(Example) / kCacheLine; ++line) prefetch(next, line);
    const auto [example, transposed] = choices[row];
    if (!example) {
      builder.add_zero_row(features);
      continue;
    }
    builder.add_row(example->position, example->history, example->move, transposed, features);
    labels.set(row, example->targets, transposed);
    labels.game_id[row] = example->game_id;
    labels.turn[row] = example->turn;
  }
  return labels;
}

}  // namespace rackmill
