// Which turns of a stored game are learned from, and their targets, as docs/labels.md defines them.
#pragma once

#include "records/replay.h"

namespace rackmill {

// Turns of a shard's games.
struct Picks {
  std::vector<int64_t> game, turn;
};

// From the last sampled opening ply, while the bag has tiles, and never the last turn. An earlier
// turn is followed by deliberately random play, which would spoil its outcome.
Picks eligible_turns(const TileSet& tiles, const StoredGames& games);

// One from each game that has any. Successive draws reach every turn before any comes twice.
Picks draw_turns(const TileSet& tiles, const StoredGames& games, View<int64_t> game_ids,
                 uint64_t seed, uint64_t draw);

inline constexpr int kMaxOppScore = 300;

// From the mover's side.
struct Targets {
  int8_t wdl;  // -1, 0 or 1
  bool opp_bingo;
  float spread;
  float opp_score;
  std::array<Squares, 4> squares;  // opp_next, self_next, opp_win and self_win
};

// Of any turn but a game's last.
Targets targets_of(const TileSet& tiles, const StoredGames& games, size_t game, size_t turn);

}  // namespace rackmill
