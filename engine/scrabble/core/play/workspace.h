#pragma once

#include "search/race.h"
#include "search/sim.h"

namespace rackmill {

// The searches that players use, with their scratch space. Each thread needs its own.
class Workspace {
 public:
  Workspace(const LookupTables& tables, const WinTable& wins)
      : generator(tables), endgame(tables.tiles(), generator), tables_(tables), wins_(wins) {}
  Workspace(const Workspace&) = delete;

  // These are large and most players need none, so they are made on first use.
  Simulator& simulator() { return simulator_ ? *simulator_ : simulator_.emplace(tables_, wins_); }
  Summarizer& summarizer() { return summarizer_ ? *summarizer_ : summarizer_.emplace(tables_); }
  Race& race() { return race_ ? *race_ : race_.emplace(tables_, wins_); }

  Generator generator;
  Endgame endgame;

 private:
  const LookupTables& tables_;
  const WinTable& wins_;
  std::optional<Simulator> simulator_;
  std::optional<Summarizer> summarizer_;
  std::optional<Race> race_;
};

}  // namespace rackmill
