// Plays a candidate and a few plies of HastyBot after it, and values the resulting position.
#pragma once

#include "movegen/generator.h"
#include "rules/game.h"
#include "search/win_table.h"

namespace rackmill {

// One rollout's result, for the player who made the candidate move.
struct Sample {
  float win;
  float equity;  // the change in spread, plus the difference between the last two leaves
};

// Holds scratch space, so each thread needs its own.
class RolloutRunner {
 public:
  RolloutRunner(const LookupTables& tables, const WinTable& wins)
      : tables_(tables), wins_(wins), first_reply_(tables), later_(tables) {}

  // Plays one rollout. It is quickest when many deals of one candidate come in a row.
  Sample roll(Game game, const Move& candidate, int plies);

  int64_t plies_played() const { return plies_played_; }

 private:
  const LookupTables& tables_;
  const WinTable& wins_;
  Generator first_reply_;  // its board is the same in every deal, so it never rebuilds a spot
  Generator later_;
  int64_t plies_played_ = 0;
};

}  // namespace rackmill
