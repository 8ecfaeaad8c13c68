// A position with the moves that led to it, and the ways in which a game ends.
#pragma once

#include <algorithm>
#include <string_view>

#include "rules/position.h"

namespace rackmill::chess {

class Game {
 public:
  explicit Game(const Position& start) : positions_{start} {}

  void restart(const Position& start) {
    positions_.assign(1, start);
    moves_.clear();
  }

  int plies() const { return int(moves_.size()); }
  // `back` counts plies into the past.
  const Position& position(int back = 0) const { return positions_[plies() - back]; }
  Move last_move(int back = 0) const { return moves_[plies() - 1 - back]; }

  void play(Move legal) {
    positions_.push_back(position().after(legal));
    moves_.push_back(legal);
  }

  // Counts the occurrences of a position in this game, including the current position.
  int times_seen(const Position& wanted) const {
    const int reach = std::min(wanted.quiet_plies, plies());
    return int(std::count_if(positions_.end() - 1 - reach, positions_.end(),
                             [&](const Position& each) { return each.repeats(wanted); }));
  }

  // Returns how the game ended, or "" while it goes on. A draw that could be claimed ends it.
  std::string_view ending() const {
    const Position& now = position();
    if (!now.has_legal_move()) return now.checkers() ? "checkmate" : "stalemate";
    if (now.lacks_mating_material()) return "insufficient material";
    if (times_seen(now) >= 3) return "threefold repetition";
    return now.quiet_plies >= 100 ? "fifty moves" : "";
  }

 private:
  std::vector<Position> positions_;
  std::vector<Move> moves_;
};

}  // namespace rackmill::chess
