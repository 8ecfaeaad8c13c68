// Imports games from other programs' records. Each turn is checked as it is read, and valid games
// are collected into shards.
#pragma once

#include <deque>

#include "records/records.h"
#include "records/referee.h"

namespace rackmill {

class Transcript {
 public:
  Transcript(const Lexicon& lexicon, Leniency leniency)
      : tiles_(&lexicon.tiles), referee_(lexicon, leniency) {}

  // Checks and appends a turn. An empty `place` means an exchange or a pass. An empty `rack`
  // defaults to the move's tiles. If `score` is given, it must be correct.
  void add_turn(std::string_view rack, std::string_view place, std::string_view word,
                std::optional<int> score);

  // `leftovers` is either empty or the final racks in seat order, as "ABC/DEF".
  Position last_position(std::string_view leftovers) const;

  const Referee& referee() const { return referee_; }
  std::span<const std::pair<Rack, Move>> turns() const { return turns_; }

 private:
  const TileSet* tiles_;
  Referee referee_;
  std::vector<std::pair<Rack, Move>> turns_;
};

struct ImportedShard {
  GameColumns<Owned> games;
  std::vector<uint8_t> player_starts;
};

class ShardFiller {
 public:
  ShardFiller(const TileSet& tiles, size_t shard_games)
      : tiles_(tiles), shard_games_(shard_games) {}

  void add(const Transcript& game, const Position& last, int opening_plies, bool player_starts);
  void close_shard();
  std::optional<ImportedShard> take_shard();
  int64_t games() const { return games_; }

 private:
  const TileSet& tiles_;
  const size_t shard_games_;
  int64_t games_ = 0;
  std::optional<Recorder> recorder_;
  std::vector<uint8_t> player_starts_;
  std::deque<ImportedShard> full_;
};

}  // namespace rackmill
