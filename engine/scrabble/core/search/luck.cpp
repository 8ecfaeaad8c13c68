#include "search/luck.h"

#include <cmath>
#include <unordered_map>

namespace rackmill {

LuckMeter::LuckMeter(const LookupTables& tables, const WinTable& wins, const NativeNet* net,
                     int racks)
    : tables_(tables),
      racks_(racks),
      generator_(tables),
      runner_(tables, wins),
      summarizer_(tables),
      table_(tables, wins) {
  if (net) net_.emplace(*net, summarizer_);
}

std::vector<float> LuckMeter::of_game(const StoredGames& games, size_t game, Random random) {
  std::vector<float> luck;
  std::array<Draw, 2> draws{};  // by seat
  LastTurn last;
  double last_chance = 0.5;
  for (Replay replay(tables_.tiles(), games, game); !replay.finished();) {
    Position position = replay.deal();
    position.racks[1 - position.mover] = Rack();
    const bool shows_rack = position.rack().size() == kRackSize;
    Draw& draw = draws[position.mover];
    if (draw.emptied_bag) {
      luck.push_back(0);
    } else if (!draw.is_recorded || !shows_rack) {
      luck.push_back(NAN);
    } else {
      // The sample size must not depend on this draw, so it uses the previous turn's chance.
      const int racks = racks_to_compare(position.bag, last_chance);
      last_chance = chance_to_win(position, last);
      const auto usual = [&] {
        return mean_chance(position, last, draw.kept, bag_at_draw(position, draws), racks,
                           random.fork(replay.turn()));
      };
      luck.push_back(racks < 2 ? 0 : float(last_chance - usual()));
    }

    const Move move = replay.next_move();
    replay.play(move);
    draw = {.is_recorded = shows_rack && !move.hides_tiles(),
            .emptied_bag = replay.position().bag == 0};
    last = {move};
    if (!draw.is_recorded) continue;
    draw.kept = leave_after(position.rack(), move);
    last.leave_value = kept_value(tables_, position, move);
    if (move.kind != MoveKind::kExchange) continue;
    for (Tile tile : move.used()) draw.thrown.add(tile);
  }
  return luck;
}

// Returns the tiles that the mover could have drawn. That excludes what the opponent then held:
// their leave, and the tiles that they have since played or exchanged.
std::vector<Tile> LuckMeter::bag_at_draw(Position position,
                                         const std::array<Draw, 2>& draws) const {
  const Draw &own = draws[position.mover], &theirs = draws[1 - position.mover];
  position.racks[position.mover] = own.kept;
  TileCounts counts = position.unseen(tables_.tiles());
  for (const Rack& outside : {own.thrown, theirs.kept, theirs.thrown}) {
    for (Tile tile : outside) --counts[tile];
  }
  return listed(counts);
}

// Returns how many racks to sample: more in a close game and late in it, where draws matter most.
int LuckMeter::racks_to_compare(int bag, double chance) const {
  const double closeness = 4 * chance * (1 - chance), lateness = 30.0 / (bag + 10);
  return int(racks_ * std::sqrt(closeness * lateness) + 0.5);
}

// Returns the mean win probability over `racks` random draws. They are dealt without replacement
// until the bag runs out, which evens out how often each tile comes up.
double LuckMeter::mean_chance(Position position, const LastTurn& last, const Rack& kept,
                              std::vector<Tile> bag, int racks, Random random) {
  const int drawn = kRackSize - kept.size(), size = int(bag.size());
  if (size < drawn) throw InputError("its racks hold more tiles than there are");
  std::unordered_map<uint64_t, double> chances;  // by rack
  double total = 0;
  for (int count = 0, next = 0; count < racks; ++count) {
    if (next + drawn > size) next = 0;
    Rack& rack = position.racks[position.mover] = kept;
    for (const int end = next + drawn; next < end; ++next) {
      std::swap(bag[next], bag[next + random.below(size - next)]);
      rack.add(bag[next]);
    }
    const auto [entry, is_new] = chances.try_emplace(std::bit_cast<uint64_t>(rack));
    if (is_new) entry->second = chance_to_win(position, last);
    total += entry->second;
  }
  return total / racks;
}

// Returns the win probability after the best move by static equity. With an empty bag, it plays the
// game out instead.
double LuckMeter::chance_to_win(const Position& position, const LastTurn& last) {
  if (position.bag == 0) {
    const Game game(tables_.tiles(), position, Random(0));
    return runner_.roll(game, generator_.best(game.position()), {.plies = kMaxTurns}).win;
  }
  Evaluator& judge = net_ ? static_cast<Evaluator&>(*net_) : table_;
  judge.start(position, last);
  return judge.judge(generator_.best(position)).win;
}

}  // namespace rackmill
