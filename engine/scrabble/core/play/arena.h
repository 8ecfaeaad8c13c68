// Plays a range of games. Those that wait for a net are set aside while others go on, so that
// the net is asked about many at once.
#pragma once

#include <map>
#include <utility>

#include "learn/feature_builder.h"
#include "play/players.h"
#include "records/records.h"
#include "rules/game.h"

namespace rackmill {

struct PlaySettings {
  uint64_t seed = 0;
  std::array<Player, 2> players;  // the first of them starts the even-numbered games
  double opening_plies = 0;       // the mean number of sampled plies
  bool paired = false;            // games 2k and 2k + 1 have the same bag and the same luck
};

// Game n depends on the settings, n and the nets' answers alone.
class Arena {
 public:
  // Each player has tables, which may differ in their leave values.
  Arena(const Tables& first_tables, const Tables& second_tables, const WinTable& wins,
        const std::vector<Tile>& power_tiles, const PlaySettings& settings, uint64_t first,
        int count, int in_flight);
  Arena(const Arena&) = delete;

  // Plays until every game is over or waits for a net, and returns each player's candidates as
  // rows. When there are none, all games are over.
  std::array<FeatureRows, 2> advance();

  // A net's outputs, one for each of the rows that the player was last given.
  void answer(int player, View<float> values, View<float> spreads);

  GameColumns<Owned> finish() { return recorder_.finish(); }

 private:
  struct Table {
    Game game;
    Random choices;
    int opening_plies;
    History history{};
    std::vector<std::pair<Rack, Move>> turns{};
    std::vector<Move> candidates{};  // not empty while it waits for a net

    void play(const Move& move);
  };

  struct Mind {
    Mind(const Tables& tables, const WinTable& wins, const std::vector<Tile>& power_tiles)
        : chooser(tables, wins), features(tables, power_tiles) {}

    Chooser chooser;
    FeatureBuilder features;
  };

  Mind& mind_of(int player) { return player == 0 ? minds_.front() : minds_.back(); }
  Table deal(uint64_t number) const;
  int player_to_move(uint64_t number, const Table& table) const {
    return int((number + table.turns.size()) % 2);
  }
  bool play_until_asking(uint64_t number, Table& table, std::array<FeatureRows, 2>& rows);
  void record_finished();

  const TileSet& tiles_;
  const PlaySettings settings_;
  const uint64_t end_;
  const int in_flight_;
  uint64_t next_number_;
  std::map<uint64_t, Table> unrecorded_;  // by number, since games are recorded in order
  std::deque<Mind> minds_;  // shared if it can be, since a generator is quickest move by move
  Recorder recorder_;
};

}  // namespace rackmill
