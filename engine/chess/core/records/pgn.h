// Parses games from PGN. A game that cannot be read is skipped, with a note of the reason.
#pragma once

#include <string_view>

#include "rules/position.h"

namespace rackmill::chess {

inline constexpr size_t kMaxGameBytes = 1 << 20;
inline constexpr int kMaxVariationDepth = 64, kMaxPlies = 10'000;

// The tags that are kept, in lower case.
inline constexpr std::string_view kTags[] = {
    "event",   "site",     "date",       "round",       "white",       "black",
    "result",  "whiteelo", "blackelo",   "timecontrol", "termination", "fen",
    "variant", "utcdate",  "whitetitle", "blacktitle"};
inline constexpr size_t kTagCount = std::size(kTags);

// Concatenated strings with their offsets, in Arrow's layout.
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
  // Where each game starts in `moves` and `clocks`. A game with no clock times has no `clocks`.
  std::vector<int32_t> move_offsets{0}, clock_offsets{0};
  std::vector<Note> skipped, mended;
};

// The text must be UTF-8, and begin and end between games.
PgnGames read_pgn(std::string_view text);

}  // namespace rackmill::chess
