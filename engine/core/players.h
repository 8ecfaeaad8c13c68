// How each kind of player chooses a move.
#pragma once

#include "endgame.h"
#include "random.h"

namespace rackmill {

// As it stands, HastyBot. While the bag holds more than `bag` tiles, a player looks at its `top`
// moves: a net judges them, or one is drawn with probability proportional to exp(equity / T).
struct Player {
  bool has_net = false;
  double temperature = 0;
  int top = 1;
  int bag = 0;
  int endgame_plies = 0;
};

// Every choice that needs no net.
class StaticChooser {
 public:
  StaticChooser(const TileSet& tiles, Generator& generator)
      : generator_(generator), endgame_(tiles, generator) {}

  Move choose(const Position& position, const Player& player, Random& random);

 private:
  Move sample(const Position& position, const Player& player, Random& random);

  Generator& generator_;
  Endgame endgame_;
  std::vector<double> cumulative_;
};

// The index of the candidate to play, given the net's outputs for each.
size_t choose_by_net(std::span<const Move> candidates, const float* values, const float* spreads);

}  // namespace rackmill
