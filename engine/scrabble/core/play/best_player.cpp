#include "play/best_player.h"

namespace rackmill {

std::vector<SearchedMove> BestPlayer::search(const Turn& turn, size_t shown,
                                             std::span<const Move> named) const {
  Workspace& workspace = turn.workspace;
  if (turn.position.bag == 0) {
    const auto [move, value, _] = endgame_move(workspace.endgame, turn.position, endgame_);
    return {{move, {result_of(turn.position.spread() + value), 0}, {double(value), 0}}};
  }
  Position seen = turn.position.without_opponent_rack();
  if (seed_) seen = seen.with_mover_first();
  const BestPhase& phase = *std::ranges::lower_bound(phases_, seen.bag, {}, &BestPhase::bag);
  const std::optional<Move>& last_move = turn.history.last_move;

  std::vector<Move> moves(named.begin(), named.end());
  const auto is_named = [&](const Move& move) { return std::ranges::count(named, move) > 0; };
  if (shown > 0) {
    const auto add_top = [&](size_t count, Equity gap) {
      moves.resize(named.size());
      std::ranges::remove_copy_if(workspace.generator.top(seen, count, gap),
                                  std::back_inserter(moves), is_named);
    };
    add_top(std::max<size_t>(phase.top, shown), phase.gap * kPoint);
    if (moves.size() < shown) add_top(shown, kAnyGap);
  }
  if (moves.empty()) moves.push_back(forced_pass(workspace.tables.lexicon(), seen));

  std::vector<Candidate> candidates;
  NetEvaluator net(*phase.race.rollout.net, workspace.summarizer());
  for (const auto& [move, outlook] : rank_moves(net, seen, {last_move}, moves)) {
    candidates.push_back({move, outlook, is_named(move)});
  }
  const Random random(seed_ ? *seed_ : moves.size() > 1 ? turn.random.next() : 0);
  Dealer dealer = workspace.dealer(seen, random.fork(1));
  dealer.infer(last_move, phase.inference, random.fork(0));
  return race(workspace.search(), dealer, std::move(candidates), phase.race,
              std::max<size_t>(shown, 1));
}

}  // namespace rackmill
