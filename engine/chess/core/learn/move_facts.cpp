// The features of each legal move, computed from the position after it.
#include "learn/features.h"

namespace rackmill::chess {
namespace {

using OfMove = Feature<kMoveFeatures>;

constexpr int kMatingGain = 20;
constexpr int kMostPiecesInStalemate = 8;  // with more, stalemate is too rare to check for

int distance(int a, int b) {
  return std::max(std::abs(file_of(a) - file_of(b)), std::abs(rank_of(a) - rank_of(b)));
}

int pressure(const Position& position, int side, const Attacks& attacks) {
  const Squares zone = king_attacks(position.king(1 - side));
  return count(zone & attacks.once) + count(zone & attacks.twice);
}

class MoveWriter {
 public:
  MoveWriter(const View& view, Move move, uint8_t* row)
      : view_(view),
        before_(view.position),
        move_(move),
        after_(before_.after(move)),
        own_(after_, kWhite),
        theirs_(after_, kBlack),
        reach_(attacks(kWhite, after_.board[move.to], move.to, after_.occupied())),
        row_(row) {}

  // Writes the features. Returns the material that the move wins, minus what the best reply wins.
  int write() {
    write_kind();
    write_threats();
    write_activity();
    write_history();
    return write_safety();
  }

 private:
  void set(OfMove feature, int value, int one = 1) { row_[feature.index] = scaled(value, one); }
  void flag(OfMove feature, Squares any) { row_[feature.index] = any ? kOne : 0; }
  // Writes a signed change as 1 + change / one.
  void set_change(OfMove feature, int change, int one) { set(feature, one + change, one); }

  void write_kind() {
    const Kind moved = before_.board[move_.from], captured = before_.captured_by(move_);
    flag("capture", captured != kNone);
    set("captured", kValues[captured], 4);
    flag("trade", kValues[captured] == kValues[moved] && has(theirs_.once, move_.to));
    flag("en_passant", before_.is_en_passant(move_));
    flag("castles", before_.is_castling(move_));
    flag("queens", move_.promotion == kQueen);
    flag("underpromotes", move_.promotion < kQueen);
    flag("passed_pawn", moved == kPawn && has(PawnStructure(after_, kWhite).passed, move_.to));
    set_change("advance", rank_of(move_.to) - rank_of(move_.from), 4);
    set("distance", distance(move_.from, move_.to), 4);
  }

  int write_safety() {
    const bool is_contested = has(theirs_.once, move_.to);
    const int taken = kValues[before_.captured_by(move_)] +
                      (move_.promotion == kNone ? 0 : kValues[move_.promotion] - 1);
    const int exchange = is_contested ? exchange_value(before_, move_) : taken;
    const Squares onlookers = after_.attackers(move_.to, after_.occupied());
    set("exchange_gain", exchange, 4);
    set("exchange_loss", -exchange, 4);
    flag("loses_exchange", exchange < 0);
    set("attackers", count(onlookers & after_.sides[kBlack]), 2);
    set("defenders", count(onlookers & after_.sides[kWhite]), 2);
    for (int square : Bits(onlookers & after_.sides[kBlack])) {
      if (kValues[after_.board[square]] < kValues[after_.board[move_.to]])
        flag("attacked_by_less", 1);
    }

    const Threats exposure(after_, kBlack, theirs_);
    const int exposed = has(own_.once, after_.king(kBlack)) ? write_check() : exposure.best;
    if (count(after_.sides[kBlack]) <= kMostPiecesInStalemate) {
      flag("stalemate", !has(own_.once, after_.king(kBlack)) && !after_.has_legal_move());
    }
    flag("escape", has(view_.can_lose.victims, move_.from) && !has(exposure.victims, move_.to));
    set("rescues", view_.can_lose.best - exposure.best, 4);
    set("exposed", exposure.best, 4);
    set("exposed_too", exposure.second, 4);
    flag("newly_exposed", exposure.victims & ~view_.can_lose.victims & ~only(move_.to));
    set("gain", std::min(taken - exposed, 9), 4);
    set("loss", exposed - taken, 4);
    return taken - exposed;
  }

