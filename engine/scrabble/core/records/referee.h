// Validates a recorded game turn by turn, without using the move generator.
#pragma once

#include <optional>

#include "rules/position.h"

namespace rackmill {

// Which omissions and rule violations a record may have.
enum class Leniency {
  kNone,
  kUnknownTiles,  // it may show only some of a rack, and not name the tiles exchanged
  kAnalysis,      // it may also leave phonies on the board, and stop early
};

// Each method throws InputError or RecordError, naming the fault.
class Referee {
 public:
  Referee(const Lexicon& lexicon, Leniency leniency);

  // The position's racks are always empty, since a record may not show them in full.
  const Position& position() const { return position_; }
  bool went_out() const { return hands_[1 - position_.mover].size == 0; }
  bool is_over() const { return went_out() || position_.scoreless >= kScorelessLimit; }

  int score_of(const Move& move) const;
  void play(const Rack& rack, const Move& move);

  // Returns each seat's final rack, if the turns played determine both.
  std::optional<std::array<Rack, 2>> deduce_leftovers() const;
  // Checks the final racks and returns the final position. An unfinished game's racks are empty.
  Position last_position(const std::array<Rack, 2>& leftovers) const;

 private:
  struct Hand {
    int size = kRackSize;
    Rack kept{};    // the tiles kept on the player's last move
    Rack thrown{};  // the tiles exchanged on that move, which cannot have been drawn straight back
  };

  void check_rack(const Rack& rack, const Hand& own, const Hand& opponents) const;

  const Lexicon* lexicon_;
  Leniency leniency_;
  Position position_;
  std::array<Hand, 2> hands_{};
  TileCounts off_board_{};
};

}  // namespace rackmill
