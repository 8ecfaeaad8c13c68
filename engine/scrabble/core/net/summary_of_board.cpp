// The native net's inputs that describe the board. Constant factors and offsets only bring each
// input to a size of about 1.
#include "net/summary.h"

namespace rackmill {

// Each player's chance of playing their whole next rack, and its score. These are computed only
// late in the game, and for the mover also whenever they draw a single tile.
void Summarizer::put_outplays(const Outcome& after) {
  const bool is_late = position_.bag <= kLateBag;
  if (is_late || after.draws == 1) outplays_.start(spots_);
  struct Tally {
    float chance = 0, score = 0;
  } theirs, mine;
  const auto count = [&](Tally& tally, const WholeRack& rack, float chance) {
    const int score = outplays_.best_score(rack);
    tally.chance += score > 0 ? chance : 0;
    tally.score += chance * float(score);
  };
  const auto count_draw = [&](const Tile* drawn, float chance) {
    Rack rack = after.leave;
    for (Tile tile : std::span(drawn, after.draws)) rack.add(tile);
    count(mine, WholeRack(tables_, rack.tiles()), chance);
  };

  for (const WholeRack& rack : opponent_bingos_) count(theirs, rack, 1.0f / kSampledRacks);
  if (after.draws == 1) {
    for (Tile tile = 0; tile < tiles().kinds(); ++tile) {
      if (pool_.counts[tile] > 0) count_draw(&tile, float(pool_.counts[tile]) / float(pool_.size));
    }
  } else if (is_late && after.draws > 1) {
    for (int index = 0; index < kSampledDraws; ++index) {
      count_draw(samples_[index].data(), 1.0f / kSampledDraws);
    }
  }
  put(is_late);                                             // whether racks were sampled
  put(float(opponent_bingos_.size()) * 2 / kSampledRacks);  // the share of samples that make a word
  for (const Tally& tally : {theirs, mine}) {
    put(tally.chance * 3);                       // the chance of playing the whole rack
    put(tally.score / 30);                       // the expected score from doing so
    put(after.bag == 0 ? tally.chance * 3 : 0);  // the chance of going out
  }
}

// For each play size and score band, a random rack's expected number of playable spots, its
// expected number of lanes with such a play, and its chance in the best lane.
void Summarizer::put_plays(const BoardProspects& board) {
  for (float plays : board.plays) put(rough_log(1 + 4 * plays) / 3 - 1);
  for (float lanes : board.lanes) put(rough_log(1 + 2 * lanes) / 2 - 1);
  for (float chance : board.best_lane) put(2 * chance - 1);
}

void Summarizer::put_bingo_lines(const Outcome& after, const BoardProspects& board) {
  float my_hooks = 0, kept_hooks = 0, their_hooks = 0, open = 0, open_vowels = 0, open_common = 0;
  for (int bit = 0; bit < tiles().letters(); ++bit) {
    const float hook = saturated(board.bingo_hooks[bit]);
    my_hooks += after.on_next_rack[bit] * hook;
    kept_hooks += after.kept[bit + 1] ? hook : 0;
    their_hooks += pool_.on_opponent_rack[bit] * hook;
    const float fit =
        std::min(board.eights_through[bit] / (odds_.through_eights[bit] + 1e-9f), 1.f);
    open += fit;
    open_vowels += tiles().is_vowel(Tile(bit + 1)) ? fit : 0;
    open_common += fit * odds_.held[bit];
  }
  put(my_hooks);                     // bingo hooks on the mover's next rack, expected
  put(kept_hooks);                   // bingo hooks in the leave
  put(their_hooks);                  // bingo hooks on the opponent's rack, expected
  put(open / 4);                     // letters on the board that are open for an eight-letter word
  put(open_vowels / 2);              // the vowels among them
  put(open_common);                  // open letters, weighted by how common they are
  put(saturated(board.sevens) * 2);  // room for a seven-letter word
  // Good tiles are worth more if the board has room for a bingo, so these four are scaled by that.
  const float room = saturated(board.lanes[(kPlaySizes - 1) * kScoreBands] / 2);
  put(room * after.leave_value / 10);     // the leave's value
  put(room * float(after.kept[kBlank]));  // blanks kept
  put(room * pool_.per_rack(kBlank));     // blanks on the opponent's rack, expected
  put(room * pool_.mean_value);           // an unseen tile's mean value
}

// `scores` has each letter's best score on the board, in its best lane or in its second best.
void Summarizer::put_letter_scores(const Outcome& after, const ByLetter<int16_t>& scores) {
  put_best_held(after.on_next_rack, scores);      // for the mover
  put_best_held(pool_.on_opponent_rack, scores);  // for the opponent

  float lowest = 30, highest = 0, sum = 0;
  for (Tile tile : after.leave) {
    if (tile == kBlank) continue;
    const float score = float(scores[tile - 1]) / kEighths;
    lowest = std::min(lowest, score);
    highest = std::max(highest, score);
    sum += score - 20;
  }
  put(lowest / 15 - 1);   // the lowest score of a letter in the leave, at most 30
  put(highest / 25 - 1);  // the highest
  put(sum / 30);          // their total, counted from 20 points each

  // Each player's expected face value in letters that have no good play, and so may get stuck.
  float mine = 0, theirs = 0;
  for (int bit = 0; bit < tiles().letters(); ++bit) {
    if (scores[bit] > (tiles().score(Tile(bit + 1)) / 2 + 4) * kEighths) continue;
    mine += after.on_next_rack[bit] * float(tiles().score(Tile(bit + 1)));
    theirs += pool_.on_opponent_rack[bit] * float(tiles().score(Tile(bit + 1)));
  }
  put(mine / 5);
  put(theirs / 5);
}

// Describes the best letter score that a player has. `held` is their chance to hold each letter.
void Summarizer::put_best_held(const ByLetter<float>& held, const ByLetter<int16_t>& scores) {
  static constexpr ByBand kSteps = {10, 16, 22, 28, 34, 42, 52, 64};
  ByBand missed;
  for (int first = 0; first < kScoreBands; first += simd::kFloatWidth) {
    simd::Floats product = simd::Floats{} + 1;
    for (int bit = 0; bit < tiles().letters(); ++bit) {
      const simd::Floats above = float(scores[bit]) / kEighths - simd::load(&kSteps[first]);
      product *= 1 - held[bit] * simd::within_0_and_1(0.5f + above / 8);
    }
    simd::store(&missed[first], product);
  }
  float steps_reached = 0, sum = 0;
  for (float chance : missed) {
    put(0.5f - chance);  // the chance of holding a letter that reaches this step
    steps_reached += 1 - chance;
  }
  for (int bit = 0; bit < tiles().letters(); ++bit)
    sum += held[bit] * float(scores[bit]) / kEighths;
  put(steps_reached / 2 - 2);  // the expected number of steps reached
  put(sum / 60 - 2);           // the expected total of the held letters' scores
}

}  // namespace rackmill
