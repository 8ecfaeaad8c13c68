// The native net's inputs, called a summary: a few hundred numbers that describe the position after
// a move and before the draw. They use only what the mover can see. See docs/native-net.md.
//
// Nets depend on every detail here, so a change needs a new version of their file format.
#pragma once

#include "net/board_survey.h"
#include "net/next_plays.h"
#include "net/outplays.h"

namespace rackmill {

// Version 2 adds the next plays to the end of version 1's inputs.
inline constexpr int kNetVersion = 2;
inline constexpr int kPlayFigures = 9;
constexpr int summary_size(int letters, int version = kNetVersion) {
  return 244 + 2 * letters + (version >= 2 ? 1 + 2 * kPlayFigures : 0);
}
inline constexpr int kMaxSummarySize = summary_size(kMaxLetters);

// With this many tiles in the bag or fewer, there are few enough possible racks to sample them.
inline constexpr int kLateBag = 14;
// With this many or fewer, the summary has the best plays of some sampled racks.
inline constexpr int kNextPlaysBag = 10;

// The inputs that a net's outputs are added to or scaled by.
inline constexpr int kLeadInput = 0, kLeaveInput = 10, kPerPointInput = 12;
// The leave's input is its value divided by this, and the other's is multiplied by it.
inline constexpr float kInputScale = 20;
// In points. The lead credits them to the opponent, who moves next.
inline constexpr float kWorthOfTurn = 18;

// Turns an expected number of things into something like the chance of at least one.
constexpr float saturated(float count) { return count / (1 + count); }

// Holds scratch space, so each thread needs its own. Results depend only on the arguments, but are
// faster if the board resembles the previous one.
class Summarizer {
 public:
  explicit Summarizer(const LookupTables& tables);
  Summarizer(const Summarizer&) = delete;

  const TileSet& tiles() const { return tables_.tiles(); }
  int size() const { return summary_size(tiles().letters(), version_); }

  // Precomputes what all the moves of a position share. Throws InputError if the bag is empty.
  void start(const Position& position, const std::optional<Move>& last_move,
             int version = kNetVersion);
  // Writes size() numbers for a move of that position.
  void summarize(const Move& move, float* summary);
  void append(const Move& move, std::vector<float>& summaries) {
    summaries.resize(summaries.size() + size());
    summarize(move, &*(summaries.end() - size()));
  }

 private:
  static constexpr int kSampledRacks = 48, kSampledDraws = 24;

  // The tiles that the mover cannot see.
  struct Pool {
    TileCounts counts{};
    int size = 0;
    float mean_value = 0, mean_score = 0, vowel_share = 0;
    ByLetter<float> on_opponent_rack{};  // the chance of each letter

    float per_rack(Tile tile) const { return float(counts[tile] * kRackSize) / float(size); }
    int tiles_among(LetterSet letters) const;
  };

  // The mover's state after the move and before the draw.
  struct Outcome {
    Rack leave;
    TileCounts kept{};
    ByLetter<float> on_next_rack{};  // the chance of each letter
    int draws = 0, bag = 0;
    bool scoreless = false;
    float spread = 0, leave_value = 0;
    float per_point = 0;  // about what a point adds to the log-odds of a win
  };

  void sample_racks();
  Outcome outcome_of(const Move& move) const;

  void put(float value) { *next_++ = value; }
  void put_one_hot(int index, int size);
  void put_standing(const Outcome& after);
  void put_last_move();
  void put_tiles(const Outcome& after);
  void put_draws(const Outcome& after, const BoardProspects& board);
  void put_outplays(const Outcome& after);
  void put_plays(const BoardProspects& board);
  void put_bingo_lines(const Outcome& after, const BoardProspects& board);
  void put_letter_scores(const Outcome& after, const ByLetter<int16_t>& scores);
  void put_best_held(const ByLetter<float>& held, const ByLetter<int16_t>& scores);
  void put_next_plays(const Outcome& after, const BoardProspects& board);

  const LookupTables& tables_;
  const WordOdds odds_;
  Spots spots_;
  BoardSurveyor surveyor_;
  OutplayFinder outplays_;
  NextPlayFinder next_plays_;
  std::array<float, kMaxLetters + 1> tile_values_{};  // each tile's value as a leave by itself

  int version_ = kNetVersion;
  Position position_;
  std::optional<Move> last_move_;
  Pool pool_;
  std::array<std::array<Tile, kRackSize>, kSampledRacks> samples_{};  // late in the game only
  std::vector<WholeRack> opponent_bingos_;  // those samples that make a word
  float* next_ = nullptr;
};

}  // namespace rackmill
