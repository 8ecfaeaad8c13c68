#pragma once

#include "search/search.h"

namespace rackmill {

// The searches that players use, with their scratch space. Only one caller may use it at a time.
class Workspace {
 public:
  // Rollouts are shared among `threads`. `poll` is called now and then, and may throw.
  Workspace(
      const LookupTables& lookup_tables, const WinTable& wins, int threads = 1,
      std::function<void()> poll = [] {})
      : tables(lookup_tables),
        generator(tables),
        endgame(tables.tiles(), generator, poll),
        wins_(wins),
        threads_(threads),
        poll_(poll) {}
  Workspace(const Workspace&) = delete;

  // These are large and most players need neither, so they are made on first use.
  Search& search() { return search_ ? *search_ : search_.emplace(tables, wins_, threads_, poll_); }
  Summarizer& summarizer() { return summarizer_ ? *summarizer_ : summarizer_.emplace(tables); }

  Dealer dealer(const Position& position, Random random) {
    return {tables, generator, position, random};
  }

  const LookupTables& tables;
  Generator generator;
  Endgame endgame;

 private:
  const WinTable& wins_;
  const int threads_;
  std::function<void()> poll_;
  std::optional<Search> search_;
  std::optional<Summarizer> summarizer_;
};

}  // namespace rackmill
