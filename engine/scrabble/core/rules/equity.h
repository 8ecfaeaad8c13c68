// HastyBot's static equity: a move's score, plus its leave's value, minus an opening penalty.
#pragma once

#include "rules/position.h"

namespace rackmill {

// What a leave is worth once the bag is empty.
constexpr Equity endgame_leave_value(int tiles_left, int their_score, int opponent_rack_score) {
  return (tiles_left == 0 ? 2 * opponent_rack_score : -2 * their_score - 10) * kPoint;
}

// Penalizes an opening move for each vowel beside a double-letter square, which gives the opponent
// an easy parallel play.
inline Equity opening_penalty(const TileSet& tiles, const Move& move) {
  constexpr SquareSet kColumnsCGIM = 1 << 2 | 1 << 6 | 1 << 8 | 1 << 12;
  constexpr Equity kPerVowel = 700;
  Equity penalty = 0;
  for (int square : Bits(move.squares & kColumnsCGIM)) {
    penalty += tiles.is_vowel(move.tiles[square - move.start]) ? kPerVowel : 0;
  }
  return penalty;
}

inline Equity static_equity(const Lexicon& lexicon, const Position& position, const Move& move) {
  const TileSet& tiles = lexicon.tiles;
  const Rack leave = leave_after(position.rack(), move);
  const Equity kept = position.bag > 0 ? lexicon.leaves.value(leave).value_or(0)
                                       : endgame_leave_value(leave.size(), tiles.score(leave),
                                                             tiles.score(position.opponent_rack()));
  return move.score * kPoint + kept - (position.board.empty() ? opening_penalty(tiles, move) : 0);
}

inline Move forced_pass(const Lexicon& lexicon, const Position& position) {
  return {.equity = static_equity(lexicon, position, Move())};
}

}  // namespace rackmill
