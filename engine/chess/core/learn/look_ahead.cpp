#include "learn/look_ahead.h"

#include "learn/tactics.h"

namespace rackmill::chess {
namespace {

constexpr int kMate = 1000, kUnbounded = 2 * kMate;
constexpr int kCapturePlies = 5;

int lead(const Position& position) {
  int total = 0;
  for (Kind kind : {kPawn, kKnight, kBishop, kRook, kQueen}) {
    total += kValues[kind] * (count(position.pieces(position.mover, kind)) -
                              count(position.pieces(position.waiter(), kind)));
  }
  return total;
}

struct Option {
  Move move;
  int gain;  // by static exchange evaluation, and 0 for a quiet move
};

std::vector<Option> best_first(const Position& position) {
  std::vector<Option> options;
  options.reserve(kSquares);
  for (Move move : position.legal_moves()) {
    const bool is_quiet = position.captured_by(move) == kNone && move.promotion == kNone;
    options.push_back({move, is_quiet ? 0 : exchange_value(position, move)});
  }
  std::ranges::sort(options, std::greater(), &Option::gain);
  return options;
}

// Once `plies` has run out, a side that is not in check either stops or makes a capture that gains.
int search(const Position& position, int plies, int alpha, int beta) {
  const bool in_check = position.checkers(), may_stop = plies <= 0 && !in_check;
  if (position.lacks_mating_material() || (position.quiet_plies >= 100 && !in_check)) return 0;
  if (plies == -kCapturePlies) return lead(position);
  if (may_stop) alpha = std::max(alpha, lead(position));
  if (alpha >= beta) return alpha;

  const std::vector<Option> options = best_first(position);
  if (options.empty()) return in_check ? -kMate - plies : 0;
  for (const auto [move, gain] : options) {
    if (alpha >= beta || (may_stop && gain <= 0)) break;
    alpha = std::max(alpha, -search(position.after(move), plies - 1, -beta, -alpha));
  }
  return alpha;
}

}  // namespace

int look_ahead(const Game& game, Move move, int plies) {
  const Position after = game.position().after(move);
  const int score = -search(after, plies, -kUnbounded, kUnbounded);
  return game.times_seen(after) > 0 ? std::min(score, 0) : score;
}

}  // namespace rackmill::chess
