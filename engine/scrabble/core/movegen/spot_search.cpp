#include "movegen/spot_search.h"

namespace rackmill {
namespace {

// Spots are sorted only roughly, into buckets two points wide; bucket 0 holds the best.
constexpr int kBuckets = 80;
constexpr int bucket_of(int bound) { return std::clamp((128 - bound) >> 1, 0, kBuckets - 1); }

}  // namespace

void SpotSearch::offer_placements(const Subsets& rack, uint32_t lanes) {
  subsets_ = &rack;
  collect_spots(lanes);
  for (const auto& [spot, bound] : order_spots()) {
    if (bound >= points_needed()) {
      search(*spot);
    } else if (bucket_of(bound) > bucket_of(points_needed())) {
      break;
    }
  }
}

// Lists the spots that this rack might fill. Here and in order_spots, each item is written and then
// counted only if it is wanted, which avoids an unpredictable branch.
void SpotSearch::collect_spots(uint32_t lanes) {
  open_counts_ = {};
  const LetterSet playable = subsets_->playable_letters();
  for (int index : Bits(lanes)) {
    const Lane& lane = spots_.lane(index);
    const uint32_t blocked = ~(simd::overlapping(&lane.allowed[0], playable) |
                               simd::overlapping(&lane.allowed[8], playable) << 8);
    for (const Spot& spot : std::span(lane.spots.data(), lane.spot_count)) {
      int& count = open_counts_[spot.count];
      open_spots_[spot.count][count] = &spot;
      count += ((spot.squares & blocked) == 0) & subsets_->may_fill(spot);
    }
  }
}

std::span<const SpotSearch::BoundedSpot> SpotSearch::order_spots() {
  const int needed = points_needed();
  size_t count = 0;
  for (int tiles = 1; tiles <= kRackSize; ++tiles) {
    for (const Spot* spot : std::span(open_spots_[tiles].data(), open_counts_[tiles])) {
      const int bound = subsets_->bound(*spot);
      bounded_[count] = {spot, bound};
      count += bound >= needed;
    }
  }
  const std::span<const BoundedSpot> bounded(bounded_.data(), count);
  std::array<uint16_t, kBuckets + 1> starts{};
  for (const BoundedSpot& item : bounded) ++starts[bucket_of(item.bound) + 1];
  for (int bucket = 1; bucket < kBuckets; ++bucket) starts[bucket] += starts[bucket - 1];
  for (const BoundedSpot& item : bounded) ordered_[starts[bucket_of(item.bound)]++] = item;
  return {ordered_.data(), count};
}

void SpotSearch::search(const Spot& spot) {
  const Lane& lane = spots_.lane(spot.lane);
  const SquareSet crossed = spot.squares & lane.crossed;
  Members members = subsets_->reaching(spot, points_needed());
  for (int square : Bits(crossed)) {
    const Slots fitting = subsets_->slots_holding(lane.allowed[square]) | subsets_->blank_slots();
    members &= kGroups.using_any[spot.count][fitting];
  }
  if (members == 0) return;
  for (int member : Bits(members)) {
    const Slots slots = kGroups.slots_of[spot.count][member];
    tables_.prefetch_anagrams(spot.through_key + subsets_->letters_in(slots));
  }

  attempt_.spot = &spot;
  attempt_.end = spots_.board().run_end(spot.lane, std::bit_width(spot.squares));
  const SquareSet through = square_range(spot.start, attempt_.end) & ~spot.squares;
  attempt_.constrained = (crossed | through) >> spot.start;
  for (int member : Bits(members)) {
    const Slots slots = kGroups.slots_of[spot.count][member];
    attempt_.slots = slots;
    attempt_.blanks = subsets_->blanks_in(slots);
    const Key letters = spot.through_key + subsets_->letters_in(slots);
    if (attempt_.blanks == 0) {
      try_anagrams(letters);
      continue;
    }
    // If a square allows none of the subset's real tiles, a single blank must go there.
    LetterSet candidates = kAnyLetter >> (kMaxLetters - tables_.tiles().letters());
    for (int square : Bits(attempt_.blanks == 1 ? crossed : 0)) {
      if (!(subsets_->slots_holding(lane.allowed[square]) & slots))
        candidates &= lane.allowed[square];
    }
    choose_blanks(letters, 0, candidates);
  }
}

void SpotSearch::choose_blanks(Key letters, int chosen, LetterSet candidates) {
  const bool last = chosen + 1 == attempt_.blanks;
  for (int bit : Bits(last ? candidates & tables_.completions(letters) : candidates)) {
    const Tile letter = Tile(bit + 1);
    attempt_.blank_letters[chosen] = letter;
    if (last) {
      try_anagrams(letters + kLetterKeys[letter]);
    } else {
      choose_blanks(letters + kLetterKeys[letter], chosen + 1, candidates & kAnyLetter << bit);
    }
  }
}

void SpotSearch::try_anagrams(Key letters) {
  const StoredWord* word = tables_.anagrams(letters);
  if (!word) return;
  const LetterSet* allowed = &spots_.lane(attempt_.spot->lane).allowed[attempt_.spot->start];
  do {
    if (simd::all_allowed(word->letters.data(), allowed, attempt_.constrained)) offer_word(*word);
  } while (!word++->last_anagram);
}

// Scores a fitting word as if it had no blanks. place_blanks then subtracts their points.
void SpotSearch::offer_word(const StoredWord& word) {
  const Spot& spot = *attempt_.spot;
  const SquareSet crossed = spots_.lane(spot.lane).crossed;
  const auto& premiums = kPremiums[spot.lane];
  int word_multiplier = 1;
  for (int square : Bits(spot.squares)) word_multiplier *= premiums[square].word;

  Move move{MoveKind::kPlace, spot.lane, spot.start, uint8_t(attempt_.end), spot.squares};
  std::array<int, kRackSize> points;
  int score = spot.base;
  for (int square : Bits(spot.squares)) {
    const Tile letter = word.letters[square - spot.start];
    const int weight = square_weight(premiums[square], crossed >> square & 1, word_multiplier);
    score += points[move.count] = weight * tables_.tiles().score(letter);
    move.tiles[move.count++] = letter;
  }
  move.score = static_cast<int16_t>(score);
  place_blanks(move, points, 0, 0);
}

// Offers the move with the remaining blanks on each choice of squares that hold their letters.
void SpotSearch::place_blanks(Move& move, const std::array<int, kRackSize>& points, int placed,
                              int from) {
  move.equity = move.score * kPoint + subsets_->leave_value_after(attempt_.slots);
  if (move.equity < shortlist_.threshold()) return;
  if (placed == attempt_.blanks) {
    if (spots_.board().empty()) move.equity -= opening_penalty(tables_.tiles(), move);
    shortlist_.offer(move);
    return;
  }
  const Tile letter = attempt_.blank_letters[placed];
  const bool repeats = placed > 0 && attempt_.blank_letters[placed - 1] == letter;
  for (int index = repeats ? from : 0; index < move.count; ++index) {
    if (move.tiles[index] != letter) continue;
    Move blanked = move;
    blanked.tiles[index] |= kBlankFlag;
    blanked.score = static_cast<int16_t>(move.score - points[index]);
    place_blanks(blanked, points, placed + 1, index + 1);
  }
}

}  // namespace rackmill
