#include "search/rack_guesser.h"

namespace rackmill {
namespace {

// A leave's likelihood is exp(-regret / kUsualRegret), with regret in points.
constexpr double kUsualRegret = 2;
constexpr int kFirstSteps = 30;
constexpr int kStepsAGuess = 4;

}  // namespace

void RackGuesser::start(const Position& position, const std::optional<Move>& last_move,
                        Random random) {
  // Only a placement gives evidence, since exchanged tiles are hidden.
  const bool placed = last_move && last_move->kind == MoveKind::kPlace;
  kept_ = placed ? kRackSize - last_move->count : 0;
  if (kept_ == 0) return;

  move_ = *last_move;
  before_ = {.board = position.board, .racks = {}, .bag = position.bag + move_.count};
  before_.board.take_back(move_);
  random_ = random;
  unseen_ = listed(position.unseen(tables_.tiles()));
  for (int slot = 0; slot < kept_; ++slot) {
    std::swap(unseen_[slot], unseen_[slot + random_.below(int(unseen_.size()) - slot)]);
  }
  regrets_.clear();
  regret_ = regret();
  walk(kFirstSteps);
}

Rack RackGuesser::guess() {
  if (kept_ > 0) walk(kStepsAGuess);
  return leave();
}

void RackGuesser::walk(int steps) {
  for (; steps > 0; --steps) {
    Tile& inside = unseen_[random_.below(kept_)];
    Tile& outside = unseen_[kept_ + random_.below(int(unseen_.size()) - kept_)];
    std::swap(inside, outside);
    const Equity tried = regret();
    const double worse = std::max(tried - regret_, 0) / (kUsualRegret * kPoint);
    if (random_.fraction() < exp_of_minus(worse)) {
      regret_ = tried;
    } else {
      std::swap(inside, outside);
    }
  }
}

Rack RackGuesser::leave() const {
  Rack rack;
  for (Tile tile : std::span(unseen_).first(kept_)) rack.add(tile);
  return rack;
}

// Returns how much equity the move lost against the best one, if the current guess was the leave.
Equity RackGuesser::regret() {
  Rack& rack = before_.racks[0] = leave();
  const auto [entry, is_new] = regrets_.try_emplace(std::bit_cast<uint64_t>(rack));
  if (is_new) {
    ++nodes_;
    for (Tile tile : move_.used()) rack.add(rack_tile_of(tile));
    const Equity played = static_equity(tables_.lexicon(), before_, move_);
    entry->second = std::max(generator_.best(before_).equity - played, 0);
  }
  return entry->second;
}

}  // namespace rackmill
