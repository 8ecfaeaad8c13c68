// Plays a range of games. A game that needs a move from a net or the caller is paused while others
// go on, so that those requests can be batched.
#pragma once

#include <map>
#include <utility>

#include "learn/feature_builder.h"
#include "play/move_clock.h"
#include "play/players.h"
#include "records/records.h"
#include "rules/game.h"

namespace rackmill {

// A player on one side of the games, until no more than `until` tiles are unseen. The side's next
// stage then takes over.
struct Stage {
  const Player& player;
  int side;
  int until = -1;
};

struct DealSettings {
  uint64_t seed = 0;
  double opening_plies = 0;  // the mean number of sampled plies
  bool paired = false;       // games 2k and 2k + 1 share their bag and random choices
};

// Game n depends only on the settings, n and the nets' outputs.
class Arena {
 public:
  // Side 0 starts the even-numbered games. The sides' tables may differ in their leave values.
  Arena(std::vector<Stage> stages, std::array<const LookupTables*, 2> tables, const WinTable& wins,
        const std::vector<Tile>& power_tiles, const DealSettings& settings, uint64_t first,
        int count, int in_flight);
  Arena(const Arena&) = delete;

  // Plays until every game is over or waits, and returns the candidates for each stage's net as
  // rows. When there are none, and no turn waits for the caller, all games are over.
  std::vector<FeatureRows> advance();

  // Plays the stage's waiting games, given its net's outputs for the rows of the last advance().
  void answer(size_t stage, View<float> values, View<float> spreads);

  // Returns the stage's turns that wait for the caller, with only what the mover can see.
  std::vector<std::pair<Position, History>> waiting_turns(size_t stage) const;
  // Plays a legal move in each of those turns.
  void play_waiting_turns(size_t stage, std::span<const Move> moves);

  const TileSet& tiles() const { return tiles_; }
  MoveClock& clock() { return clock_; }
  GameColumns<Owned> finish() { return recorder_.finish(); }

 private:
  struct LiveGame {
    Game game;
    Random choices;
    int opening_plies;
    History history{};
    std::vector<std::pair<Rack, Move>> turns{};
    std::vector<Move> candidates{};  // not empty while it waits for a net
    bool waits_for_caller = false;

    void play(const Move& move);
  };

  struct Scratch {
    Scratch(const LookupTables& tables, const WinTable& wins, const std::vector<Tile>& power_tiles)
        : workspace(tables, wins), features(tables, power_tiles) {}

    Workspace workspace;
    FeatureBuilder features;
  };

  Scratch& scratch_of(int side) { return side == 0 ? scratch_.front() : scratch_.back(); }
  LiveGame deal(uint64_t number) const;
  size_t stage_to_move(uint64_t number, const LiveGame& live) const;
  bool play_until_asking(uint64_t number, LiveGame& live, std::vector<FeatureRows>& rows);
  bool play_or_ask(const Player& player, int side, LiveGame& live, FeatureRows& rows);
  void record_finished();

  const TileSet& tiles_;
  const std::vector<Stage> stages_;
  const DealSettings settings_;
  const uint64_t end_;
  const int in_flight_;
  uint64_t next_number_;
  std::map<uint64_t, LiveGame> unrecorded_;  // by number, since games are recorded in order
  // Sides with the same tables share scratch space: a generator is quickest if it sees every move.
  std::deque<Scratch> scratch_;
  Recorder recorder_;
  MoveClock clock_;
};

}  // namespace rackmill
