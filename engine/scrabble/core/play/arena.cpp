#include "play/arena.h"

namespace rackmill {
namespace {

constexpr Player kOpeningPlayer{.temperature = 3, .top = 50};
constexpr int kMaxOpeningPlies = 100;

}  // namespace

Arena::Arena(const Tables& first_tables, const Tables& second_tables, const WinTable& wins,
             const std::vector<Tile>& power_tiles, const PlaySettings& settings, uint64_t first,
             int count, int in_flight)
    : tiles_(first_tables.tiles()),
      settings_(settings),
      end_(first + count),
      in_flight_(in_flight),
      next_number_(first),
      recorder_(tiles_) {
  minds_.emplace_back(first_tables, wins, power_tiles);
  if (&second_tables != &first_tables) minds_.emplace_back(second_tables, wins, power_tiles);
}

void Arena::Table::play(const Move& move) {
  turns.emplace_back(game.position().rack(), move);
  history.note(game.position().mover, move);
  game.play(move);
}

Arena::Table Arena::deal(uint64_t number) const {
  // The bag has a stream of its own, so that the deal is the same whoever plays.
  const Random streams = Random(settings_.seed).fork(settings_.paired ? number / 2 : number);
  Random choices = streams.fork(1);
  const int opening_plies = choices.rounded_exponential(settings_.opening_plies, kMaxOpeningPlies);
  return {Game(tiles_, streams.fork(0)), choices, opening_plies};
}

std::array<FeatureRows, 2> Arena::advance() {
  std::array<FeatureRows, 2> rows;
  for (int player : {0, 1}) {
    const Player& who = settings_.players[player];
    const size_t most = who.has_net ? size_t(in_flight_) * std::min(who.top, 100) : 0;
    mind_of(player).features.reserve(rows[player], most);
  }
  int waiting = 0;
  for (auto& [number, table] : unrecorded_) waiting += play_until_asking(number, table, rows);
  record_finished();
  for (; waiting < in_flight_ && next_number_ < end_; ++next_number_) {
    Table& table = unrecorded_.emplace(next_number_, deal(next_number_)).first->second;
    waiting += play_until_asking(next_number_, table, rows);
    record_finished();
  }
  return rows;
}

// False if the game is over.
bool Arena::play_until_asking(uint64_t number, Table& table, std::array<FeatureRows, 2>& rows) {
  const Position& position = table.game.position();
  while (!position.is_over()) {
    const int index = player_to_move(number, table);
    const bool sampled = std::ssize(table.turns) < table.opening_plies;
    const Player& player = sampled ? kOpeningPlayer : settings_.players[index];
    auto& [chooser, features] = mind_of(index);
    if (player.has_net && position.bag > player.bag) {
      const std::span<const Move> moves = chooser.generator().top(position, player.top);
      if (moves.size() > 1) {
        table.candidates.assign(moves.begin(), moves.end());
        features.add_candidates(position, table.history, moves, rows[index]);
        return true;
      }
    }
    table.play(chooser.choose(position, player, table.choices));
  }
  return false;
}

void Arena::answer(int player, View<float> values, View<float> spreads) {
  size_t row = 0;
  for (auto& [number, table] : unrecorded_) {
    if (table.candidates.empty() || player_to_move(number, table) != player) continue;
    const std::vector<Move> candidates = std::exchange(table.candidates, {});
    if (row + candidates.size() > std::min(values.size(), spreads.size())) {
      throw std::length_error("the net gave too few answers");
    }
    table.play(candidates[choose_by_net(candidates, &values[row], &spreads[row])]);
    row += candidates.size();
  }
}

void Arena::record_finished() {
  while (!unrecorded_.empty() && unrecorded_.begin()->second.game.position().is_over()) {
    const Table& table = unrecorded_.begin()->second;
    for (const auto& [rack, move] : table.turns) recorder_.add_turn(rack, move);
    recorder_.end_game(table.game.position(), table.opening_plies);
    unrecorded_.erase(unrecorded_.begin());
  }
}

}  // namespace rackmill
