// Steps through stored games.
#pragma once

#include "records/records.h"
#include "records/referee.h"

namespace rackmill {

using StoredGames = GameColumns<View>;

// Throws InputError unless the columns' lengths and offsets agree. Everything below relies on it.
void check_layout(const StoredGames& games);

// `row` indexes the turns of all games together. tiles_placed is faster than parsing the move.
Move stored_move(const TileSet& tiles, const StoredGames& games, size_t row);
int tiles_placed(const StoredGames& games, size_t row);

// Replays a game without checking it; audit_game does that. A damaged game throws InputError or
// gives wrong positions, but never touches memory out of bounds.
class Replay {
 public:
  Replay(const TileSet& tiles, const StoredGames& games, size_t game);

  int turn() const { return turn_; }
  bool finished() const { return turn_ == turns_; }
  // The racks are empty until deal() is called, since most replays need them for one turn at most.
  const Position& position() const { return position_; }
  const Position& deal();

  Move next_move() const;
  // Plays the move, and returns how many tiles the player must draw.
  int play(const Move& move) {
    ++turn_;
    return position_.play_ignoring_racks(move);
  }

  // Plays up to, but not including, `turn`, which must be one of the game's turns.
  History play_to(int turn);

  // Returns the mover's rack at `turn`. Past the last turn, returns that seat's leftover tiles.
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

// What the labellers need to know about each turn. Each array has an item per turn.
struct TurnFacts {
  std::vector<int16_t> unseen;        // tiles in the bag and opponent's rack, before the move
  std::vector<int32_t> spread_after;  // the mover's lead after the move
  std::vector<uint8_t> placed;        // how many tiles the move puts on the board
};
TurnFacts turn_facts(const TileSet& tiles, const StoredGames& games);

// Whether the record shows the turn's whole rack and leave, given a bag that still has tiles.
bool shows_all_tiles(const StoredGames& games, size_t row);

// Holds 15 x row + column for each tile placed, and then kPadding.
using Squares = std::array<uint8_t, kRackSize>;
inline constexpr uint8_t kPadding = 0xff;
Squares squares_of(const Move& move);

// Throws InputError, naming the turn and the fault, unless the game keeps every rule and its scores
// are right.
void audit_game(const Lexicon& lexicon, const StoredGames& games, size_t game, Leniency leniency);

}  // namespace rackmill
