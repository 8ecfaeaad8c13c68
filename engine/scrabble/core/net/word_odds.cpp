#include "net/word_odds.h"

namespace rackmill {
namespace {

// The number of ways to pick the word's tiles from a full bag.
double ways_to_draw(const TileSet& tiles, Word word) {
  std::array<int, kMaxLetters + 1> taken{};
  double ways = 1;
  for (Tile letter : word) {
    constexpr double kFromBlank = 0.1;  // keeps a word that needs a blank from vanishing
    ways *= std::max<double>(tiles.count(letter) - taken[letter], kFromBlank) / (taken[letter] + 1);
    ++taken[letter];
  }
  return ways;
}

}  // namespace

ByLetter<float> chances_to_draw(const TileCounts& pool, int total, int draws) {
  ByLetter<float> chances{};
  for (int draw = 0; draw < std::min(draws, total); ++draw) {
    const float one_tile = 1 / float(total - draw);
    for (int bit = 0; bit < kMaxLetters; ++bit) {
      chances[bit] += (1 - chances[bit]) * std::min(float(pool[bit + 1]) * one_tile, 1.0f);
    }
  }
  return chances;
}

WordOdds::WordOdds(const Lexicon& lexicon) {
  const TileSet& tiles = lexicon.tiles;
  std::array<double, kBoardSize + 1> ways_by_length{};
  std::vector<std::array<ByLetter<double>, kBoardSize>> ways_with(kBoardSize + 1);
  lexicon.words.for_each_word([&](Word word) {
    const double ways = ways_to_draw(tiles, word);
    ways_by_length[word.size()] += ways;
    for (size_t at = 0; at < word.size(); ++at) ways_with[word.size()][at][word[at] - 1] += ways;
  });

  std::array<ByLetter<double>, kPlaces> by_place{};
  std::array<double, kPlaces> place_totals{};
  for (int length = 2; length <= kBoardSize; ++length) {
    if (ways_by_length[length] == 0) continue;
    double held_chance = 1;
    for (int count = 1; count <= kRackSize; ++count) {
      held_chance *= double(kRackSize + 1 - count) / (tiles.total() + 1 - count);
      words_held[length][count] = float(ways_by_length[length] * held_chance);
    }
    for (int at = 0; at < length; ++at) {
      for (int bit = 0; bit < tiles.letters(); ++bit) {
        const double part = ways_with[length][at][bit] / ways_by_length[length];
        through[length][at][bit] = float(part / std::max(tiles.count(Tile(bit + 1)), 1));
        if (length == kRackSize + 1) through_eights[bit] += through[length][at][bit];
        if (length > kRackSize + 1) continue;
        by_place[place_in_word(at, length)][bit] += part;
        place_totals[place_in_word(at, length)] += part;
      }
    }
  }

  TileCounts bag{};
  for (Tile letter = 1; letter < tiles.kinds(); ++letter)
    bag[letter] = std::max(tiles.count(letter), 1);
  held = chances_to_draw(bag, tiles.total(), kRackSize);
  for (int bit = 0; bit < tiles.letters(); ++bit) {
    const Tile letter = Tile(bit + 1);
    vowel_share += float(tiles.count(letter) * tiles.is_vowel(letter)) / float(tiles.total());
    mean_score += float(tiles.count(letter) * tiles.score(letter)) / float(tiles.total());
    for (int place = 0; place < kPlaces; ++place) {
      if (place_totals[place] == 0) continue;
      share[bit][place] = float(by_place[place][bit] / place_totals[place]);
      share_if_held[place][bit] = share[bit][place] / held[bit];
    }
  }
}

}  // namespace rackmill
