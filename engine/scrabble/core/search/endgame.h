// Endgame search: one negamax serves the quick search used in games and the exact solver.
// Once the bag is empty both racks are known. Two passes in a row end the game.
#pragma once

#include <deque>
#include <functional>

#include "search/endgame_order.h"

namespace rackmill {

inline constexpr int kMaxQuickPlies = 6;

// Beyond this spread an endgame search almost never changes who wins.
inline constexpr int kCloseEndgame = 60;

inline bool is_close_endgame(const Position& position) {
  return position.bag == 0 && std::abs(position.spread()) <= kCloseEndgame;
}

// Limits on an endgame search. The defaults set no limit, which gives the exact solver.
struct EndgameLimits {
  static constexpr int kNone = 10'000;

  int plies = kNone;  // past this depth both sides play as HastyBot does

  // Final spreads at or below `worst` count as equally bad, at or above `best` as equally good.
  int worst = -kNone;
  int best = kNone;

  size_t moves = kAllMoves;     // how many moves a position lists, by static equity
  size_t width = kAllMoves;     // how many of those it tries, best estimate first
  int64_t nodes = INT64_MAX;    // calls of the generator; unlike a time limit, this is repeatable
  bool greedy_replies = false;  // the opponent plays as HastyBot does, and does not search

  // Takes the first win it finds, and otherwise the best spread.
  static constexpr EndgameLimits quick(int depth) {
    return {.plies = depth,
            .best = 1,
            .moves = size_t(60 * depth),
            .width = size_t(5 * depth),
            .nodes = int64_t{8} << 2 * depth};
  }
};

struct EndgameResult {
  Move move;
  int value;       // the mover's change in spread
  bool cut_short;  // it ran out of nodes
};

class Endgame {
 public:
  // `poll` is called now and then during a long search, and may throw to end it.
  Endgame(
      const TileSet& tiles, Generator& generator, std::function<void()> poll = [] {})
      : tiles_(tiles), generator_(generator), order_(tiles), poll_(std::move(poll)) {}

  EndgameResult search(const Position& position, const EndgameLimits& limits);

  // The generator's calls in all searches so far.
  int64_t nodes() const { return nodes_; }

 private:
  static constexpr int kNodesBetweenPolls = 4096;

  // A transposition table entry, with bounds on a position's value.
  struct Known {
    uint64_t key;
    int16_t lower, upper;
  };

  int negamax(const Position& position, bool opponent_passed, int ply, int alpha, int beta);
  int search_moves(const Position& position, bool opponent_passed, int ply, int alpha, int beta);
  std::span<const EndgameMove> moves_to_try(const Position& position, int ply);
  int playout(const Position& position, bool opponent_passed);
  int play_greedily(Position position, bool opponent_passed, auto&& value_after);
  int both_stuck_value(const Position& position) const;

  const TileSet& tiles_;
  Generator& generator_;
  EndgameOrder order_;
  std::function<void()> poll_;
  EndgameLimits limits_;
  int64_t nodes_ = 0;
  int64_t first_node_ = 0;  // of this search
  int64_t next_poll_ = kNodesBetweenPolls;
  bool cut_short_ = false;
  Move best_move_;
  std::deque<std::vector<EndgameMove>> moves_by_ply_;  // a deque keeps references valid
  std::vector<Known> known_;  // only the solver uses it; other searches repeat few positions
};

}  // namespace rackmill
