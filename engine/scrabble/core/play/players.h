// How each kind of player chooses a move.
#pragma once

#include "search/endgame.h"
#include "search/sim.h"

namespace rackmill {

// As it stands, HastyBot. While the bag holds more than `bag` tiles, a player looks at its `top`
// moves: a net judges them, or one is drawn with probability proportional to exp(equity / T).
// A sim goes on rolling them out once the bag is empty, unless the endgame is searched.
struct Player {
  bool has_net = false;
  double temperature = 0;
  int top = 1;
  int bag = 0;
  int endgame_plies = 0;
  int sim_plies = 0;
  int sim_iterations = 0;
};

// Every choice that needs no net.
class Chooser {
 public:
  Chooser(const Tables& tables, const WinTable& wins)
      : tables_(tables), wins_(wins), generator_(tables), endgame_(tables.tiles(), generator_) {}
  Chooser(const Chooser&) = delete;

  Move choose(const Position& position, const Player& player, Random& random);
  Generator& generator() { return generator_; }

 private:
  Move sample(const Position& position, const Player& player, Random& random);
  Move simulate(Position position, const Player& player, Random& random);

  const Tables& tables_;
  const WinTable& wins_;
  Generator generator_;
  Endgame endgame_;
  std::optional<Simulator> simulator_;
  std::vector<double> cumulative_;
};

// The index of the candidate to play, given the net's outputs for each.
size_t choose_by_net(std::span<const Move> candidates, const float* values, const float* spreads);

}  // namespace rackmill
