// Plays whole games between static players.
#pragma once

#include "endgame.h"
#include "records.h"

namespace rackmill {

// Draws among the `top` moves with probability proportional to exp(equity / temperature), while
// the bag holds more than `bag` tiles, and plays the best move after that. As it stands, HastyBot.
struct Softmax {
  double temperature = 0;
  int top = 1;
  int bag = 0;
};

struct PlaySettings {
  uint64_t seed = 0;
  std::array<Softmax, 2> players;  // the first of them starts the even-numbered games
  double opening_plies = 0;        // the mean number of sampled plies
  int endgame_plies = 0;
};

// Game n depends on the settings and n alone.
GameColumns<Owned> play_games(const Tables& tables, const PlaySettings& settings, uint64_t first,
                              int count);

}  // namespace rackmill
