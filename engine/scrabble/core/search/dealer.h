// Deals the tiles that the mover cannot see: the opponent's rack and the bag.
#pragma once

#include <unordered_map>

#include "movegen/generator.h"
#include "rules/game.h"

namespace rackmill {

// How to infer the opponent's leave from their last move. The leaves are samples from a Metropolis
// chain, in which a leave is likely if the move was close to the best for the rack that it implies.
struct Inference {
  double regret;  // a leave is e times less likely for each this many points that the move lost
  int steps;      // of the chain between two deals; too few make errors look smaller than they are
};

// By default the opponent keeps any tiles that the position gives them, and the rest are shuffled.
class Dealer {
 public:
  Dealer(const LookupTables& tables, Generator& generator, const Position& position, Random random)
      : tables_(tables), generator_(generator), position_(position), shuffles_(random) {}

  // Infers the opponent's leave. It does nothing unless the move is a placement that kept a tile.
  void infer(const std::optional<Move>& last_move, Inference inference, Random random);
  // Deals these bags in turn. The mover draws from a bag's start.
  void use_bags(std::vector<std::vector<Tile>> bags) { bags_ = std::move(bags); }

  Game next();

  const Position& position() const { return position_; }
  // The generator's calls so far.
  int64_t nodes() const { return std::ssize(regrets_); }

 private:
  Game with_bag(std::span<const Tile> bag) const;
  void walk(int steps);
  Rack leave() const;
  Equity regret();

  const LookupTables& tables_;
  Generator& generator_;
  Position position_;
  Random shuffles_;
  std::vector<std::vector<Tile>> bags_;
  size_t dealt_ = 0;

  Inference inference_{};
  Position before_;  // as the opponent saw it
  Move last_move_;
  std::vector<Tile> unseen_;  // the first kept_ of them are the current guess
  int kept_ = 0;
  std::unordered_map<uint64_t, Equity> regrets_;  // by leave
  Random guesses_{0};
};

}  // namespace rackmill
