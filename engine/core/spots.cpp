#include "spots.h"

namespace rackmill {
namespace {

constexpr SquareSet kWholeLane = square_range(0, kBoardSize);

constexpr SquareSet beside(SquareSet squares) {
  return (squares << 1 | squares >> 1) & ~squares & kWholeLane;
}

// Bit e is set if a word that holds this run, `before` letters in, can end just before square e.
uint32_t possible_ends(uint64_t shapes, int before, int run_end) {
  // Sign extension repeats the last bit, which stands for seven or more letters after the run.
  const int32_t afters = static_cast<int8_t>(shapes >> RunEntry::shape_bit(before, 0));
  return static_cast<uint32_t>(afters) << run_end;
}

}  // namespace

Spots::Spots(const Tables& tables) : tables_(tables), lanes_(kLanes) {
  for (Lane& lane : lanes_) lane.allowed.fill(kAnyLetter);
}

void Spots::update(const Board& board, int max_tiles) {
  uint32_t changed = 0;
  std::array<SquareSet, kLanes> was_occupied;
  for (int lane = 0; lane < kLanes; ++lane) {
    changed |= uint32_t{std::memcmp(&board.line(lane), &board_.line(lane), sizeof(Line)) != 0}
               << lane;
    was_occupied[lane] = board_.occupied(lane);
  }
  board_ = board;
  for (int lane : Bits(changed)) read_line(lane, was_occupied[lane]);

  uint32_t stale = 0;
  for (int lane = 0; lane < kLanes; ++lane)
    stale |= uint32_t{lanes_[lane].built_for < max_tiles} << lane;
  for (int lane : Bits(stale)) build_spots(lane, max_tiles);
}

// Records a lane's runs, and the cross-checks that they put on the lanes crossing it.
void Spots::read_line(int index, SquareSet was_occupied) {
  Lane& lane = lanes_[index];
  lane.built_for = 0;
  const SquareSet occupied = board_.occupied(index);
  const SquareSet gaps = occupied << 1 & occupied >> 1 & ~occupied;
  std::array<LetterSet, kBoardSize + 2> hooks{};  // these two are by square + 1
  std::array<int, kBoardSize + 2> scores{};

  for (int start : Bits(occupied & ~(occupied << 1))) {
    const int end = board_.run_end(index, start);
    Lane::Run run{};
    Key sequence = 0;
    for (int square = start; square < end; ++square) {
      const Tile tile = board_.at(index, square);
      sequence = append_to_key(sequence, letter_of(tile));
      run.letters += kLetterKeys[letter_of(tile)];
      run.score += tables_.tiles().score(tile);
      set_cross_check(index, square, letter_bit(letter_of(tile)), 0, false);
    }
    const RunEntry& entry = tables_.run(sequence);
    const bool phony = entry.key == 0;  // not in the table, but it may still be part of a word
    run.shapes = phony ? ~uint64_t{0} : entry.shapes;
    lane.runs[start] = run;
    hooks[start] = phony && start > 0 ? letters_joining(index, start - 1) : entry.front_hooks;
    hooks[end + 1] = phony && end < kBoardSize ? letters_joining(index, end) : entry.back_hooks;
    scores[start] += run.score;
    scores[end + 1] += run.score;
  }
  for (int square : Bits(gaps)) hooks[square + 1] = letters_joining(index, square);

  for (int square : Bits(beside(occupied))) {
    set_cross_check(index, square, hooks[square + 1], scores[square + 1], true);
  }
  for (int square : Bits((was_occupied | beside(was_occupied)) & ~(occupied | beside(occupied)))) {
    set_cross_check(index, square, kAnyLetter, 0, false);
  }
}

// The letters that make a word of an empty square and the tiles on both sides of it.
LetterSet Spots::letters_joining(int lane, int square) const {
  const int start = board_.run_start(lane, square), end = board_.run_end(lane, square + 1);
  Key letters = 0;
  for (int at = start; at < end; ++at) letters += kLetterKeys[letter_of(board_.at(lane, at))];
  LetterSet allowed = 0;
  for (int bit : Bits(tables_.completions(letters))) {
    Key sequence = 0;
    for (int at = start; at < end; ++at) {
      sequence =
          append_to_key(sequence, at == square ? Tile(bit + 1) : letter_of(board_.at(lane, at)));
    }
    allowed |= LetterSet{tables_.run(sequence).key != 0} << bit;
  }
  return allowed;
}

void Spots::set_cross_check(int lane, int square, LetterSet allowed, int score, bool crossed) {
  Lane& other = lanes_[crossing_lane(lane, square)];
  const int at = crossing_square(lane);
  const SquareSet now_crossed = SquareSet((other.crossed & ~(1 << at)) | crossed << at);
  const bool same = (other.allowed[at] == allowed) & (other.cross_score[at] == score) &
                    (other.crossed == now_crossed);
  other.built_for *= same;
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
    const Lane::Run& run = lane.runs[end];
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
