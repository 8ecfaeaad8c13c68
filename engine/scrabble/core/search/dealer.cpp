#include "search/dealer.h"

namespace rackmill {

void Dealer::infer(const std::optional<Move>& last_move, Inference inference, Random random) {
  if (!last_move || last_move->kind != MoveKind::kPlace || position_.bag == 0) return;
  kept_ = kRackSize - last_move->count;
  inference_ = inference;
  last_move_ = *last_move;
  before_ = {.board = position_.board, .racks = {}, .bag = position_.bag + last_move_.count};
  before_.board.take_back(last_move_);
  guesses_ = random;
  unseen_ = listed(position_.unseen(tables_.tiles()));
  for (int slot = 0; slot < kept_; ++slot) {
    std::swap(unseen_[slot], unseen_[slot + guesses_.below(int(unseen_.size()) - slot)]);
  }
}

Game Dealer::next() {
  constexpr int kBurnIn = 30;
  const size_t deal = dealt_++;
  if (!bags_.empty()) return with_bag(bags_[deal % bags_.size()]);
  if (kept_ > 0) {
    walk(inference_.steps + (deal == 0 ? kBurnIn : 0));
    position_.racks[1 - position_.mover] = leave();
  }
  return Game(tables_.tiles(), position_, shuffles_.fork(deal));
}

Game Dealer::with_bag(std::span<const Tile> bag) const {
  TileCounts theirs = position_.unseen(tables_.tiles());
  for (Tile tile : bag) --theirs.at(tile);
  Position dealt = position_.without_opponent_rack();
  for (Tile tile : listed(theirs)) dealt.racks[1 - dealt.mover].add(tile);
  return Game(dealt, bag, shuffles_);
}

void Dealer::walk(int steps) {
  for (Equity current = regret(); steps > 0; --steps) {
    Tile& inside = unseen_[guesses_.below(kept_)];
    Tile& outside = unseen_[kept_ + guesses_.below(int(unseen_.size()) - kept_)];
    std::swap(inside, outside);
    const Equity tried = regret();
    const double worse = std::max(tried - current, 0) / (inference_.regret * kPoint);
    if (guesses_.fraction() < exp_of_minus(worse)) {
      current = tried;
    } else {
      std::swap(inside, outside);
    }
  }
}

Rack Dealer::leave() const {
  Rack rack;
  for (Tile tile : std::span(unseen_).first(kept_)) rack.add(tile);
  return rack;
}

// Returns how much static equity the last move lost, if the current guess was the leave.
Equity Dealer::regret() {
  Rack& rack = before_.racks[0] = leave();
  const auto [entry, is_new] = regrets_.try_emplace(std::bit_cast<uint64_t>(rack));
  if (is_new) {
    for (Tile tile : last_move_.used()) rack.add(rack_tile_of(tile));
    const Equity played = static_equity(tables_.lexicon(), before_, last_move_);
    entry->second = std::max(generator_.best(before_).equity - played, 0);
  }
  return entry->second;
}

}  // namespace rackmill
