#include "search/rack_guesser.h"

namespace rackmill {
namespace {

// A leave is e times less likely for each this many points that the move gave up with it.
constexpr double kUsualRegret = 2;
constexpr int kFirstSteps = 30;
constexpr int kStepsAGuess = 4;

}  // namespace

void RackGuesser::start(const Position& position, const std::optional<Move>& last_move,
                        Random random) {
  // Which tiles were exchanged is a secret.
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

// How far the move was behind the best one, if the opponent kept the current guess.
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
