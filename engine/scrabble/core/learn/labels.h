// Which turns of a stored game are learned from, and their targets, as docs/labels.md defines them.
#pragma once

#include "records/replay.h"

namespace rackmill {

// Chosen turns of a shard, as parallel arrays of the game's row and the turn's number.
struct Picks {
  std::vector<int64_t> game, turn;
};

// Lists the turns from the last sampled opening ply until the bag is empty, except a game's last.
// Earlier turns are followed by deliberately random play, which would spoil their outcome.
Picks eligible_turns(const TileSet& tiles, const StoredGames& games);
// Appends one game's eligible turns to `turns`.
void list_eligible(const TileSet& tiles, const StoredGames& games, size_t game,
                   std::vector<int64_t>& turns);

// Draws one eligible turn per game. Successive draws reach every turn before any comes twice.
Picks draw_turns(const TileSet& tiles, const StoredGames& games, View<int64_t> game_ids,
                 uint64_t seed, uint64_t draw);

inline constexpr int kMaxOppScore = 300;

// A turn's training targets, from the mover's point of view.
struct Targets {
  int8_t wdl;  // -1, 0 or 1
  bool opp_bingo;
  float spread;
  float opp_score;
  std::array<Squares, 4> squares;  // opp_next, self_next, opp_win and self_win
};

// Returns a turn's targets. Throws InputError for a game's last turn, which has no reply.
Targets targets_of(const TileSet& tiles, const StoredGames& games, size_t game, size_t turn);

}  // namespace rackmill
