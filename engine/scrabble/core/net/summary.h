// The native net's inputs, called a summary: a few hundred numbers that describe the position after
// a move and before the draw. They use only what the mover can see. See docs/native-net.md.
//
// Nets depend on every detail here, so a change needs a new version of their file format.
#pragma once

#include "net/board_survey.h"
#include "net/outplays.h"

namespace rackmill {

constexpr int summary_size(int letters) { return 244 + 2 * letters; }
inline constexpr int kMaxSummarySize = summary_size(kMaxLetters);

// With this many tiles in the bag or fewer, there are few enough possible racks to sample them.
inline constexpr int kLateBag = 14;

// Turns an expected number of things into something like the chance of at least one.
constexpr float saturated(float count) { return count / (1 + count); }

// Holds scratch space, so each thread needs its own. Results depend only on the arguments, but are
// faster if the board resembles the previous one.
class Summarizer {
 public:
  explicit Summarizer(const LookupTables& tables);
  Summarizer(const Summarizer&) = delete;

  const TileSet& tiles() const { return tables_.tiles(); }
  int size() const { return summary_size(tiles().letters()); }

  // Precomputes what all the moves of a position share. Throws InputError if the bag is empty.
  void start(const Position& position, const std::optional<Move>& last_move);
  // Writes size() numbers for a move of that position.
  void summarize(const Move& move, float* summary);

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

  const LookupTables& tables_;
  const WordOdds odds_;
  Spots spots_;
  BoardSurveyor surveyor_;
  OutplayFinder outplays_;
  std::array<float, kMaxLetters + 1> tile_values_{};  // each tile's value as a leave by itself

  Position position_;
  std::optional<Move> last_move_;
  Pool pool_;
  std::array<std::array<Tile, kRackSize>, kSampledRacks> samples_{};  // late in the game only
  std::vector<WholeRack> opponent_bingos_;  // those samples that make a word
  float* next_ = nullptr;
};

}  // namespace rackmill
