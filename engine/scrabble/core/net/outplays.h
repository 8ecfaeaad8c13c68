// Finds plays that use a whole rack: bingos, and plays that go out.
#pragma once

#include "movegen/spots.h"

namespace rackmill {

// A rack, and whether all its tiles make a word. A second blank is treated as the most common
// letter, since trying every pair of letters would cost more than all the net's other inputs.
struct WholeRack {
  WholeRack(const LookupTables& tables, std::span<const Tile> tiles);

  bool makes_words() const { return through != 0; }

  Key letters = 0;
  LetterSet kinds = 0;
  uint64_t through = 0;  // a bit for each Through that makes a word, except kThroughSeveral
  int size = 0;
  int points = 0;
  bool has_blank = false;
};

class OutplayFinder {
 public:
  explicit OutplayFinder(const LookupTables& tables) : tables_(tables) {}

  // Indexes the board's spots. `spots` must be up to date, and not change while this is in use.
  void start(Spots& spots);

  // Returns the approximate score of the best play that uses the whole rack, or 0 if there is none.
  int best_score(const WholeRack& rack) const;

 private:
  bool fits(const Spot& spot, Key letters) const;

  const LookupTables& tables_;
  const Spots* spots_ = nullptr;
  std::array<std::vector<const Spot*>, kRackSize + 1> by_size_;
};

}  // namespace rackmill
