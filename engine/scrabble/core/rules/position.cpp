#include "rules/position.h"

namespace rackmill {
namespace {

// Scores the run through `square` on the board after the move; 0 if it is a lone tile.
int checked_word_score(const Lexicon& lexicon, const Board& before, const Board& after, int lane,
                       int square, bool allows_phonies) {
  const int start = after.run_start(lane, square), end = after.run_end(lane, square);
  if (end - start < 2) return 0;
  Line letters{};
  int sum = 0, multiplier = 1;
  for (int at = start; at < end; ++at) {
    const Premium premium = before.at(lane, at) ? Premium{} : kPremiums[lane][at];
    sum += premium.letter * lexicon.tiles.score(after.at(lane, at));
    multiplier *= premium.word;
    letters[at - start] = letter_of(after.at(lane, at));
  }
  const Word word(letters.data(), end - start);
  if (!allows_phonies && !lexicon.words.contains(word))
    throw RecordError(kNotAWord, lexicon.tiles.spell(word) + " is not a word");
  return sum * multiplier;
}

}  // namespace

int checked_score(const Lexicon& lexicon, const Board& board, const Move& move,
                  bool allows_phonies) {
  if (board.occupied(move.lane) & move.squares) throw InputError("it covers another tile");
  Board after = board;
  after.place(move);
  const int first = std::countr_zero(move.squares);
  if (move.end - move.start < 2 || after.run_start(move.lane, first) != move.start ||
      after.run_end(move.lane, first) != move.end) {
    throw InputError("it does not spell a whole word on the board");
  }

  int score = checked_word_score(lexicon, board, after, move.lane, first, allows_phonies);
  bool joined = board.empty() ? !after.empty() : move.count < move.end - move.start;
  for (int square : Bits(move.squares)) {
    const int lane = crossing_lane(move.lane, square), at = crossing_square(move.lane);
    joined |= after.run_end(lane, at) - after.run_start(lane, at) > 1;
    score += checked_word_score(lexicon, board, after, lane, at, allows_phonies);
  }
  if (!joined) throw InputError("it touches neither a tile nor the centre");
  return score + (move.count == kRackSize ? kBingoBonus : 0);
}

}  // namespace rackmill
