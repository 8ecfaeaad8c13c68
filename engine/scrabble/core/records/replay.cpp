#include "records/replay.h"

#include <utility>

namespace rackmill {
namespace {

bool offsets_fit(View<int32_t> offsets, size_t lists, size_t items) {
  return offsets.size() == lists + 1 && offsets.front() >= 0 && size_t(offsets.back()) <= items &&
         std::ranges::is_sorted(offsets);
}

std::string_view string_at(const StoredGames::Strings& strings, size_t index) {
  return {reinterpret_cast<const char*>(strings.bytes.data()) + strings.offsets[index],
          size_t(strings.offsets[index + 1] - strings.offsets[index])};
}

}  // namespace

Move stored_move(const TileSet& tiles, const StoredGames& games, size_t row) {
  Move move = read_move(tiles, string_at(games.place, row), string_at(games.tiles, row));
  move.score = games.score[row];
  return move;
}

int tiles_placed(const StoredGames& games, size_t row) {
  return string_at(games.place, row).empty() ? 0 : count_tiles(string_at(games.tiles, row));
}

bool shows_all_tiles(const StoredGames& games, size_t row) {
  const bool hides_tiles =
      string_at(games.place, row).empty() && string_at(games.tiles, row).starts_with('.');
  return !hides_tiles && count_tiles(string_at(games.rack, row)) == kRackSize;
}

void check_layout(const StoredGames& games) {
  const size_t count = games.games(), turns = games.score.size();
  const auto fit = [](const StoredGames::Strings& strings, size_t lists) {
    return offsets_fit(strings.offsets, lists, strings.bytes.size());
  };
  const bool sound = offsets_fit(games.turn_offsets, count, turns) && fit(games.rack, turns) &&
                     fit(games.place, turns) && fit(games.tiles, turns) &&
                     fit(games.first_leftover, count) && fit(games.second_leftover, count) &&
                     games.second_score.size() == count && games.opening_plies.size() == count;
  if (!sound) throw InputError("the columns of the games do not line up");
}

Replay::Replay(const TileSet& tiles, const StoredGames& games, size_t game)
    : tiles_(tiles),
      games_(games),
      game_(game),
      first_turn_(games.turn_offsets[game]),
      turns_(games.turn_offsets[game + 1] - first_turn_) {
  if (turns_ > kMaxTurns) throw InputError("it has more turns than a game can");
  position_.bag = tiles.total() - 2 * kRackSize;
}

Rack Replay::rack_at(int turn) const {
  if (turn < turns_) return tiles_.read_rack(string_at(games_.rack, first_turn_ + turn));
  return tiles_.read_rack(
      string_at(turn % 2 ? games_.second_leftover : games_.first_leftover, game_));
}

Move Replay::next_move() const { return stored_move(tiles_, games_, first_turn_ + turn_); }

History Replay::play_to(int turn) {
  if (turn < turn_ || turn >= turns_) throw std::out_of_range("no such turn");
  History history;
  while (turn_ < turn) {
    const Move move = next_move();
    history.note(position_.mover, move);
    play(move);
  }
  return history;
}

const Position& Replay::deal() {
  for (int turn : {turn_, turn_ + 1}) position_.racks[turn % 2] = rack_at(turn);
  return position_;
}

TurnFacts turn_facts(const TileSet& tiles, const StoredGames& games) {
  const size_t turns = games.score.size();
  TurnFacts facts{std::vector<int16_t>(turns), std::vector<int32_t>(turns),
                  std::vector<uint8_t>(turns)};
  for (size_t game = 0; game < games.games(); ++game) {
    int bag = tiles.total() - 2 * kRackSize, held = kRackSize, opponent_held = kRackSize;
    int64_t spread = 0;
    for (int row = games.turn_offsets[game]; row < games.turn_offsets[game + 1]; ++row) {
      spread = games.score[row] - spread;
      facts.spread_after[row] = static_cast<int32_t>(spread);
      facts.unseen[row] = static_cast<int16_t>(bag + opponent_held);
      const int placed = facts.placed[row] = uint8_t(tiles_placed(games, row));
      const int drawn = std::min(placed, bag);
      bag -= drawn;
      held = std::exchange(opponent_held, std::max(held - placed + drawn, 0));
    }
  }
  return facts;
}

Squares squares_of(const Move& move) {
  Squares squares;
  squares.fill(kPadding);
  uint8_t* next = squares.data();
  for (int square : Bits(move.squares)) *next++ = uint8_t(board_index(move.lane, square));
  return squares;
}

void audit_game(const Lexicon& lexicon, const StoredGames& games, size_t game, Leniency leniency) {
  Replay replay(lexicon.tiles, games, game);
  Referee referee(lexicon, leniency);
  while (!replay.finished()) {
    try {
      const Move move = replay.next_move();
      referee.play(replay.rack_at(replay.turn()), move);
      replay.play(move);
    } catch (const InputError& fault) {
      throw InputError("turn " + std::to_string(replay.turn()) + ": " + fault.what());
    }
  }
  const Position last = referee.last_position(replay.deal().racks);
  const auto [first, second] = last.final_scores(lexicon.tiles);
  if (first != games.first_score[game] || second != games.second_score[game]) {
    throw InputError("its final scores should be " + std::to_string(first) + " and " +
                     std::to_string(second));
  }
}

}  // namespace rackmill
