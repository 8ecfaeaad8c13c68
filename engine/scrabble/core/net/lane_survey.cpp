#include "net/lane_survey.h"

namespace rackmill {
namespace {

constexpr ByBand kPlayBands = {8, 16, 22, 28, 35, 43, 53, 68};
constexpr ByBand kBingoBands = {0, 62, 68, 74, 81, 90, 105, 135};
// Players keep good leaves, so they have bingos about this many times as often as random racks.
constexpr float kBingoBoost = 4;
constexpr float kNegligibleWords = 0.003f;
// Corrects for vowels and consonants tending to alternate, which per-square frequencies miss.
constexpr float kAlternation = 1.6f;

// A letter's score loses four points each time that the number of words halves, below kPlenty.
constexpr float kPerHalving = 4 * kEighths;
constexpr float kPlenty = 2;
// These three keep a letter's score inside 16 bits, whatever the tiles are worth.
constexpr int16_t kBarred = -16'000, kHeaviestWeight = 27;
constexpr float kHighestScore = 1000;

}  // namespace

LaneSurveyor::LaneSurveyor(const TileSet& tiles, const WordOdds& odds)
    : tiles_(tiles), odds_(odds) {
  for (int bit = 0; bit < kMaxLetters; ++bit) {
    scores_[bit] = int16_t(bit < tiles.letters() ? tiles.score(Tile(bit + 1)) : 0);
    for (int place = 0; place < kPlaces; ++place) {
      rarity_[place][bit] = int16_t(kPerHalving * rough_log(odds.share_if_held[place][bit]));
    }
  }
  free_square_.fit.fill(1);
  free_square_.mean_score = odds.mean_score;
}

LaneProspects LaneSurveyor::survey(const Board& board, const Lane& lane, int index) {
  prospects_ = {};
  describe_squares(board, lane, index);
  for (const Spot& spot : std::span(lane.spots.data(), lane.spot_count)) {
    if (spot.count == 1) {
      add_single_tile(lane, spot);
      continue;
    }
    const int length = board.run_end(index, std::bit_width(spot.squares)) - spot.start;
    Play play{spot, length, SquareSet(spot.squares & lane.crossed)};
    const bool is_bingo = spot.count == kRackSize;
    const float fit = share_that_fits(play);
    play.words = words_through(board, play) * fit * (is_bingo ? kBingoBoost : 1);
    if (play.words < kNegligibleWords) continue;

    for (int square : Bits(spot.squares & word_premiums_)) {
      play.multiplier *= kPremiums[index][square].word;
    }
    int weights = 0;
    for (int nth = 0; nth < kRackSize; ++nth) weights += spot.weights[nth];
    play.score = spot.base + float(weights) * odds_.mean_score;
    for (int square : Bits(play.crossed)) {
      play.score += play.weight_of(square) * (squares_[square].mean_score - odds_.mean_score);
    }
    add_to_bands(spot.count, play.words / (1 + play.words), play.score, 2.0f + 2 * spot.weights[0]);
    if (is_bingo) {
      add_bingo(lane, play, fit);
    } else {
      add_letter_scores(play);
    }
  }
  return prospects_;
}

void LaneSurveyor::describe_squares(const Board& board, const Lane& lane, int index) {
  squares_.fill(free_square_);
  constrained_ = lane.crossed | board.occupied(index);
  letter_premiums_ = word_premiums_ = 0;
  for (int square = 0; square < kBoardSize; ++square) {
    letter_premiums_ |= SquareSet((kPremiums[index][square].letter > 1) << square);
    word_premiums_ |= SquareSet((kPremiums[index][square].word > 1) << square);
  }
  for (int square : Bits(board.occupied(index))) {
    squares_[square].vowel_excess = tiles_.is_vowel(board.at(index, square)) - odds_.vowel_share;
  }
  for (int square : Bits(lane.crossed)) {
    Square described{};
    described.barred.fill(kBarred);
    float held = 1e-6f, points = 0, vowels = 0;
    for (int bit : Bits(lane.allowed[square])) {
      for (int place = 0; place < kPlaces; ++place) described.fit[place] += odds_.share[bit][place];
      described.barred[bit] = 0;
      held += odds_.held[bit];
      points += odds_.held[bit] * scores_[bit];
      vowels += odds_.held[bit] * tiles_.is_vowel(Tile(bit + 1));
    }
    described.mean_score = points / held;
    described.vowel_excess = vowels / held - odds_.vowel_share;
    squares_[square] = described;
  }
}

// Returns the expected number of words that a random rack has for the spot, ignoring cross-checks.
float LaneSurveyor::words_through(const Board& board, const Play& play) const {
  const Spot& spot = play.spot;
  const SquareSet through = square_range(spot.start, spot.start + play.length) & ~spot.squares;
  float words = odds_.words_held[play.length][spot.count];
  for (int square : Bits(through)) {
    const Tile letter = letter_of(board.at(spot.lane, square));
    words *= odds_.through[play.length][square - spot.start][letter - 1];
  }
  // A spot through a single run exists only if some word extends that run. kOneWord is roughly the
  // chance of holding the tiles for one such word, by their number, and serves as a lower bound.
  constexpr std::array<float, kRackSize + 1> kOneWord = {1, .35f, .12f, .03f, .008f, .002f};
  const bool has_one_run = std::has_single_bit(unsigned(through & ~(through << 1)));
  return has_one_run ? std::max(words, kOneWord[spot.count]) : words;
}

float LaneSurveyor::share_that_fits(const Play& play) const {
  float fit = 1;
  for (int square : Bits(play.crossed)) fit *= squares_[square].fit[play.place_of(square)];
  const unsigned known =
      constrained_ & square_range(play.spot.start, play.spot.start + play.length);
  for (int square : Bits(known & known >> 1 & (play.crossed | play.crossed >> 1))) {
    const float alike = squares_[square].vowel_excess * squares_[square + 1].vowel_excess;
    fit *= std::max(1 - kAlternation * alike, 0.1f);
  }
  return fit;
}

// Adds a one-tile spot. The hooks say exactly which letters fit, so no word odds are needed.
void LaneSurveyor::add_single_tile(const Lane& lane, const Spot& spot) {
  const int square = std::countr_zero(spot.squares);
  float words = 0, points = 0;
  for (int bit : Bits(lane.allowed[square] & lane.hooks[square + 1])) {
    const float score = std::min(float(spot.base + spot.weights[0] * scores_[bit]), kHighestScore);
    prospects_.letter_score[bit] =
        std::max(prospects_.letter_score[bit], int16_t(score * kEighths));
    words += odds_.held[bit];
    points += odds_.held[bit] * score;
  }
  if (words > 0) add_to_bands(1, words, points / words, 2.0f * spot.weights[0]);
}

// Adds `words` to each band, times the chance of reaching it. Scores are assumed to be uniform
// within `doubt` points of `score`.
void LaneSurveyor::add_to_bands(int count, float words, float score, float doubt) {
  const ByBand& bands = count == kRackSize ? kBingoBands : kPlayBands;
  float* plays = &prospects_.plays[(count - 1) / 2 * kScoreBands];
  for (int first = 0; first < kScoreBands; first += simd::kFloatWidth) {
    const simd::Floats reach = 0.5f + (score - simd::load(&bands[first])) * (0.5f / doubt);
    simd::store(plays + first, simd::load(plays + first) + words * simd::within_0_and_1(reach));
  }
}

void LaneSurveyor::add_bingo(const Lane& lane, const Play& play, float fit) {
  const Spot& spot = play.spot;
  if (spot.through == kThroughNothing) prospects_.sevens += fit;
  if (spot.through < kMaxLetters) {
    const int at = std::countr_one(unsigned(spot.squares >> spot.start));
    prospects_.eights_through[spot.through] += fit * odds_.through[play.length][at][spot.through];
  }
  if (!play.crossed) return;
  const auto fit_of = [&](int square) { return squares_[square].fit[play.place_of(square)]; };
  int hook = std::countr_zero(play.crossed);
  for (int square : Bits(play.crossed)) hook = fit_of(square) < fit_of(hook) ? square : hook;
  const float words_but_for_hook = play.words / fit_of(hook);
  for (int bit : Bits(lane.allowed[hook])) {
    prospects_.bingo_hooks[bit] +=
        words_but_for_hook * odds_.share_if_held[play.place_of(hook)][bit];
  }
}

// Updates each letter's best score. It tries the letter on every square with a cross word or a
// letter premium, and on one plain square, since the plain ones all score alike.
void LaneSurveyor::add_letter_scores(const Play& play) {
  const unsigned telling = play.spot.squares & (play.crossed | letter_premiums_);
  const unsigned plain = play.spot.squares & ~telling;
  for (int at : Bits(telling | (plain & -plain))) {
    const Square& square = squares_[at];
    const int place = play.place_of(at);
    const int16_t weight = std::min(play.weight_of(at), kHeaviestWeight);
    const float rest = std::min(play.score - weight * square.mean_score, kHighestScore);
    const auto ease = int16_t(kPerHalving * rough_log(play.words / (kPlenty * square.fit[place])));
    for (int first = 0; first < kMaxLetters; first += simd::kWidth) {
      const simd::Shorts penalty =
          simd::min(simd::load(&rarity_[place][first]) + ease, simd::Shorts{});
      const simd::Shorts score = simd::load(&scores_[first]) * int16_t(weight * kEighths) +
                                 int16_t(rest * kEighths) + penalty +
                                 simd::load(&square.barred[first]);
      int16_t* best = &prospects_.letter_score[first];
      simd::store(best, simd::max(score, simd::load(best)));
    }
  }
}

}  // namespace rackmill