  // Writes the features of a check. Returns the material that the best legal reply wins, since the
  // opponent must answer the check and cannot capture elsewhere.
  int write_check() {
    const std::vector<Move> replies = after_.legal_moves();
    flag("check", 1);
    flag("discovered_check", after_.checkers() & ~only(move_.to));
    flag("mate", replies.empty());
    set("few_replies", 1, std::max(int(replies.size()), 1));
    int best = replies.empty() ? -kMatingGain : 0;
    for (Move reply : replies) best = std::max(best, exchange_value(after_, reply));
    return best;
  }

  void write_threats() {
    const Threats threats(after_, kWhite, own_);
    const Squares fresh = threats.victims & ~view_.can_win.victims;
    set("threat", threats.best, 4);
    flag("new_threat", fresh & reach_);
    flag("discovered_threat", fresh & ~reach_);
    flag("fork", count(reach_ & (threats.victims | after_.pieces(kBlack, kKing))) > 1);
    flag("attacks_pawn", reach_ & after_.pieces(kBlack, kPawn));
    flag("attacks_knight", reach_ & after_.pieces(kBlack, kKnight));
    flag("attacks_bishop", reach_ & after_.pieces(kBlack, kBishop));
    flag("attacks_rook", reach_ & after_.pieces(kBlack, kRook));
    flag("attacks_queen", reach_ & after_.pieces(kBlack, kQueen));
    flag("guards", reach_ & view_.can_lose.victims & after_.sides[kWhite]);
    flag("pins", pins_more());
    flag("unpins", has(view_.their_pins.behind, move_.from));
  }

  bool pins_more() const {
    const Kind kind = after_.board[move_.to];
    const Squares targets = after_.sides[kBlack] & ~after_.kinds[kPawn];
    if (kind < kBishop || kind > kQueen || !(reach_ & targets)) return false;
    return has(Pins(after_, kWhite).pinning, move_.to);
  }

  void write_activity() {
    const int king = after_.king(kBlack);
    set("reach", count(reach_ & ~after_.sides[kWhite]), 8);
    set_change("mobility", own_.mobility - view_.own.mobility, 16);
    set_change("their_mobility", theirs_.mobility - view_.theirs.mobility, 16);
    set("king_pressure", pressure(after_, kWhite, own_), 4);
    set("their_king_pressure", pressure(after_, kBlack, theirs_), 4);
    set("safe_checks", count(safe_checks(after_, kWhite, own_, theirs_)), 2);
    set("their_safe_checks", count(safe_checks(after_, kBlack, theirs_, own_)), 2);
    flag("contact_check", contact_checks(after_, kWhite, own_, theirs_));
    flag("their_contact_check", contact_checks(after_, kBlack, theirs_, own_));
    set("king_flights", count(king_attacks(king) & ~after_.sides[kBlack] & ~own_.once), 4);
    set("king_distance", distance(move_.to, king), 4);
    set_change("nears_king", distance(move_.from, king) - distance(move_.to, king), 4);
  }

  void write_history() {
    const Game& game = view_.game;
    if (game.plies() < 1) return;
    const int arrived = view_.last_move().to;
    flag("takes_last_mover", move_.to == arrived);
    flag("recapture", move_.to == arrived && view_.last_capture() != kNone);
    flag("attacks_last_mover", has(reach_ & after_.sides[kBlack], arrived));
    if (game.plies() < 2) return;
    const Move own = view_.last_move(1);
    flag("same_piece", move_.from == own.to);
    flag("goes_back", move_.from == own.to && move_.to == own.from);
    if (after_.quiet_plies >= 4) {
      set("repeats", game.times_seen(game.position().after(view_.seen(move_))));
    }
  }

  const View& view_;
  const Position& before_;
  const Move move_;
  const Position after_;
  const Attacks own_, theirs_;
  const Squares reach_;  // what the piece attacks from its new square
  uint8_t* const row_;
};

}  // namespace

[[gnu::flatten]] void write_move_facts(const View& view, uint8_t* moves) {
  std::vector<int> gains;
  gains.reserve(view.moves.size());
  for (Move move : view.moves) {
    gains.push_back(MoveWriter(view, move, moves + gains.size() * kMoveWidth).write());
  }
  const int best = gains.empty() ? 0 : std::ranges::max(gains);
  for (int gain : gains) {
    moves[OfMove("shortfall").index] = scaled(std::min(best - gain, 12), 4);
    moves[OfMove("safest").index] = scaled(gain == best);
    moves += kMoveWidth;
  }
}

}  // namespace rackmill::chess
