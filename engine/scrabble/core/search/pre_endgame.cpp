#include "search/pre_endgame.h"

#include <map>

namespace rackmill {

PreEndgame::PreEndgame(const TileSet& tiles, const Position& position, int samples, Random random)
    : tiles_(tiles) {
  const Game dealt(tiles, position, random);  // refuses a position with too many of a tile
  if (dealt.position().bag > kMaxEnumeratedBag) {
    for (int deal = 0; deal < samples; ++deal)
      deals_.emplace_back(tiles, position, random.fork(deal));
    return;
  }
  TileCounts counts = position.unseen(tiles);
  for (Tile tile : position.opponent_rack()) --counts[tile];
  std::vector<Tile> hidden = listed(counts);
  Position seen = position;
  seen.bag = dealt.position().bag;
  enumerate(seen, hidden, 0);
}

// Adds a deal for each order of the bag, whose first `drawn` tiles are fixed at the start of
// `hidden`. Duplicate tiles give duplicate deals, which keeps all deals equally likely.
void PreEndgame::enumerate(Position position, std::vector<Tile>& hidden, int drawn) {
  if (drawn == position.bag) {
    for (Tile tile : std::span(hidden).subspan(drawn)) position.racks[1 - position.mover].add(tile);
    deals_.emplace_back(position, std::span(hidden).first(drawn), Random(0));
    return;
  }
  for (size_t next = drawn; next < hidden.size(); ++next) {
    std::swap(hidden[drawn], hidden[next]);
    enumerate(position, hidden, drawn + 1);
    std::swap(hidden[drawn], hidden[next]);
  }
}

std::vector<DealResult> PreEndgame::search(Endgame& endgame, Generator& generator, const Move& move,
                                           int64_t nodes) const {
  const auto result_in = [&](Game game, bool empties_bag) {
    const Position& position = game.position();
    const int seat = position.mover;
    game.play(move);
    while (position.bag > 0 && !position.is_over()) game.play(generator.best(position));
    if (position.is_over()) return std::pair(result_of(position.final_spread(tiles_, seat)), false);
    const EndgameResult found = solve(endgame, position, {.worst = -1, .best = 1, .nodes = nodes});
    const double result = result_of(position.spread() + found.value);
    return std::pair(position.mover == seat ? result : 1 - result, empties_bag && !found.cut_short);
  };

  std::map<std::string, std::pair<double, bool>> known;
  std::vector<DealResult> results;
  for (const Game& game : deals_) {
    std::vector<Tile> bag(game.bag().begin(), game.bag().end());
    if (game.position().mover == 1) std::ranges::reverse(bag);
    const bool empties_bag = move.kind == MoveKind::kPlace && move.count >= bag.size();
    if (empties_bag) std::ranges::sort(bag);
    const auto [entry, is_new] = known.try_emplace({bag.begin(), bag.end()});
    if (is_new) entry->second = result_in(game, empties_bag);
    results.push_back({bag, entry->second.first, entry->second.second});
  }
  return results;
}

}  // namespace rackmill
