// How likely a random rack is to hold a word of a given shape, counted from the lexicon's words.
#pragma once

#include "rules/position.h"

namespace rackmill {

// Indexed by letter - 1, as in a LetterSet.
template <class Item>
using ByLetter = std::array<Item, kMaxLetters>;

// Letter frequencies are kept for eight "places": the first, second, inner and last squares of
// short words (up to four letters), and the same of longer words.
inline constexpr int kPlaces = 8;
constexpr int place_in_word(int index, int length) {
  return (length > 4 ? 4 : 0) + (index == length - 1 ? 3 : std::min(index, 2));
}

struct WordOdds {
  explicit WordOdds(const Lexicon& lexicon);

  // By word length and tiles placed: how many such words a rack holds, on average, if the board
  // supplies whatever other letters they need.
  std::array<std::array<float, kRackSize + 1>, kBoardSize + 1> words_held{};
  // By word length and square: what a letter on the board there multiplies `words_held` by.
  std::array<std::array<ByLetter<float>, kBoardSize>, kBoardSize + 1> through{};
  // By letter and place: the share of words that have the letter there.
  ByLetter<std::array<float, kPlaces>> share{};
  // By place: the same share among the racks that hold the letter.
  std::array<ByLetter<float>, kPlaces> share_if_held{};
  ByLetter<float> through_eights{};  // the sum of `through` over an eight-letter word's squares
  ByLetter<float> held{};            // the chance that a rack holds the letter
  float mean_score = 0;              // of a tile
  float vowel_share = 0;             // of the tiles
};

// By letter, the chance that `draws` tiles taken from a pool of `total` include it.
ByLetter<float> chances_to_draw(const TileCounts& pool, int total, int draws);

// An approximate log2: exact at powers of two, and linear between them. Unlike libm's, it gives the
// same result on every CPU.
constexpr float rough_log(float value) {
  return float(std::bit_cast<int32_t>(value) - std::bit_cast<int32_t>(1.0f)) * 0x1p-23f;
}

}  // namespace rackmill
