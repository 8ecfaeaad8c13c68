#include "movegen/cross_checks.h"

namespace rackmill {
namespace {

// Finds the letters that form a word on this square with its neighbours, by trying each in turn.
LetterSet letters_joining(const LookupTables& tables, const Board& board, int lane, int square) {
  const int start = board.run_start(lane, square), end = board.run_end(lane, square + 1);
  Key letters = 0;
  for (int at = start; at < end; ++at) letters += kLetterKeys[letter_of(board.at(lane, at))];
  LetterSet allowed = 0;
  for (int bit : Bits(tables.completions(letters))) {
    Line word{};
    std::copy(&board.line(lane)[start], &board.line(lane)[end], word.begin());
    word[square - start] = Tile(bit + 1);
    allowed |= LetterSet{tables.run(sequence_key(word.data(), end - start)).key != 0} << bit;
  }
  return allowed;
}

}  // namespace

std::span<const Run> RunFinder::find(const Board& board, uint32_t lanes) {
  list_runs(board, lanes);
  const std::span runs(runs_.data(), run_count_);
  const std::span after_gaps(after_gap_.data(), gap_count_);
  // Prefetch all the entries before reading any, since nearly every long run is a cache miss.
  for (Run& run : runs) {
    run.sequence = sequence_key(board.tiles_from(run.lane, run.start), run.end - run.start);
    tables_.prefetch_run(run.sequence);
  }
  for (size_t index : after_gaps) {
    Run& run = runs[index];
    const int start = runs[index - 1].start;
    run.with_gap = sequence_key(board.tiles_from(run.lane, start), run.end - start);
    tables_.prefetch_run(run.with_gap);
  }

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
  if (has_phony) {
    for (Run& run : runs) search_around(board, run);
  }
  return runs;
}

// Fills `runs_` and `after_gap_`. It scans four lanes per loop, since each loop's exit is a
// mispredicted branch.
void RunFinder::list_runs(const Board& board, uint32_t lanes) {
  constexpr int kLanesAtOnce = 4, kStride = sizeof(Line);
  size_t run_count = 0, gap_count = 0;
  for (int first = 0; first < kLanes; first += kLanesAtOnce) {
    uint64_t occupied = 0;
    for (int lane = first; lane < std::min(first + kLanesAtOnce, kLanes); ++lane) {
      occupied |= uint64_t{board.occupied(lane) * (lanes >> lane & 1)} << kStride * (lane - first);
    }
    const uint64_t starts = occupied & ~(occupied << 1);
    const uint64_t past_gaps = starts & occupied << 2 & ~0x0001'0001'0001'0001;
    for (unsigned bit : Bits(starts)) {
      Run& run = runs_[run_count];
      run.lane = uint8_t(first + bit / kStride);
      run.start = uint8_t(bit % kStride);
      run.end = uint8_t(bit % kStride + std::countr_one(occupied >> bit));
      after_gap_[gap_count] = uint8_t(run_count++);
      gap_count += past_gaps >> bit & 1;
    }
  }
  run_count_ = run_count;
  gap_count_ = gap_count;
}

// Finds a run's hooks by trying letters. It is used on boards with a phony, which may have hooks
// but has no entry in the tables.
void RunFinder::search_around(const Board& board, Run& run) const {
  if (run.shapes == 0) run.shapes = ~uint64_t{0};
  if (run.start > 0) run.before = letters_joining(tables_, board, run.lane, run.start - 1);
  if (run.end < kBoardSize) run.after = letters_joining(tables_, board, run.lane, run.end);
}

}  // namespace rackmill
