#include "cross_checks.h"

namespace rackmill {
namespace {

// The letters that make a word of an empty square and the tiles on both sides of it, the slow way.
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

void prefetch_line(const Tables& tables, const Board& board, int lane) {
  const SquareSet occupied = board.occupied(lane);
  Key sequence = 0, with_gap = 0;
  // Inside a run, key 0 is fetched again, which costs less than a branch.
  for (int square : Bits(occupied)) {
    const bool continues = occupied << 1 >> square & 1;
    const Tile letter = letter_of(board.at(lane, square));
    with_gap = append_to_key(continues ? with_gap : append_to_key(sequence, 0), letter);
    sequence = append_to_key(sequence * continues, letter);
    const bool ends = !(occupied >> (square + 1) & 1);
    tables.prefetch_run(sequence * ends);
    tables.prefetch_run(with_gap * ends);
  }
}

void summarize_line(const Tables& tables, const Board& board, int lane, LineSummary& summary) {
  const SquareSet occupied = board.occupied(lane);
  SquareSet by_search = 0;
  summary.padded_scores = {};
  int last_end = -2;
  Key last_sequence = 0;
  for (int start : Bits(occupied & ~(occupied << 1))) {
    const int end = board.run_end(lane, start);
    Run run{};
    Key sequence = 0, with_gap = append_to_key(last_sequence, 0);
    for (int square = start; square < end; ++square) {
      const Tile tile = board.at(lane, square);
      sequence = append_to_key(sequence, letter_of(tile));
      with_gap = append_to_key(with_gap, letter_of(tile));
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
    summary.padded_hooks[start] =
        tables.run(last_end + 1 == start ? with_gap : sequence).front_hooks;
    summary.padded_hooks[end + 1] = entry.back_hooks;
    for (int padded : {start, end + 1}) summary.padded_scores[padded] += int16_t(run.score);
    last_end = end;
    last_sequence = sequence;
  }
  for (int square : Bits(by_search)) {
    summary.padded_hooks[square + 1] = letters_joining(tables, board, lane, square);
  }
}

}  // namespace rackmill
