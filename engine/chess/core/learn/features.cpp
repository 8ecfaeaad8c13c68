#include "learn/features.h"

namespace rackmill::chess {
namespace {

using OfSquare = Feature<kSquareFeatures>;

constexpr int kRecentPlies = 6;  // "arrived" and "left" halve each ply, down to 1 / kOne

// An attacker counts 1 / value squared, so that cheap pieces control most. The king counts as 4.
constexpr int kControl[] = {32'400, 3'600, 3'600, 1'296, 400, 2'025};

int material(const Position& position, int side) {
  int total = 0;
  for (int kind = kPawn; kind < kKing; ++kind) {
    total += kValues[kind] * count(position.pieces(side, Kind(kind)));
  }
  return total;
}

class SquareWriter {
 public:
  SquareWriter(const View& view, uint8_t* squares)
      : view_(view), position_(view.position), squares_(squares) {}

  void write() {
    write_pieces_and_control();
    write_recency();
    for (const Pins* pins : {&view_.own_pins, &view_.their_pins}) {
      mark("pinned", pins->pinned);
      mark("pinning", pins->pinning);
      mark("behind_pin", pins->behind);
      mark("pinned_to_king", pins->to_king);
    }
    for (int side : {kWhite, kBlack}) {
      const PawnStructure pawns(position_, side);
      mark("isolated", pawns.isolated);
      mark("doubled", pawns.doubled);
      mark("backward", pawns.backward);
      mark("passed", pawns.passed);
      mark("chained", pawns.chained);
    }
    for (int square : Bits(view_.can_win.victims | view_.can_lose.victims)) {
      const int taker = 1 - position_.side_at(square), value = kValues[position_.board[square]];
      at(square, "hanging") =
          scaled(exchange_gain(position_, taker, square, value, position_.occupied()), 4);
    }
    for (Move move : view_.moves) at(move.from, "moves") += scaled(1, 8);
    mark("undefended", (position_.sides[kWhite] & ~view_.own.once) |
                           (position_.sides[kBlack] & ~view_.theirs.once));
    mark("checks", position_.checkers());
    mark("may_castle", position_.castling);
    if (position_.en_passant != kNoSquare) mark("en_passant", only(position_.en_passant));
  }

 private:
  uint8_t& at(int square, OfSquare feature, int offset = 0) {
    return squares_[square * kSquareWidth + feature.index + offset];
  }

  void mark(OfSquare feature, Squares set) {
    for (int square : Bits(set)) at(square, feature) = kOne;
  }

  void write_pieces_and_control() {
    std::array<std::array<int, kSquares>, 2> control{};
    for (int from : Bits(position_.occupied())) {
      const int side = position_.side_at(from);
      const Kind kind = position_.board[from];
      const Squares attacked = attacks(side, kind, from, position_.occupied());
      at(from, "own_pawn", kKinds * side + kind) = kOne;
      for (int square : Bits(attacked)) {
        control[side][square] += kControl[kind];
        at(square, "own_pawn_looks", kKinds * side + kind) = kOne;
        at(square, "own_attackers", side) += scaled(1, 4);
      }
      if (side == kWhite) continue;
      // The opponent's moves are counted as pseudo-legal moves, since it is not their turn.
      const Squares pawn_moves =
          (attacked & position_.sides[kWhite]) | (ahead(side, only(from)) & ~position_.occupied());
      const Squares reached = kind == kPawn ? pawn_moves : attacked & ~position_.sides[side];
      at(from, "moves") = scaled(count(reached), 8);
    }
    for (int square = 0; square < kSquares; ++square) {
      const int total = control[kWhite][square] + control[kBlack][square];
      at(square, "control") = total ? scaled(control[kWhite][square], total) : kOne / 2;
    }
  }

  void write_recency() {
    for (int back = std::min(view_.game.plies(), kRecentPlies) - 1; back >= 0; --back) {
      const Move move = view_.last_move(back);
      at(move.to, "arrived") = at(move.from, "left") = uint8_t(kOne >> back);
    }
  }

  const View& view_;
  const Position& position_;
  uint8_t* const squares_;
};

uint8_t* append_zeros(std::vector<uint8_t>& bytes, size_t size) {
  bytes.resize(bytes.size() + size);
  return bytes.data() + bytes.size() - size;
}

}  // namespace

View::View(const Game& played)
    : game(played),
      is_flipped(played.position().mover == kBlack),
      position(is_flipped ? played.position().mirror() : played.position()),
      moves(position.legal_moves()),
      own(position, kWhite),
      theirs(position, kBlack),
      can_win(position, kWhite, own),
      can_lose(position, kBlack, theirs),
      own_pins(position, kWhite),
      their_pins(position, kBlack) {}

void write_squares(const View& view, uint8_t* squares) { SquareWriter(view, squares).write(); }

void write_game(const View& view, uint8_t* features) {
  const auto set = [&](Feature<kGameFeatures> feature, int value, int one = 1) {
    features[feature.index] = scaled(value, one);
  };
  const Position& position = view.position;
  const int own = material(position, kWhite), theirs = material(position, kBlack);
  set("in_check", position.checkers() != 0);
  set("own_material", own, 32);
  set("their_material", theirs, 32);
  set("lead", std::clamp(own - theirs, -8, 8) + 8, 8);
  set("own_pieces", count(position.sides[kWhite] & ~position.kinds[kPawn]), 8);
  set("their_pieces", count(position.sides[kBlack] & ~position.kinds[kPawn]), 8);
  set("legal_moves", int(view.moves.size()), 32);
  set("move_number", std::min(position.move_number, 96), 32);
  set("quiet_plies", std::min(position.quiet_plies, 100), 32);
  set("times_seen", view.game.times_seen(view.game.position()) - 1);
  set("has_history", view.game.plies() > 0);
  set("last_was_capture", view.last_capture() != kNone);
  set("last_took", kValues[view.last_capture()], 4);
  set("can_win", view.can_win.best, 4);
  set("can_lose", view.can_lose.best, 4);
  set("faces_contact_check", contact_checks(position, kBlack, view.theirs, view.own) != 0);
}

std::vector<Move> FeatureRows::add(const Game& game) {
  const View view(game);
  write_squares(view, append_zeros(squares, kSquares * kSquareWidth));
  write_game(view, append_zeros(games, kGameWidth));
  uint8_t* row = append_zeros(moves, view.moves.size() * move_width);
  if (move_width == kMoveWidth) write_move_facts(view, row);
  std::vector<Move> listed = view.moves;
  for (Move& move : listed) {
    const uint8_t promotion = move.promotion == kNone ? 0 : uint8_t(move.promotion);
    std::ranges::copy(std::array<uint8_t, kMoveNameBytes>{1, move.from, move.to, promotion}, row);
    row += move_width;
    move = view.seen(move);
  }
  move_counts.push_back(listed.size());
  return listed;
}

std::vector<uint8_t> FeatureRows::padded_moves(size_t fewest) const {
  for (size_t listed : move_counts) fewest = std::max(fewest, listed);
  std::vector<uint8_t> padded(move_counts.size() * fewest * move_width);
  auto next = moves.begin();
  for (size_t row = 0; row < move_counts.size(); ++row) {
    const size_t size = move_counts[row] * move_width;
    std::copy_n(next, size, padded.begin() + row * fewest * move_width);
    next += size;
  }
  return padded;
}

}  // namespace rackmill::chess
