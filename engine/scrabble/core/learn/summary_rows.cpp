#include "learn/summary_rows.h"

#include "learn/labels.h"

namespace rackmill {

void SummaryRows::add_game(Summarizer& summarizer, const StoredGames& games, size_t game) {
  if (game >= games.games()) throw std::out_of_range("no such game");
  Replay replay(summarizer.tiles(), games, game);
  std::vector<int64_t> turns;
  list_eligible(summarizer.tiles(), games, game, turns);
  turn_counts.push_back(std::ssize(turns));
  const int first = games.turn_offsets[game], end = games.turn_offsets[game + 1];
  const float first_lead = float(games.first_score[game]) - float(games.second_score[game]);

  std::optional<Move> last_move;
  for (auto turn = turns.begin(); turn != turns.end(); ++turn) {
    while (replay.turn() < *turn) replay.play(last_move.emplace(replay.next_move()));
    Position position = replay.position();
    position.racks[position.mover] = replay.rack_at(replay.turn());
    const Move move = replay.next_move();
    summarizer.start(position, last_move);
    summarizer.append(move, summaries);

    const auto next = std::find(turn, turns.end(), *turn + 2);
    rows_to_next.push_back(next == turns.end() ? 0 : next - turn);
    spread.push_back(float(position.spread() + move.score));
    final_spread.push_back(position.mover == 0 ? first_lead : -first_lead);
    for (int64_t row : {first + *turn + 1, first + *turn + 2}) {
      next_scores.push_back(row < end ? games.score[row] : 0);
    }
  }
}

}  // namespace rackmill
