// Steps through stored games.
#pragma once

#include "records/records.h"

namespace rackmill {

using StoredGames = GameColumns<View>;

// Throws InputError unless the columns' lengths and offsets agree. Everything below relies on it.
void check_layout(const StoredGames& games);

// Every placement uses a tile, and at most five other turns can come before each.
inline constexpr int kMaxTurns = kScorelessLimit * kMaxTiles;

// A row is a turn's place among all those of the games. The counts are quicker than the move.
Move stored_move(const TileSet& tiles, const StoredGames& games, size_t row);
int tiles_placed(const TileSet& tiles, const StoredGames& games, size_t row);
int tiles_on_rack(const TileSet& tiles, const StoredGames& games, size_t row);

// Takes a game's word for it: nonsense throws InputError or gives nonsense, but touches no stray
// memory. audit_game is the one that checks.
class Replay {
 public:
  Replay(const TileSet& tiles, const StoredGames& games, size_t game);

  int turn() const { return turn_; }
  bool finished() const { return turn_ == turns_; }
  // Its racks are empty until deal() is called: most replays need them for one turn at most.
  const Position& position() const { return position_; }
  const Position& deal();

  Move next_move() const;
  // Returns how many tiles the rules have the player draw.
  int play(const Move& move) {
    ++turn_;
    return position_.play_ignoring_racks(move);
  }

  // Plays the turns before this one, which must be one of the game's.
  History play_to(int turn);

  // Past the last turn, the tiles that the seat was left with.
  Rack rack_at(int turn) const;

 private:
  const TileSet& tiles_;
  const StoredGames& games_;
  const size_t game_;
  const int first_turn_;
  const int turns_;
  int turn_ = 0;
  Position position_;
};

// What the labellers need to know of every turn, a row a turn.
struct TurnFacts {
  std::vector<int16_t> unseen;        // the bag and the opponent's rack, before the move
  std::vector<int32_t> spread_after;  // the mover's
};
TurnFacts turn_facts(const TileSet& tiles, const StoredGames& games);

// 15 x row + column of each tile placed, then kPadding.
using Squares = std::array<uint8_t, kRackSize>;
inline constexpr uint8_t kPadding = 0xff;
Squares squares_of(const Move& move);
// Those of each of these rows, end to end.
std::vector<uint8_t> turn_squares(const TileSet& tiles, const StoredGames& games,
                                  View<int64_t> rows);

// Throws InputError, naming the turn and the fault, unless the game keeps every rule and its scores
// are right.
void audit_game(const Lexicon& lexicon, const StoredGames& games, size_t game, bool partial_racks);

}  // namespace rackmill
