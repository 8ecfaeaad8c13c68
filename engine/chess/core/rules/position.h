// A position, and the rules that lead from it to the next.
#pragma once

#include <vector>

#include "rules/squares.h"

namespace rackmill::chess {

// Castling is encoded as a king move of two squares.
struct Move {
  uint8_t from = 0, to = 0;
  Kind promotion = kNone;

  Move mirror() const { return {uint8_t(mirrored(from)), uint8_t(mirrored(to)), promotion}; }
  bool operator==(const Move&) const = default;
};

// Each side has exactly one king, and the side that has just moved is not in check.
struct Position {
  std::array<Squares, kKinds> kinds{};
  std::array<Squares, 2> sides{};
  Squares castling = 0;        // the rooks that may still castle
  int en_passant = kNoSquare;  // set only if that capture is legal
  int mover = kWhite;
  int quiet_plies = 0;  // the halfmove clock: plies since a capture or a pawn move
  int move_number = 1;
  std::array<Kind, kSquares> board;

  Position() { board.fill(kNone); }

  int waiter() const { return 1 - mover; }
  Squares occupied() const { return sides[kWhite] | sides[kBlack]; }
  Squares pieces(int side, Kind kind) const { return sides[side] & kinds[kind]; }
  int king(int side) const { return first(pieces(side, kKing)); }
  int side_at(int square) const { return has(sides[kBlack], square); }

  // Both sides' pieces that attack a square, if only the `present` ones stood on the board.
  Squares attackers(int square, Squares present) const {
    return present &
           ((pawn_attacks(kWhite, only(square)) & pieces(kBlack, kPawn)) |
            (pawn_attacks(kBlack, only(square)) & pieces(kWhite, kPawn)) |
            (knight_attacks(square) & kinds[kKnight]) | (king_attacks(square) & kinds[kKing]) |
            (bishop_attacks(square, present) & (kinds[kBishop] | kinds[kQueen])) |
            (rook_attacks(square, present) & (kinds[kRook] | kinds[kQueen])));
  }
  // The pieces that would attack a square along a line, if nothing stood between.
  Squares sliders_in_line(int square) const {
    const auto& lines = tables::kReach[square].lines;
    return ((lines[1] | lines[3]) & (kinds[kBishop] | kinds[kQueen])) |
           ((lines[0] | lines[2]) & (kinds[kRook] | kinds[kQueen]));
  }
  int cheapest(Squares among) const {
    Squares found = among;
    for (int kind = kQueen; kind >= kPawn; --kind) {
      found = among & kinds[kind] ? among & kinds[kind] : found;
    }
    return first(found);
  }
  Squares checkers() const { return attackers(king(mover), occupied()) & sides[waiter()]; }

  bool is_en_passant(Move move) const { return move.to == en_passant && board[move.from] == kPawn; }
  bool is_castling(Move move) const {
    return board[move.from] == kKing && (move.from - move.to == 2 || move.to - move.from == 2);
  }
  Kind captured_by(Move move) const { return is_en_passant(move) ? kPawn : board[move.to]; }

  bool allows(Move move) const;
  std::vector<Move> legal_moves() const;
  bool has_legal_move() const;
  // Whether neither side has enough material to mate by any series of legal moves.
  bool lacks_mating_material() const;
  bool repeats(const Position& earlier) const {
    return sides == earlier.sides && kinds == earlier.kinds && mover == earlier.mover &&
           castling == earlier.castling && en_passant == earlier.en_passant;
  }

  Position after(Move legal) const;
  // The same position with the colours swapped and the board flipped.
  Position mirror() const;
  void put(int side, Kind kind, int square);
  // Sets the en passant square, if a capture there is legal.
  void offer_en_passant(int square);

 private:
  void clear(int square);
  Squares targets(int from) const;
  Squares castling_targets() const;
  bool keeps_king_safe(Move move) const;
  bool any_legal(auto&& accepts) const;
};

uint64_t perft(const Position& position, int depth);

}  // namespace rackmill::chess
