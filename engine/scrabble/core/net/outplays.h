// Finds whether a rack can be played whole: as a bingo, or to go out.
#pragma once

#include "movegen/spots.h"

namespace rackmill {

// A rack with the words that it makes. A second blank is taken for the commonest letter, since
// trying every pair of letters would cost more than the rest of a net's inputs.
struct WholeRack {
  WholeRack(const LookupTables& tables, std::span<const Tile> tiles);

  bool makes_words() const { return through != 0; }

  Key letters = 0;
  LetterSet kinds = 0;
  uint64_t through = 0;  // a bit for each Through, short of several letters, that makes a word
  int size = 0;
  int points = 0;
  bool has_blank = false;
};

class OutplayFinder {
 public:
  explicit OutplayFinder(const LookupTables& tables) : tables_(tables) {}

  // `spots` must have been updated for the board, and stay so.
  void start(Spots& spots);

  // About what the rack's best play of all its tiles scores, or 0 if it has none.
  int best_score(const WholeRack& rack) const;

 private:
  bool fits(const Spot& spot, Key letters) const;

  const LookupTables& tables_;
  const Spots* spots_ = nullptr;
  std::array<std::vector<const Spot*>, kRackSize + 1> by_size_;
};

}  // namespace rackmill
