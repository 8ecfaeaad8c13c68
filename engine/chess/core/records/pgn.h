// Reads games from PGN. A game that cannot be read is noted and passed over.
#pragma once

#include <string_view>

#include "rules/position.h"

namespace rackmill::chess {

inline constexpr size_t kMaxGameBytes = 1 << 20;
inline constexpr int kMaxVariationDepth = 64, kMaxPlies = 10'000;

// The tags that are kept, in lower case.
inline constexpr std::string_view kTags[] = {
    "event",    "site",     "date",        "round",       "white", "black",   "result",
    "whiteelo", "blackelo", "timecontrol", "termination", "fen",   "variant", "utcdate"};
inline constexpr size_t kTagCount = std::size(kTags);

// Strings end to end, as Arrow keeps them.
struct Strings {
  std::vector<int32_t> offsets{0};
  std::vector<uint8_t> bytes;

  void add(std::string_view text) {
    bytes.insert(bytes.end(), text.begin(), text.end());
    offsets.push_back(int32_t(bytes.size()));
  }
};

struct Note {
  const char* cause;
  std::string detail;
  size_t line;  // from 0
};

struct PgnGames {
  std::array<Strings, kTagCount> tags;  // empty where a game lacks one
  Strings moves;                        // in UCI
  std::vector<float> clocks;            // the seconds left after each move, or NaN
  // Each game's share of those two. A game without any clock has none.
  std::vector<int32_t> move_offsets{0}, clock_offsets{0};
  std::vector<Note> skipped, mended;
};

// The text must be UTF-8, and begin and end between games.
PgnGames read_pgn(std::string_view text);

}  // namespace rackmill::chess
