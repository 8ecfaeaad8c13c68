// Attacks, static exchange evaluation, pins and pawn structure. Values are in pawns. Attacks and
// exchanges ignore pins.
#pragma once

#include "rules/position.h"

namespace rackmill::chess {

// Piece values by Kind. The king outweighs everything else, and an empty square is 0.
inline constexpr int kValues[] = {1, 3, 3, 5, 9, 100, 0};

struct Attacks {
  Attacks(const Position& position, int side);

  std::array<Squares, kKinds> by_kind{};
  Squares once = 0, twice = 0;
  int mobility = 0;  // the squares that its pieces, other than pawns and the king, could go to
};

// Static exchange evaluation: the material that `side` wins by capturing a piece worth `victim` on
// `square`, if either side may stop capturing at any time. It is never negative.
int exchange_gain(const Position& position, int side, int square, int victim, Squares present);
// Static exchange evaluation of a given capture or quiet move. It may be negative.
int exchange_value(const Position& position, Move move);

// The enemy pieces that a side can capture at a profit, and the two largest profits.
struct Threats {
  Threats(const Position& position, int side, const Attacks& attacks);

  Squares victims = 0;
  int best = 0, second = 0;
};

// A side's pins: a bishop, rook or queen attacks an enemy piece with a more valuable one behind it.
struct Pins {
  Pins(const Position& position, int pinning_side);

  Squares pinned = 0, pinning = 0, behind = 0, to_king = 0;
};

// The squares from which the side could give check and not be captured.
Squares safe_checks(const Position& position, int side, const Attacks& own, const Attacks& theirs);
// The safe checks by a defended queen next to the king, which is the most common mate.
Squares contact_checks(const Position& position, int side, const Attacks& own,
                       const Attacks& theirs);

struct PawnStructure {
  PawnStructure(const Position& position, int side);

  Squares isolated, doubled, backward, passed, chained;
};

}  // namespace rackmill::chess
