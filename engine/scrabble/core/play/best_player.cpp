#include "play/best_player.h"

namespace rackmill {
namespace {

// Evaluates the sixth scoreless turn, which ends the game, by playing it on random deals.
Outlook ending_outlook(const TileSet& tiles, const Position& position, const Move& move) {
  constexpr int kDeals = 256;
  Outlook mean{};
  for (int deal = 0; deal < kDeals; ++deal) {
    Game game(tiles, position, Random(deal));
    game.play(move);
    const int spread = game.position().final_spread(tiles, position.mover);
    mean.win += result_of(spread) / kDeals;
    mean.gain += double(spread - position.spread()) / kDeals;
  }
  return mean;
}

}  // namespace

std::vector<SearchedMove> BestPlayer::search(const Turn& turn, size_t shown,
                                             std::span<const Move> named) const {
  Workspace& workspace = turn.workspace;
  const TileSet& tiles = workspace.tables.tiles();
  if (turn.position.bag == 0) {
    const auto [move, value, _] = endgame_move(workspace.endgame, turn.position, endgame_);
    return {{move, {result_of(turn.position.spread() + value), 0}, {double(value), 0}}};
  }
  const bool is_version_1 = !seed_;
  Position seen = turn.position.without_opponent_rack();
  if (!is_version_1) seen = seen.with_mover_first();
  const bool may_end_game = !is_version_1 && seen.is_ended_by(Move());
  const BestPhase& phase = *std::ranges::lower_bound(phases_, seen.bag, {}, &BestPhase::bag);

  std::vector<Move> moves(named.begin(), named.end());
  const auto is_named = [&](const Move& move) { return std::ranges::count(named, move) > 0; };
  if (shown > 0) {
    auto top =
        workspace.generator.top(seen, std::max<size_t>(phase.top, shown), phase.gap * kPoint);
    if (may_end_game || top.size() < shown) {
      top = workspace.generator.top(seen, may_end_game ? kAllMoves : shown);
    }
    std::ranges::remove_copy_if(top, std::back_inserter(moves), is_named);
    const Move pass = forced_pass(workspace.tables.lexicon(), seen);
    if ((may_end_game || top.empty()) && !is_named(pass)) moves.push_back(pass);
  }

  std::vector<Candidate> candidates;
  NetEvaluator net(*phase.race.rollout.net, workspace.summarizer());
  net.start(seen, {turn.history.last_move});
  for (const Move& move : moves) {
    const bool ends = may_end_game && seen.is_ended_by(move);
    const Outlook prior = ends ? ending_outlook(tiles, seen, move) : net.judge(move);
    candidates.push_back({move, prior, is_named(move)});
  }
  const Random random(seed_ ? *seed_ : moves.size() > 1 ? turn.random.next() : 0);
  Dealer dealer = workspace.dealer(seen, random.fork(1));
  dealer.infer(turn.history.last_move, phase.inference, random.fork(0));
  return race(workspace.search(), dealer, {std::move(candidates)}, phase.race,
              std::max<size_t>(shown, 1));
}

}  // namespace rackmill
