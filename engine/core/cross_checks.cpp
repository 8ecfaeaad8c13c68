#include "cross_checks.h"

namespace rackmill {
namespace {

// The letters that make a word of an empty square and the tiles on both sides of it.
LetterSet letters_joining(const Tables& tables, const Board& board, int lane, int square) {
  const int start = board.run_start(lane, square), end = board.run_end(lane, square + 1);
  Key letters = 0;
  for (int at = start; at < end; ++at) letters += kLetterKeys[letter_of(board.at(lane, at))];
  LetterSet allowed = 0;
  for (int bit : Bits(tables.completions(letters))) {
    Key sequence = 0;
    for (int at = start; at < end; ++at) {
      const Tile letter = at == square ? Tile(bit + 1) : letter_of(board.at(lane, at));
      sequence = append_to_key(sequence, letter);
    }
    allowed |= LetterSet{tables.run(sequence).key != 0} << bit;
  }
  return allowed;
}

}  // namespace

void summarize_line(const Tables& tables, const Board& board, int lane, LineSummary& summary) {
  const SquareSet occupied = board.occupied(lane);
  SquareSet by_search = occupied << 1 & occupied >> 1 & ~occupied;  // the gaps between two runs
  summary.padded_scores = {};
  for (int start : Bits(occupied & ~(occupied << 1))) {
    const int end = board.run_end(lane, start);
    Run run{};
    Key sequence = 0;
    for (int square = start; square < end; ++square) {
      const Tile tile = board.at(lane, square);
      sequence = append_to_key(sequence, letter_of(tile));
      run.letters += kLetterKeys[letter_of(tile)];
      run.score += tables.tiles().score(tile);
    }
    const RunEntry& entry = tables.run(sequence);
    run.shapes = entry.shapes;
    if (entry.key == 0) {  // a phony, which may still be part of a word
      run.shapes = ~uint64_t{0};
      by_search |= beside(square_range(start, end));
    }
    summary.runs[start] = run;
    summary.padded_hooks[start] = entry.front_hooks;
    summary.padded_hooks[end + 1] = entry.back_hooks;
    for (int padded : {start, end + 1}) summary.padded_scores[padded] += int16_t(run.score);
  }
  for (int square : Bits(by_search)) {
    summary.padded_hooks[square + 1] = letters_joining(tables, board, lane, square);
  }
}

}  // namespace rackmill
