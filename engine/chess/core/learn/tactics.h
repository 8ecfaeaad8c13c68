// What stands attacked, and what captures would win. Values are in pawns, and pins are ignored.
#pragma once

#include "rules/position.h"

namespace rackmill::chess {

// The king counts as more than all else, and an empty square as nothing.
inline constexpr int kValues[] = {1, 3, 3, 5, 9, 100, 0};

struct Attacks {
  Attacks(const Position& position, int side);

  std::array<Squares, kKinds> by_kind{};
  Squares once = 0, twice = 0;
  int mobility = 0;  // the squares that its pieces, other than pawns and the king, could go to
};

// What the side wins by starting to capture on a square, if either may stop at any time.
int exchange_gain(const Position& position, int side, int square, int victim, Squares present);
// The same for one capture or quiet move, which may lose material.
int exchange_value(const Position& position, Move move);

// The pieces that one side could win.
struct Threats {
  Threats(const Position& position, int side, const Attacks& attacks);

  Squares victims = 0;
  int best = 0, second = 0;
};

// A line from a bishop, rook or queen through one enemy piece to a more valuable one.
struct Pins {
  Pins(const Position& position, int pinning_side);

  Squares pinned = 0, pinning = 0, behind = 0, to_king = 0;
};

// The squares from which the side could give check and not be captured.
Squares safe_checks(const Position& position, int side, const Attacks& own, const Attacks& theirs);
// Those of them where a guarded queen would stand beside the king, which is the usual mate.
Squares contact_checks(const Position& position, int side, const Attacks& own,
                       const Attacks& theirs);

struct PawnStructure {
  PawnStructure(const Position& position, int side);

  Squares isolated, doubled, backward, passed, chained;
};

}  // namespace rackmill::chess
