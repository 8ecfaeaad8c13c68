// Follows a recorded game turn by turn, and checks it against the plain rules.
#pragma once

#include <optional>

#include "rules/position.h"

namespace rackmill {

// Each method throws InputError or RecordError, naming the fault.
class Referee {
 public:
  // With `partial_racks`, a record may show only some of a player's tiles.
  Referee(const Lexicon& lexicon, bool partial_racks);

  // The position's racks are always empty, since a record may not show them in full.
  const Position& position() const { return position_; }
  bool went_out() const { return hands_[1 - position_.mover].size == 0; }
  bool is_over() const { return went_out() || position_.scoreless >= kScorelessLimit; }

  void play(const Rack& rack, const Move& move);

  // Returns each seat's final rack, if the turns played determine both.
  std::optional<std::array<Rack, 2>> deduce_leftovers() const;
  Position last_position(const std::array<Rack, 2>& leftovers) const;

 private:
  struct Hand {
    int size = kRackSize;
    Rack kept{};    // the tiles kept on the player's last move
    Rack thrown{};  // the tiles exchanged on that move, which cannot have been drawn straight back
  };

  void check_rack(const Rack& rack, const Hand& own, const Hand& opponents) const;

  const Lexicon* lexicon_;
  bool partial_racks_;
  Position position_;
  std::array<Hand, 2> hands_{};
  TileCounts off_board_{};
};

}  // namespace rackmill
