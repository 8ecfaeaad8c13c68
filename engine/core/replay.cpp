#include "replay.h"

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

Move stored_move(const TileSet& tiles, const StoredGames& games, size_t row) {
  if (games.kind[row] > uint8_t(MoveKind::kPass)) throw InputError("its kind is unknown");
  Move move =
      read_move(tiles, MoveKind(games.kind[row]), string_at(games.place, games.place_index[row]),
                string_at(games.tiles, row));
  move.score = games.score[row];
  return move;
}

// `set_aside` are tiles just exchanged, which cannot have been drawn straight back.
void check_supply(const TileSet& tiles, const Position& position, std::span<const Tile> set_aside) {
  std::array<int, kMaxLetters + 1> seen{};
  for (int row = 0; row < kBoardSize; ++row) {
    for (int square : Bits(position.board.occupied(row)))
      ++seen[rack_tile_of(position.board.at(row, square))];
  }
  for (auto held : {position.racks[0].tiles(), position.racks[1].tiles(), set_aside}) {
    for (Tile tile : held) ++seen[tile];
  }
  for (Tile tile = 0; tile < tiles.kinds(); ++tile) {
    if (seen[tile] > tiles.count(tile))
      throw InputError("the bag had no " + tiles.name(tile) + " to draw");
  }
}

void audit_turn(const Lexicon& lexicon, Replay& replay) {
  const Position& position = replay.position();
  if (position.is_over()) throw InputError("the game was already over");
  const Move move = replay.next_move();
  const Rack leave = leave_after(position.rack(), move);
  const bool exchanges = move.kind == MoveKind::kExchange;
  if (leave.size() + move.count != position.rack().size())
    throw InputError("its tiles are not on the rack");
  if (exchanges && !position.may_exchange())
    throw InputError("it exchanges with under 7 tiles in the bag");
  const int score =
      move.kind == MoveKind::kPlace ? checked_score(lexicon, position.board, move) : 0;
  if (score != move.score) {
    throw InputError("it scores " + std::to_string(score) + ", not " + std::to_string(move.score));
  }
  const int drawn = replay.play(move);
  const Rack& refilled = replay.deal().opponent_rack();
  if (refilled.size() != leave.size() + drawn || !std::ranges::includes(refilled, leave)) {
    throw InputError("the player's next rack does not follow from it");
  }
  check_supply(lexicon.tiles, position, exchanges ? move.used() : std::span<const Tile>());
}

}  // namespace

void check_layout(const StoredGames& games) {
  const size_t count = games.games(), turns = games.kind.size();
  const auto fit = [](const StoredGames::Strings& strings, size_t lists) {
    return offsets_fit(strings.offsets, lists, strings.bytes.size());
  };
  const size_t places = std::max<size_t>(games.place.offsets.size(), 1) - 1;
  const bool places_fit =
      fit(games.place, places) && games.place_index.size() == turns &&
      std::ranges::all_of(games.place_index, [&](size_t index) { return index < places; });
  const bool sound = offsets_fit(games.turn_offsets, count, turns) && fit(games.rack, turns) &&
                     places_fit && fit(games.tiles, turns) && fit(games.first_leftover, count) &&
                     fit(games.second_leftover, count) && games.score.size() == turns &&
                     games.second_score.size() == count && games.opening_plies.size() == count;
  if (!sound) throw InputError("the columns of the games do not line up");
}

Replay::Replay(const TileSet& tiles, const StoredGames& games, size_t game)
    : tiles_(tiles),
      games_(games),
      game_(game),
      first_turn_(games.turn_offsets[game]),
      turns_(games.turn_offsets[game + 1] - first_turn_) {
  // Every placement uses a tile, and at most five other turns can come before each.
  if (turns_ > kScorelessLimit * kMaxTiles) throw InputError("it has more turns than a game can");
  position_.bag = tiles.total() - 2 * kRackSize;
}

Rack Replay::rack_at(int turn) const {
  if (turn < turns_) return tiles_.read_rack(string_at(games_.rack, first_turn_ + turn));
  return tiles_.read_rack(
      string_at(turn % 2 ? games_.second_leftover : games_.first_leftover, game_));
}

Move Replay::next_move() const { return stored_move(tiles_, games_, first_turn_ + turn_); }

const Position& Replay::deal() {
  for (int turn : {turn_, turn_ + 1}) position_.racks[turn % 2] = rack_at(turn);
  return position_;
}

TurnFacts turn_facts(const TileSet& tiles, const StoredGames& games) {
  const size_t turns = games.kind.size();
  TurnFacts facts{std::vector<int16_t>(turns), std::vector<int32_t>(turns)};
  for (size_t game = 0; game < games.games(); ++game) {
    int bag = tiles.total() - 2 * kRackSize;
    int64_t spread = 0;
    for (int row = games.turn_offsets[game]; row < games.turn_offsets[game + 1]; ++row) {
      spread = games.score[row] - spread;
      facts.spread_after[row] = static_cast<int32_t>(spread);
      facts.bag[row] = static_cast<int16_t>(bag);
      if (MoveKind(games.kind[row]) != MoveKind::kPlace) continue;
      bag = std::max(bag - count_tiles(string_at(games.tiles, row)), 0);
    }
  }
  return facts;
}

std::vector<uint8_t> turn_squares(const TileSet& tiles, const StoredGames& games,
                                  View<int64_t> rows) {
  std::vector<uint8_t> squares(rows.size() * kRackSize, kPadding);
  for (size_t index = 0; index < rows.size(); ++index) {
    if (size_t(rows[index]) >= games.kind.size()) throw std::out_of_range("no such turn");
    const Move move = stored_move(tiles, games, rows[index]);
    uint8_t* next = &squares[index * kRackSize];
    for (int square : Bits(move.squares)) *next++ = uint8_t(board_index(move.lane, square));
  }
  return squares;
}

std::vector<uint8_t> turn_leaves(const TileSet& tiles, const StoredGames& games) {
  std::vector<uint8_t> leaves(games.kind.size() * kRackSize, kPadding);
  for (size_t row = 0; row < games.kind.size(); ++row) {
    const Rack rack = tiles.read_rack(string_at(games.rack, row));
    std::ranges::copy(leave_after(rack, stored_move(tiles, games, row)), &leaves[row * kRackSize]);
  }
  return leaves;
}

void audit_game(const Lexicon& lexicon, const StoredGames& games, size_t game) {
  Replay replay(lexicon.tiles, games, game);
  const Position& position = replay.deal();
  if (position.racks[0].size() + position.racks[1].size() != 2 * kRackSize) {
    throw InputError("it starts with a short rack");
  }
  check_supply(lexicon.tiles, position, {});
  for (int turn = 0; !replay.finished(); ++turn) {
    try {
      audit_turn(lexicon, replay);
    } catch (const InputError& fault) {
      throw InputError("turn " + std::to_string(turn) + ": " + fault.what());
    }
  }
  if (!position.is_over()) throw InputError("it stops before the game is over");
  const auto [first, second] = position.final_scores(lexicon.tiles);
  if (first != games.first_score[game] || second != games.second_score[game]) {
    throw InputError("its final scores should be " + std::to_string(first) + " and " +
                     std::to_string(second));
  }
}

}  // namespace rackmill
