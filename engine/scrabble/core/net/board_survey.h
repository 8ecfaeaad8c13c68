// Estimates the plays that a board offers to a random rack, by combining its lanes' estimates.
#pragma once

#include "net/lane_survey.h"

namespace rackmill {

// LaneProspects explains the fields that have no comment.
struct BoardProspects {
  BySizeAndBand plays{};
  BySizeAndBand lanes{};      // how many lanes are likely to have such a play
  BySizeAndBand best_lane{};  // the chance in the likeliest of them
  ByLetter<int16_t> letter_score{};
  ByLetter<int16_t> second_letter_score{};  // the letter's score in its second-best lane
  ByLetter<float> bingo_hooks{};
  ByLetter<float> eights_through{};
  float sevens = 0;
  std::array<Key, kLanes> lane_keys{};  // equal for lanes that offer the same plays
};

// Caches recent lanes' results, since a move changes few lanes. Each thread needs its own. Results
// depend only on the board.
class BoardSurveyor {
 public:
  BoardSurveyor(const TileSet& tiles, const WordOdds& odds) : lane_surveyor_(tiles, odds) {}

  // `spots` must have been updated for this board.
  BoardProspects survey(const Board& board, Spots& spots);

 private:
  static constexpr int kRememberedPerLane = 32;

  struct Remembered {
    LaneProspects prospects;
    Key key = 0;
  };

  const LaneProspects& prospects_of(const Board& board, Spots& spots, int lane, Key key);

  LaneSurveyor lane_surveyor_;
  std::vector<Remembered> remembered_ = std::vector<Remembered>(kLanes * kRememberedPerLane);
};

}  // namespace rackmill
