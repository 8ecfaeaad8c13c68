// The order of the native net's inputs, and those that describe the scores and the tiles. Constant
// factors only scale each input to a size of about 1.
#include "net/summary.h"

#include <cmath>

namespace rackmill {
namespace {

constexpr float in_points(Equity equity) { return float(equity) / kPoint; }

}  // namespace

Summarizer::Summarizer(const LookupTables& tables)
    : tables_(tables),
      odds_(tables.lexicon()),
      spots_(tables),
      surveyor_(tables.tiles(), odds_),
      outplays_(tables),
      next_plays_(tables, spots_) {
  for (Tile tile = 0; tile < tiles().kinds(); ++tile) {
    Rack alone;
    alone.add(tile);
    tile_values_[tile] = in_points(tables.leave_value(alone));
  }
}

int Summarizer::Pool::tiles_among(LetterSet letters) const {
  int count = letters ? counts[kBlank] : 0;
  for (int bit : Bits(letters)) count += counts[bit + 1];
  return count;
}

void Summarizer::start(const Position& position, const std::optional<Move>& last_move,
                       int version) {
  version_ = version;
  position_ = position;
  last_move_ = last_move;
  pool_ = {.counts = position.unseen(tiles())};
  for (Tile tile = 0; tile < tiles().kinds(); ++tile) {
    if (pool_.counts[tile] < 0)
      throw InputError("a position has too many of " + tiles().name(tile));
    pool_.size += pool_.counts[tile];
  }
  if (position.bag <= 0 || pool_.size <= kRackSize)
    throw InputError("a net needs tiles in the bag");
  for (Tile tile = 0; tile < tiles().kinds(); ++tile) {
    const float share = float(pool_.counts[tile]) / float(pool_.size);
    pool_.mean_value += share * tile_values_[tile];
    pool_.mean_score += share * float(tiles().score(tile));
    pool_.vowel_share += tile != kBlank && tiles().is_vowel(tile) ? share : 0;
  }
  pool_.on_opponent_rack = chances_to_draw(pool_.counts, pool_.size, kRackSize);
  opponent_bingos_.clear();
  if (position.bag <= kLateBag) sample_racks();
  if (position.bag <= kNextPlaysBag) next_plays_.start(pool_.counts);
}

// The seed is fixed, so the samples depend on the unseen tiles alone.
void Summarizer::sample_racks() {
  std::array<Tile, kMaxTiles> unseen;
  for (int tile = 0, filled = 0; tile < tiles().kinds(); filled += pool_.counts[tile++]) {
    std::fill_n(unseen.begin() + filled, pool_.counts[tile], Tile(tile));
  }
  Random random(0);
  for (auto& sample : samples_) {
    for (int slot = 0; slot < kRackSize; ++slot) {
      std::swap(unseen[slot], unseen[slot + random.below(pool_.size - slot)]);
      sample[slot] = unseen[slot];
    }
    if (const WholeRack rack(tables_, sample); rack.makes_words()) opponent_bingos_.push_back(rack);
  }
}

Summarizer::Outcome Summarizer::outcome_of(const Move& move) const {
  Outcome after{.leave = leave_after(position_.rack(), move)};
  after.scoreless = move.kind != MoveKind::kPlace;
  after.draws = std::min({int{move.count}, position_.bag, kRackSize - after.leave.size()});
  after.bag = position_.bag - (after.scoreless ? 0 : after.draws);
  after.spread = float(position_.spread() + move.score);
  after.leave_value = in_points(tables_.leave_value(after.leave));
  // IEEE 754 fixes every bit of a square root, unlike those of libm's other functions.
  after.per_point = 1 / std::sqrt(float(500 + 30 * after.bag));
  after.on_next_rack = chances_to_draw(pool_.counts, pool_.size, after.draws);
  for (Tile tile : after.leave) {
    ++after.kept[tile];
    if (tile != kBlank) after.on_next_rack[tile - 1] = 1;
  }
  return after;
}

void Summarizer::summarize(const Move& move, float* summary) {
  const Outcome after = outcome_of(move);
  Board board = position_.board;
  board.place(move);
  spots_.update(board, /*max_tiles=*/0);
  const BoardProspects prospects = surveyor_.survey(board, spots_);

  next_ = summary;
  put_standing(after);
  put_last_move();
  put_tiles(after);
  put_draws(after, prospects);
  put_outplays(after);
  put_plays(prospects);
  put_bingo_lines(after, prospects);
  put_letter_scores(after, prospects.letter_score);
  put_letter_scores(after, prospects.second_letter_score);
  if (version_ >= 2) put_next_plays(after, prospects);
  if (next_ != summary + size()) throw std::logic_error("summary_size is out of date");
}

// An index outside 0 .. size - 1 gives all zeros.
void Summarizer::put_one_hot(int index, int size) {
  for (int each = 0; each < size; ++each) put(each == index);
}

void Summarizer::put_standing(const Outcome& after) {
  const float lead = (after.spread + after.leave_value - kWorthOfTurn) * after.per_point;
  put(lead);                         // rough log-odds of a win, which the net corrects
  put(lead / (1 + std::abs(lead)));  // the same, squashed into -1 .. 1
  put(std::clamp(after.spread / 100, -3.0f, 3.0f));  // the spread
  for (float step : {-70.f, -40.f, -15.f, 10.f, 35.f, 60.f, 90.f}) {
    put(std::clamp((after.spread - step) / 20, -1.0f, 1.0f));  // a soft threshold on the spread
  }
  put(after.leave_value / kInputScale);      // the leave's value in points
  put(after.leave_value * after.per_point);  // the leave's value in log-odds
  put(after.per_point * kInputScale);        // log-odds per point
  put(float(after.bag) / 50);                // the bag's size
  // The bag's size: 0 to 15 exactly, then 16-21, 22-27, 28-33 and more.
  put_one_hot(after.bag < 16 ? after.bag : 16 + std::min((after.bag - 16) / 6, 3), 20);
  put_one_hot(after.leave.size(), kRackSize);                        // the leave's size, 0 to 6
  put_one_hot(after.leave.size() + after.draws - 1, kRackSize - 1);  // the next rack's, if 1 to 6
  put(float(after.draws) / 4);                                       // tiles to draw
  put(after.scoreless);  // whether the move is an exchange or a pass
  put(after.scoreless ? float(position_.scoreless + 1) / 3 : 0);  // scoreless turns in a row
}

// The opponent's last move, which hints at what they kept.
void Summarizer::put_last_move() {
  const Move last = last_move_.value_or(Move());
  const bool placed = last.kind == MoveKind::kPlace;
  // One-hot: 1 to 7 tiles placed, or an exchange or a pass. All zero if there was no move.
  put_one_hot(!last_move_ ? -1 : placed ? last.count - 1 : kRackSize, kRackSize + 1);
  put(float(std::min<int>(last.score, 60)) / 30);  // its score
  // The number of tiles kept, if it was an exchange.
  put(last.kind == MoveKind::kExchange ? float(kRackSize - last.count) / 4 : 0);
  // The tiles played. Zero for an exchange, which is hidden, and for a bingo, which keeps nothing.
  float value = 0, points = 0, vowel_excess = 0;
  if (placed && last.count < kRackSize) {
    for (Tile tile : last.used()) {
      value += tile_values_[rack_tile_of(tile)];
      points += float(tiles().score(tile));
      vowel_excess += tiles().is_vowel(tile) - odds_.vowel_share;
    }
  }
  put(value / 10);    // their values as one-tile leaves
  put(points / 10);   // their face value
  put(vowel_excess);  // their vowels, minus the usual number
}

void Summarizer::put_tiles(const Outcome& after) {
  float vowels = 0;
  for (Tile tile : after.leave) vowels += tile != kBlank && tiles().is_vowel(tile);
  const auto draws = float(after.draws), next_size = float(after.leave.size() + after.draws);
  put(float(tiles().score(after.leave)) / 10);  // the leave's face value
  put(vowels / 2);                              // the leave's vowels
  // The next rack's expected vowels, minus the usual number.
  put(vowels + draws * pool_.vowel_share - next_size * odds_.vowel_share);
  put(pool_.mean_value / 2);                         // an unseen tile's mean value as a leave
  put(pool_.mean_value * draws / 10);                // the same, summed over the draw
  put(pool_.mean_score - odds_.mean_score);          // its mean face value, minus a full bag's
  put((pool_.vowel_share - odds_.vowel_share) * 8);  // the unseen vowel share, minus a full bag's
  // Each tile's count in the leave, and then its expected count among seven unseen tiles.
  for (Tile tile = 0; tile < tiles().kinds(); ++tile) put(float(after.kept[tile]));
  for (Tile tile = 0; tile < tiles().kinds(); ++tile) put(pool_.per_rack(tile));
}

// The value of the draw. Leave values assume a full bag, so this corrects them for the unseen tiles
// by looking one tile ahead. For a leave of five or six tiles, that also gives the exact chance of
// drawing a seven-letter word.
void Summarizer::put_draws(const Outcome& after, const BoardProspects& board) {
  const int kept = after.leave.size();
  const auto entry_of = [&](const Rack& rack) {
    return &tables_.subset(tables_.numbering().number(rack));
  };
  std::array<const SubsetEntry*, kMaxLetters + 1> longer{};
  for (Tile tile = 0; tile < tiles().kinds() && kept < kRackSize - 1; ++tile) {
    if (after.kept[tile] >= tiles().count(tile)) continue;
    Rack rack = after.leave;
    rack.add(tile);
    prefetch(longer[tile] = entry_of(rack));
  }

  float gain = 0, squared_gain = 0, usual_gain = 0, seven = 0;
  for (Tile tile = 0; tile < tiles().kinds(); ++tile) {
    if (!longer[tile]) continue;
    const float change = in_points(longer[tile]->leave_value) - after.leave_value;
    const float share = float(pool_.counts[tile]) / float(pool_.size);
    gain += share * change;
    squared_gain += share * change * change;
    usual_gain +=
        change * float(tiles().count(tile) - after.kept[tile]) / float(tiles().total() - kept);
    const LetterSet last =
        kept == kRackSize - 2 && after.draws == 2 ? longer[tile]->completions : 0;
    if (last == 0) continue;
    const bool was_one = tile == kBlank || last & letter_bit(tile);
    seven += share * float(pool_.tiles_among(last) - was_one) / float(pool_.size - 1);
  }
  if (kept == kRackSize - 1) {
    seven = float(pool_.tiles_among(entry_of(after.leave)->completions)) / float(pool_.size);
  }

  const float adjustment = (gain - usual_gain) * float(after.draws);
  put(adjustment / 5);                         // the correction to the leave's value, in points
  put(adjustment * after.per_point * 4);       // the same in log-odds
  put((after.leave_value + adjustment) / 20);  // the corrected value
  put(gain / 3);                               // the mean change in value from drawing one tile
  put(std::sqrt(std::max(squared_gain - gain * gain, 0.0f)) / 5);  // its standard deviation
  put(seven * 3);                                // the chance of drawing a seven-letter word
  put(seven * saturated(2 * board.sevens) * 3);  // the chance that one also fits on the board
}

}  // namespace rackmill
