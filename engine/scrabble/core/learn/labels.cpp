#include "learn/labels.h"

#include <cmath>

#include "random.h"

namespace rackmill {
namespace {

// The primes from 1201 to 1699. Each is above any game's length, so it shares no factor with it.
constexpr auto kStrides = [] {
  std::array<int, 70> primes{};
  size_t count = 0;
  for (int number = 1201; count < primes.size(); ++number) {
    int factor = 2;
    while (number % factor != 0) ++factor;
    if (factor == number) primes[count++] = number;
  }
  return primes;
}();
static_assert(kStrides.front() > kMaxTurns && kStrides.back() == 1699);

}  // namespace

void list_eligible(const TileSet& tiles, const StoredGames& games, size_t game,
                   std::vector<int64_t>& turns) {
  const int first = games.turn_offsets[game], last = games.turn_offsets[game + 1] - 1;
  const int earliest = first + games.opening_plies[game] - 1;
  int bag = tiles.total() - 2 * kRackSize;
  for (int row = first; row < last && bag > 0; ++row) {
    if (row >= earliest && shows_all_tiles(games, row)) {
      turns.push_back(row - first);
    }
    bag -= tiles_placed(games, row);
  }
}

Picks eligible_turns(const TileSet& tiles, const StoredGames& games) {
  Picks picks;
  for (size_t game = 0; game < games.games(); ++game) {
    list_eligible(tiles, games, game, picks.turn);
    picks.game.resize(picks.turn.size(), int64_t(game));
  }
  return picks;
}

Picks draw_turns(const TileSet& tiles, const StoredGames& games, View<int64_t> game_ids,
                 uint64_t seed, uint64_t draw) {
  if (game_ids.size() != games.games()) throw InputError("it holds other games than it says");
  Picks picks;
  std::vector<int64_t> turns;
  for (size_t game = 0; game < games.games(); ++game) {
    turns.clear();
    list_eligible(tiles, games, game, turns);
    if (turns.empty()) continue;
    // The seed and the id choose a start and a stride. Stored runs rely on this exact arithmetic.
    const uint64_t key = scramble(scramble(game_ids[game]) + seed) >> 2;
    const uint64_t start = key / kStrides.size(), stride = kStrides[key % kStrides.size()];
    picks.game.push_back(int64_t(game));
    picks.turn.push_back(turns[(start + draw * stride) % turns.size()]);
  }
  return picks;
}

Targets targets_of(const TileSet& tiles, const StoredGames& games, size_t game, size_t turn) {
  if (game >= games.games() || turn >= kMaxTurns) throw InputError("there is no such turn");
  const int first = games.turn_offsets[game], end = games.turn_offsets[game + 1];
  const int reply = first + int(turn) + 1;
  if (reply >= end) throw InputError("there is no such turn");

  int spread_after = 0;
  for (int row = first; row < reply; ++row) spread_after = games.score[row] - spread_after;
  const int64_t first_lead = int64_t{games.first_score[game]} - games.second_score[game];
  const int64_t final_spread = turn % 2 ? -first_lead : first_lead;

  const Squares none = squares_of(Move());
  const Squares opp_next = squares_of(stored_move(tiles, games, reply));
  const Squares self_next =
      reply + 1 < end ? squares_of(stored_move(tiles, games, reply + 1)) : none;
  return {
      .wdl = int8_t((final_spread > 0) - (final_spread < 0)),
      .opp_bingo = opp_next.back() != kPadding,
      .spread = float(std::tanh(double(final_spread - spread_after) / kSpreadScale)),
      .opp_score = float(double(std::min<int>(games.score[reply], kMaxOppScore)) / kMaxOppScore),
      .squares = {opp_next, self_next, final_spread < 0 ? opp_next : none,
                  final_spread > 0 ? self_next : none},
  };
}

}  // namespace rackmill
