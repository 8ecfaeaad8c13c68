// Plays a candidate and a few plies after it, and values the resulting position.
#pragma once

#include "rules/game.h"
#include "search/deepening.h"
#include "search/evaluator.h"

namespace rackmill {

struct RolloutRules {
  int plies;  // played after the candidate

  // If set, it evaluates the rollout's last move in place of the win table. It cannot evaluate an
  // endgame, so a rollout that reaches one is played to the end.
  const NativeNet* net = nullptr;
  int top = 1;  // each ply is the judge's choice among this many moves; 1 plays as HastyBot does

  // If set, an endgame that begins within `close` points of level is searched. With greedy replies,
  // the search waits for the turn of the candidate's player.
  std::optional<EndgameLimits> endgame{};
  int close = kCloseEndgame;

  // Whether a deal repeats another only if its bag has the same order, as in version 1 of `best`.
  bool repeats_by_order = false;
};

// One rollout's result, for the player who made the candidate move.
struct Sample {
  float win;
  float equity;            // the change in spread, plus what the judge expects on top of it
  bool is_proved = false;  // the candidate emptied the bag, and the endgame was solved

  double worth() const { return Outlook{win, equity}.worth(); }
};

// Holds scratch space, so each thread needs its own.
class RolloutRunner {
 public:
  RolloutRunner(
      const LookupTables& tables, const WinTable& wins, std::function<void()> poll = [] {})
      : tables_(tables),
        table_(tables, wins),
        first_reply_(tables),
        later_(tables),
        endgame_(tables.tiles(), later_, poll) {}
  RolloutRunner(const RolloutRunner&) = delete;

  // Plays one rollout. It is quickest when many deals of one candidate come in a row.
  Sample roll(const Game& game, const Move& candidate, const RolloutRules& rules);

  // The work done so far: plies, net evaluations and endgame nodes, which cost about the same.
  int64_t nodes() const { return nodes_ + endgame_.nodes(); }

 private:
  Sample play_out(Game game, Move move, const RolloutRules& rules, Evaluator& evaluator);

  const LookupTables& tables_;
  TableEvaluator table_;
  std::optional<Summarizer> summarizer_;  // made when a net first needs it
  Generator first_reply_;  // its board is the same in every deal, so it never rebuilds a spot
  Generator later_;
  Endgame endgame_;
  int64_t nodes_ = 0;
};

}  // namespace rackmill
