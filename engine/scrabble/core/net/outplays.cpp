#include "net/outplays.h"

namespace rackmill {
namespace {

Tile commonest_letter(const TileSet& tiles) {
  Tile commonest = 1;
  for (Tile letter = 2; letter < tiles.kinds(); ++letter) {
    if (tiles.count(letter) > tiles.count(commonest)) commonest = letter;
  }
  return commonest;
}

}  // namespace

WholeRack::WholeRack(const LookupTables& tables, std::span<const Tile> tiles)
    : size(int(tiles.size())) {
  for (Tile tile : tiles) {
    const Tile letter = tile == kBlank && has_blank ? commonest_letter(tables.tiles()) : tile;
    letters += kLetterKeys[letter];
    kinds |= letter == kBlank ? 0 : letter_bit(letter);
    points += tables.tiles().score(tile);
    has_blank |= tile == kBlank;
  }
  const SubsetEntry entry = tables.describe(letters, has_blank);
  through = entry.completions | uint64_t{entry.is_word} << kThroughNothing;
}

void OutplayFinder::start(Spots& spots) {
  spots_ = &spots;
  for (auto& listed : by_size_) listed.clear();
  for (int index = 0; index < kLanes; ++index) {
    const Lane& lane = spots.complete_lane(index);
    for (const Spot& spot : std::span(lane.spots.data(), lane.spot_count)) {
      by_size_[spot.count].push_back(&spot);
    }
  }
}

int OutplayFinder::best_score(const WholeRack& rack) const {
  // Bingos through several letters are too rare to be worth looking for.
  const uint64_t through = rack.through | uint64_t{rack.size < kRackSize} << kThroughSeveral;
  if (through == 0) return 0;
  int best = 0;
  for (const Spot* spot : by_size_[rack.size]) {
    if (!(through >> spot->through & 1)) continue;
    // A square that allows none of the rack's letters needs the blank.
    const LetterSet* allowed = spots_->lane(spot->lane).allowed.data();
    const unsigned for_blank = spot->squares & ~(simd::overlapping(allowed, rack.kinds) |
                                                 simd::overlapping(allowed + 8, rack.kinds) << 8);
    if (std::popcount(for_blank) > rack.has_blank) continue;
    int weights = 0;
    for (int nth = 0; nth < kRackSize; ++nth) weights += spot->weights[nth];
    const int score = std::max(spot->base + weights * rack.points / rack.size, 1);
    if (score <= best) continue;
    const Key letters = rack.letters + spot->through_key;
    bool found = !rack.has_blank && fits(*spot, letters);
    const LetterSet blank_letters = for_blank ? allowed[std::countr_zero(for_blank)] : kAnyLetter;
    for (int bit : Bits(rack.has_blank ? tables_.completions(letters) & blank_letters : 0)) {
      found = found || fits(*spot, letters + kLetterKeys[bit + 1]);
    }
    if (found) best = score;
  }
  return best;
}

bool OutplayFinder::fits(const Spot& spot, Key letters) const {
  const StoredWord* word = tables_.anagrams(letters);
  if (!word) return false;
  const LetterSet* allowed = &spots_->lane(spot.lane).allowed[spot.start];
  const auto length = int(std::ranges::find(word->letters, 0) - word->letters.begin());
  do {
    if (simd::all_allowed(word->letters.data(), allowed, square_range(0, length))) return true;
  } while (!word++->last_anagram);
  return false;
}

}  // namespace rackmill
