#include "records/transcript.h"

#include <utility>

namespace rackmill {

void Transcript::add_turn(std::string_view rack_text, std::string_view place, std::string_view word,
                          std::optional<int> score) {
  if (referee_.went_out() && word.empty()) return;  // a lost challenge of the last move
  Move move = place.empty() ? read_move(*tiles_, place, word)
                            : read_placement(*tiles_, referee_.position().board, place, word);
  move.score = static_cast<int16_t>(
      std::clamp<int>(score ? *score : referee_.score_of(move), INT16_MIN, INT16_MAX));
  Rack rack = tiles_->read_rack(rack_text);
  if (rack.empty() && !move.hides_tiles()) {
    for (Tile tile : move.used()) rack.add(rack_tile_of(tile));
  }
  referee_.play(rack, move);
  if (turns_.empty()) turns_.reserve(32);
  turns_.emplace_back(rack, move);
}

Position Transcript::last_position(std::string_view leftovers) const {
  std::optional<std::array<Rack, 2>> racks = referee_.deduce_leftovers();
  if (const size_t slash = leftovers.find('/'); !racks && slash != leftovers.npos) {
    racks = {tiles_->read_rack(leftovers.substr(0, slash)),
             tiles_->read_rack(leftovers.substr(slash + 1))};
  }
  if (!racks && referee_.is_over()) {
    throw RecordError("an ending without its racks",
                      "six scoreless turns end it, on racks not recorded");
  }
  return referee_.last_position(racks.value_or(std::array<Rack, 2>{}));
}

void ShardFiller::add(const Transcript& game, const Position& last, int opening_plies,
                      bool player_starts) {
  if (!recorder_) recorder_.emplace(tiles_);
  for (const auto& [rack, move] : game.turns()) recorder_->add_turn(rack, move);
  recorder_->end_game(last, std::clamp(opening_plies, 0, UINT8_MAX));
  player_starts_.push_back(player_starts);
  ++games_;
  if (player_starts_.size() >= shard_games_) close_shard();
}

void ShardFiller::close_shard() {
  if (recorder_) full_.push_back({recorder_->finish(), std::exchange(player_starts_, {})});
  recorder_.reset();
}

std::optional<ImportedShard> ShardFiller::take_shard() {
  if (full_.empty()) return std::nullopt;
  ImportedShard shard = std::move(full_.front());
  full_.pop_front();
  return shard;
}

}  // namespace rackmill
