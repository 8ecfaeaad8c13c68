// Explains a move by the two turns that follow it, as HastyBot would play them.
#pragma once

#include "search/dealer.h"

namespace rackmill {

// Means over the deals. A turn that does not take place counts as a pass.
struct TurnOutlook {
  double score = 0;
  double bingo = 0;
  // By square. Each play's score is shared equally among the tiles that it places.
  std::array<double, kBoardSize * kBoardSize> points{};
};

// Returns the opponent's reply and then the mover's next turn.
inline std::array<TurnOutlook, 2> next_turns(Generator& generator, std::span<const Game> deals,
                                             const Move& move) {
  std::array<TurnOutlook, 2> turns;
  const double share = 1 / double(deals.size());
  for (Game game : deals) {
    game.play(move);
    for (TurnOutlook& turn : turns) {
      if (game.position().is_over()) break;
      const Move next = generator.best(game.position());
      turn.score += share * next.score;
      turn.bingo += share * (next.kind == MoveKind::kPlace && next.count == kRackSize);
      for (int square : Bits(next.squares)) {
        turn.points[board_index(next.lane, square)] += share * next.score / next.count;
      }
      game.play(next);
    }
  }
  return turns;
}

}  // namespace rackmill
