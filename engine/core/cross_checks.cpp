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

std::span<const Run> RunFinder::find(const Board& board, uint32_t lanes) {
  list_runs(board, lanes);
  const std::span runs(runs_.data(), run_count_);
  const std::span after_gaps(after_gap_.data(), gap_count_);
  // Nearly every long run misses the cache, so all are fetched before any is read.
  for (const Run& run : runs) tables_.prefetch_run(run.sequence);
  for (size_t index : after_gaps) tables_.prefetch_run(runs[index].with_gap);

  bool has_phony = false;
  for (Run& run : runs) {
    const RunEntry& entry = tables_.run(run.sequence);
    run.shapes = entry.shapes;
    run.before = entry.front_hooks;
    run.after = entry.back_hooks;
    has_phony |= entry.key == 0;
  }
  for (size_t index : after_gaps) {
    runs[index - 1].after = runs[index].before = tables_.run(runs[index].with_gap).front_hooks;
  }
  for (Run& run : has_phony ? runs : runs.first(0)) search_around(board, run);
  return runs;
}

// One pass over the tiles with no branch but the loop's, since run lengths cannot be predicted.
// Each tile rewrites the current run, and the last tile of a run moves on to the next.
void RunFinder::list_runs(const Board& board, uint32_t lanes) {
  constexpr int kLanesAtOnce = 4, kStride = sizeof(Line);
  size_t run_count = 0, gap_count = 0;
  Key sequence = 0, with_gap = 0;
  unsigned length = 0;
  bool follows_gap = false;
  for (int first = 0; first < kLanes; first += kLanesAtOnce) {
    uint64_t occupied = 0;
    for (int lane = first; lane < std::min(first + kLanesAtOnce, kLanes); ++lane) {
      occupied |= uint64_t{board.occupied(lane) * (lanes >> lane & 1)} << kStride * (lane - first);
    }
    const uint64_t starts = occupied & ~(occupied << 1), ends = occupied & ~(occupied >> 1);
    const uint64_t past_gaps = starts & occupied << 2 & ~0x0001'0001'0001'0001;
    for (unsigned bit : Bits(occupied)) {
      const unsigned lane = first + bit / kStride, square = bit % kStride;
      const Tile letter = letter_of(board.at(lane, square));
      const Key kept = (starts >> bit & 1) - 1;  // all ones, but at the start of a run
      with_gap = append_to_key((with_gap & kept) | (append_to_key(sequence, 0) & ~kept), letter);
      sequence = append_to_key(sequence & kept, letter);
      length = (length & kept) + 1;
      follows_gap = (follows_gap & kept) | (past_gaps >> bit & 1);

      Run& run = runs_[run_count];
      run.sequence = sequence;
      run.with_gap = with_gap;
      run.lane = uint8_t(lane);
      run.start = uint8_t(square + 1 - length);
      run.end = uint8_t(square + 1);
      after_gap_[gap_count] = uint8_t(run_count);
      gap_count += follows_gap & ends >> bit;
      run_count += ends >> bit & 1;
    }
  }
  run_count_ = run_count;
  gap_count_ = gap_count;
}

// The tables know nothing of a phony, which may still be part of a word.
void RunFinder::search_around(const Board& board, Run& run) const {
  if (run.shapes == 0) run.shapes = ~uint64_t{0};
  if (run.start > 0) run.before = letters_joining(tables_, board, run.lane, run.start - 1);
  if (run.end < kBoardSize) run.after = letters_joining(tables_, board, run.lane, run.end);
}

}  // namespace rackmill
