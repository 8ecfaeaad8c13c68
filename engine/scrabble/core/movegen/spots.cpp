#include "movegen/spots.h"

namespace rackmill {
namespace {

// Returns a mask in which bit e is set if some word with `before` letters before this run can end
// just before square e.
uint32_t possible_ends(uint64_t shapes, int before, int run_end) {
  // Sign extension repeats the last bit, which stands for seven or more letters after the run.
  const int32_t afters = static_cast<int8_t>(shapes >> RunEntry::shape_bit(before, 0));
  return static_cast<uint32_t>(afters) << run_end;
}

}  // namespace

Spots::Spots(const LookupTables& tables) : tables_(tables), run_finder_(tables), lanes_(kLanes) {
  for (Lane& lane : lanes_) lane.allowed.fill(kAnyLetter);
}

void Spots::update(const Board& board, int max_tiles) {
  const uint32_t changed = changed_lanes(board, board_);
  for (int lane : Bits(changed)) clear_line(board, lane);
  board_ = board;
  for (const Run& run : run_finder_.find(board, changed)) note_run(run);
  for (int lane : Bits(changed)) set_hooks(lane);

  uint32_t stale = 0;
  for (int lane = 0; lane < kLanes; ++lane)
    stale |= uint32_t{lanes_[lane].built_for < max_tiles} << lane;
  for (int lane : Bits(stale)) build_spots(lane, max_tiles);
}

void Spots::copy(const Spots& other) {
  board_ = other.board_;
  for (int index = 0; index < kLanes; ++index) {
    const Lane& lane = other.lanes_[index];
    const size_t used = offsetof(Lane, spots) + lane.spot_count * sizeof(Spot);
    std::memcpy(static_cast<void*>(&lanes_[index]), &lane, used);
  }
}

// Resets a changed lane, and removes the cross-checks that it no longer puts on crossing lanes.
void Spots::clear_line(const Board& board, int index) {
  lanes_[index].built_for = 0;
  lanes_[index].hook_scores = {};
  const SquareSet occupied = board.occupied(index), was_occupied = board_.occupied(index);
  for (int square : Bits((was_occupied | beside(was_occupied)) & ~(occupied | beside(occupied)))) {
    set_cross_check(index, square, kAnyLetter, 0, false);
  }
}

void Spots::note_run(const Run& run) {
  Lane& lane = lanes_[run.lane];
  Lane::Tiles tiles{0, run.shapes, 0};
  for (int square = run.start; square < run.end; ++square) {
    const Tile tile = board_.at(run.lane, square);
    tiles.letters += kLetterKeys[letter_of(tile)];
    tiles.score += tables_.tiles().score(tile);
    set_cross_check(run.lane, square, letter_bit(letter_of(tile)), 0, false);
  }
  lane.runs[run.start] = tiles;
  lane.hooks[run.start] = run.before;
  lane.hooks[run.end + 1] = run.after;
  for (int padded : {int{run.start}, run.end + 1}) lane.hook_scores[padded] += int16_t(tiles.score);
}

void Spots::set_hooks(int index) {
  const Lane& lane = lanes_[index];
  for (int square : Bits(beside(board_.occupied(index)))) {
    set_cross_check(index, square, lane.hooks[square + 1], lane.hook_scores[square + 1], true);
  }
}

void Spots::set_cross_check(int lane, int square, LetterSet allowed, int score, bool crossed) {
  Lane& other = lanes_[crossing_lane(lane, square)];
  const int at = crossing_square(lane);
  const SquareSet now_crossed = SquareSet((other.crossed & ~(1 << at)) | crossed << at);
  const bool same = (other.allowed[at] == allowed) & (other.cross_score[at] == score) &
                    (other.crossed == now_crossed);
  other.built_for *= same;  // marks the lane stale if anything changed, without a branch
  other.allowed[at] = allowed;
  other.cross_score[at] = static_cast<int16_t>(score);
  other.crossed = now_crossed;
}

void Spots::build_spots(int index, int max_tiles) {
  Lane& lane = lanes_[index];
  lane.built_for = max_tiles;
  lane.spot_count = 0;
  const SquareSet occupied = board_.occupied(index);
  // A play must fill one of the anchors.
  const SquareSet anchors =
      board_.empty() ? SquareSet((index == kCentre) << kCentre) : lane.crossed | beside(occupied);
  SquareSet within_reach = occupied;
  for (int distance = 0; distance < max_tiles; ++distance) within_reach |= anchors >> distance;
  for (int start : Bits(within_reach & ~(occupied << 1))) {
    build_spots_from(index, start, anchors, max_tiles);
  }
}

// Lengthens a word from `start` one tile at a time, noting a spot wherever it could stop.
void Spots::build_spots_from(int index, int start, SquareSet anchors, int max_tiles) {
  Lane& lane = lanes_[index];
  const auto& premiums = kPremiums[index];
  Spot spot{{}, 0, 0, 0, uint8_t(index), uint8_t(start), 0, kThroughNothing};
  uint32_t ends = square_range(start + 1, kBoardSize) << 1;
  int end = start, through_score = 0, cross_scores = 0, word_multiplier = 1;

  const auto play_through_run = [&] {
    const Tile first = board_.at(index, end);
    if (!first) return;
    const Lane::Tiles& run = lane.runs[end];
    const int run_end = board_.run_end(index, end);
    const bool lone_letter = spot.through == kThroughNothing && run_end == end + 1;
    spot.through = uint8_t(lone_letter ? letter_of(first) - 1 : kThroughSeveral);
    spot.through_key += run.letters;
    through_score += run.score;
    ends &= possible_ends(run.shapes, end - start, run_end);
    end = run_end;
  };

  play_through_run();
  while (spot.count < max_tiles && ends >> end > 1 && lane.allowed[end] != 0) {
    const int square = end++;
    const Premium premium = premiums[square];
    spot.squares |= SquareSet(1 << square);
    ++spot.count;
    cross_scores += lane.cross_score[square] * premium.word;
    SquareSet unweighed = SquareSet(1 << square);
    if (premium.word > 1) {
      word_multiplier *= premium.word;
      spot.weights = simd::EightShorts{};
      unweighed = spot.squares;
    }
    for (int at : Bits(unweighed)) {
      const int16_t weight = square_weight(premiums[at], lane.crossed >> at & 1, word_multiplier);
      spot.weights = simd::insert_descending(spot.weights, weight);
    }
    play_through_run();

    spot.base = static_cast<int16_t>(through_score * word_multiplier + cross_scores +
                                     (spot.count == kRackSize ? kBingoBonus : 0));
    // One tile that makes a word both ways is listed across.
    const bool listed_across = (spot.count == 1) & is_down(index) & (lane.crossed >> square & 1);
    lane.spots[lane.spot_count] = spot;
    lane.spot_count += (ends >> end & 1) & ((spot.squares & anchors) != 0) & !listed_across;
  }
}

}  // namespace rackmill
