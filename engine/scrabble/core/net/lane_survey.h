// Estimates the plays that one lane offers to a random rack, from the lane's spots.
#pragma once

#include "movegen/spots.h"
#include "net/word_odds.h"

namespace rackmill {

inline constexpr int kScoreBands = 8;
inline constexpr int kPlaySizes = 4;  // 1-2 tiles, 3-4, 5-6, and bingos
using ByBand = std::array<float, kScoreBands>;
using BySizeAndBand = std::array<float, kPlaySizes * kScoreBands>;

// Letter scores are kept in eighths of a point.
inline constexpr int kEighths = 8;

struct alignas(32) LaneProspects {
  // By play size and score band: the expected number of spots where a random rack reaches the band.
  BySizeAndBand plays{};
  // The best score for a rack that holds the letter, less a penalty if the word is hard to find.
  ByLetter<int16_t> letter_score{};
  // The expected number of bingos that use the letter as their hook, for a rack that holds it.
  ByLetter<float> bingo_hooks{};
  // The part of WordOdds::through_eights that fits through this letter's tiles on the board.
  ByLetter<float> eights_through{};
  // The share of seven-letter words that fit, summed over the spots.
  float sevens = 0;
};

class LaneSurveyor {
 public:
  LaneSurveyor(const TileSet& tiles, const WordOdds& odds);

  // `lane` is lane number `index` of the board, with all its spots.
  LaneProspects survey(const Board& board, const Lane& lane, int index);

 private:
  // What the cross-check of a square, or the tile on it, means for a word that covers it.
  struct alignas(32) Square {
    std::array<float, kPlaces> fit;  // the share of words whose letter there is allowed
    ByLetter<int16_t> barred;        // very low for a letter that is not allowed, else 0
    float mean_score;                // of the letters allowed
    float vowel_excess;              // their share of vowels, less the usual share
  };

  // A spot of two tiles or more.
  struct Play {
    const Spot& spot;
    int length;
    SquareSet crossed;
    float words = 0;  // the expected number of a random rack's words that fit
    float score = 0;  // their mean score
    int multiplier = 1;

    int place_of(int square) const { return place_in_word(square - spot.start, length); }
    int16_t weight_of(int square) const {
      return square_weight(kPremiums[spot.lane][square], crossed >> square & 1, multiplier);
    }
  };

  void describe_squares(const Board& board, const Lane& lane, int index);
  float words_through(const Board& board, const Play& play) const;
  float share_that_fits(const Play& play) const;
  void add_single_tile(const Lane& lane, const Spot& spot);
  void add_to_bands(int count, float words, float score, float doubt);
  void add_bingo(const Lane& lane, const Play& play, float fit);
  void add_letter_scores(const Play& play);

  const TileSet& tiles_;
  const WordOdds& odds_;
  ByLetter<int16_t> scores_{};
  std::array<ByLetter<int16_t>, kPlaces> rarity_{};  // the penalty for each letter in each place
  Square free_square_{};

  std::array<Square, kBoardSize> squares_{};
  SquareSet constrained_ = 0, letter_premiums_ = 0, word_premiums_ = 0;
  LaneProspects prospects_;
};

}  // namespace rackmill
