#include "play/arena.h"

namespace rackmill {
namespace {

const SoftmaxPlayer kOpeningPlayer(/*temperature=*/3, /*top=*/50, /*bag=*/0, /*endgame_plies=*/0);
constexpr int kMaxOpeningPlies = 100;

}  // namespace

Arena::Arena(std::vector<Stage> stages, std::array<const LookupTables*, 2> tables,
             const WinTable& wins, const std::vector<Tile>& power_tiles,
             const DealSettings& settings, uint64_t first, int count, int in_flight)
    : tiles_(tables[0]->tiles()),
      stages_(std::move(stages)),
      settings_(settings),
      end_(first + count),
      in_flight_(in_flight),
      next_number_(first),
      recorder_(tiles_) {
  scratch_.emplace_back(*tables[0], wins, power_tiles);
  if (tables[1] != tables[0]) scratch_.emplace_back(*tables[1], wins, power_tiles);
}

void Arena::LiveGame::play(const Move& move) {
  turns.emplace_back(game.position().rack(), move);
  history.note(game.position().mover, move);
  game.play(move);
}

Arena::LiveGame Arena::deal(uint64_t number) const {
  // The bag has its own random stream, so that the deal does not depend on the players.
  const Random streams = Random(settings_.seed).fork(settings_.paired ? number / 2 : number);
  Random choices = streams.fork(1);
  const int opening_plies = choices.rounded_exponential(settings_.opening_plies, kMaxOpeningPlies);
  return {Game(tiles_, streams.fork(0)), choices, opening_plies};
}

size_t Arena::stage_to_move(uint64_t number, const LiveGame& live) const {
  const int side = int((number + live.turns.size()) % 2);
  const int unseen = live.game.position().unseen_count();
  const auto plays = [&](const Stage& stage) { return stage.side == side && unseen > stage.until; };
  return std::ranges::find_if(stages_, plays) - stages_.begin();
}

std::vector<FeatureRows> Arena::advance() {
  std::vector<FeatureRows> rows(stages_.size());
  for (size_t stage = 0; stage < stages_.size(); ++stage) {
    const size_t moves = std::min(stages_[stage].player.moves_for_outside_net(), 100);
    scratch_of(stages_[stage].side).features.reserve(rows[stage], in_flight_ * moves);
  }
  int waiting = 0;
  for (auto& [number, live] : unrecorded_) waiting += play_until_asking(number, live, rows);
  record_finished();
  for (; waiting < in_flight_ && next_number_ < end_; ++next_number_) {
    LiveGame& live = unrecorded_.emplace(next_number_, deal(next_number_)).first->second;
    waiting += play_until_asking(next_number_, live, rows);
    record_finished();
  }
  return rows;
}

// Plays until the game has to wait (returns true) or ends (returns false).
bool Arena::play_until_asking(uint64_t number, LiveGame& live, std::vector<FeatureRows>& rows) {
  clock_.restart();
  while (!live.game.position().is_over()) {
    const size_t stage = stage_to_move(number, live);
    const bool sampled = std::ssize(live.turns) < live.opening_plies;
    const Player& player = sampled ? kOpeningPlayer : stages_.at(stage).player;
    const bool waits = play_or_ask(player, stages_[stage].side, live, rows[stage]);
    if (sampled) {
      clock_.restart();
    } else {
      clock_.charge(stages_[stage].side);
    }
    if (waits) return true;
  }
  return false;
}

// Plays one turn, or returns true if it must wait for the caller or for a net to evaluate `rows`.
bool Arena::play_or_ask(const Player& player, int side, LiveGame& live, FeatureRows& rows) {
  const Position& position = live.game.position();
  if ((live.waits_for_caller = player.leaves_it_to_caller(position))) return true;
  auto& [workspace, features] = scratch_of(side);
  if (const int top = player.moves_for_outside_net(); top > 0 && position.bag > 0) {
    const std::span<const Move> moves = workspace.generator.top(position, top);
    if (moves.size() > 1) {
      live.candidates.assign(moves.begin(), moves.end());
      features.add_candidates(position, live.history, moves, rows);
      return true;
    }
  }
  live.play(player.choose({position, live.history, workspace, live.choices}));
  return false;
}

void Arena::answer(size_t stage, View<float> values, View<float> spreads) {
  size_t row = 0;
  for (auto& [number, live] : unrecorded_) {
    if (live.candidates.empty() || stage_to_move(number, live) != stage) continue;
    const std::vector<Move> candidates = std::exchange(live.candidates, {});
    if (row + candidates.size() > std::min(values.size(), spreads.size())) {
      throw std::length_error("the net gave too few answers");
    }
    live.play(candidates[choose_by_net(candidates, &values[row], &spreads[row])]);
    row += candidates.size();
  }
}

std::vector<std::pair<Position, History>> Arena::waiting_turns(size_t stage) const {
  std::vector<std::pair<Position, History>> turns;
  for (const auto& [number, live] : unrecorded_) {
    if (!live.waits_for_caller || stage_to_move(number, live) != stage) continue;
    const Position& position = live.game.position();
    turns.emplace_back(position.bag > 0 ? position.without_opponent_rack() : position,
                       live.history);
  }
  return turns;
}

void Arena::play_waiting_turns(size_t stage, std::span<const Move> moves) {
  auto move = moves.begin();
  for (auto& [number, live] : unrecorded_) {
    if (!live.waits_for_caller || stage_to_move(number, live) != stage) continue;
    if (move == moves.end()) throw std::length_error("expected a move for each turn");
    live.waits_for_caller = false;
    live.play(*move++);
  }
}

void Arena::record_finished() {
  while (!unrecorded_.empty() && unrecorded_.begin()->second.game.position().is_over()) {
    const LiveGame& live = unrecorded_.begin()->second;
    for (const auto& [rack, move] : live.turns) recorder_.add_turn(rack, move);
    recorder_.end_game(live.game.position(), live.opening_plies);
    unrecorded_.erase(unrecorded_.begin());
  }
}

}  // namespace rackmill
