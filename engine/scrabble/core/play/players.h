// The kinds of player, and how each chooses a move.
#pragma once

#include "play/workspace.h"
#include "search/sim.h"

namespace rackmill {

// What a player is given to choose a move with.
struct Turn {
  const Position& position;
  const History& history;
  Workspace& workspace;
  Random& random;
};

// A player holds only its settings, so threads may share one.
class Player {
 public:
  // With `endgame_plies` above 0, any kind of player searches close endgames to that depth.
  explicit Player(int endgame_plies) : endgame_plies_(endgame_plies) {}
  virtual ~Player() = default;

  Move choose(const Turn& turn) const;

  // While the bag has tiles, the arena asks a net outside the core to choose among this many of the
  // best moves. It calls choose() only when there is nothing to ask.
  virtual int moves_for_outside_net() const { return 0; }

  // Whether the arena's caller chooses the move here, and not choose().
  virtual bool leaves_it_to_caller(const Position&) const { return false; }

 protected:
  bool searches(const Position& position) const {
    return endgame_plies_ > 0 && is_close_endgame(position);
  }

 private:
  virtual Move choose_own_way(const Turn& turn) const = 0;

  const int endgame_plies_;
};

// Plays the move of highest static equity, as HastyBot does.
class HastyPlayer : public Player {
 public:
  using Player::Player;

 private:
  Move choose_own_way(const Turn& turn) const override;
};

// While the bag holds more than `bag` tiles, draws one of the `top` moves with probability
// proportional to exp(equity / temperature). After that it plays as HastyBot does.
class SoftmaxPlayer : public Player {
 public:
  SoftmaxPlayer(double temperature, int top, int bag, int endgame_plies)
      : Player(endgame_plies), temperature_(temperature), top_(top), bag_(bag) {}

 private:
  Move choose_own_way(const Turn& turn) const override;

  const double temperature_;
  const int top_, bag_;
};

// Plays the best move of a simulation.
class SimPlayer : public Player {
 public:
  SimPlayer(const SimSettings& settings, int endgame_plies)
      : Player(endgame_plies), settings_(settings) {}

  // Returns the moves, best first. If none are given, the sim picks them. The opponent keeps any
  // tiles that the turn's position gives them. If `bags` are given, they are the deals.
  std::vector<SearchedMove> search(const Turn& turn, uint64_t seed, std::vector<Move> moves = {},
                                   std::vector<std::vector<Tile>> bags = {}) const;

 private:
  Move choose_own_way(const Turn& turn) const override;

  const SimSettings settings_;
};

// While the bag has tiles, lets the native net choose among those of its `top` moves that are near
// the best in static equity. After that it plays as HastyBot does.
class NativeNetPlayer : public Player {
 public:
  NativeNetPlayer(const NativeNet& net, int top, int endgame_plies)
      : Player(endgame_plies), net_(net), top_(top) {}

 private:
  Move choose_own_way(const Turn& turn) const override;

  const NativeNet& net_;
  const int top_;
};

// Lets a net that runs outside the core, such as an ONNX model, choose among its `top` moves.
class OutsideNetPlayer : public HastyPlayer {
 public:
  OutsideNetPlayer(int top, int endgame_plies) : HastyPlayer(endgame_plies), top_(top) {}

  int moves_for_outside_net() const override { return top_; }

 private:
  const int top_;
};

// A placeholder for a player whose moves the arena's caller chooses, such as one written in Python.
class OutsidePlayer : public HastyPlayer {
 public:
  using HastyPlayer::HastyPlayer;

  bool leaves_it_to_caller(const Position& position) const override { return !searches(position); }
};

// Returns the index of the candidate to play, given a net's outputs for each.
size_t choose_by_net(std::span<const Move> candidates, const float* values, const float* spreads);

}  // namespace rackmill
