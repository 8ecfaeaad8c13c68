#include "feature_builder.h"

#include <cmath>
#include <utility>

namespace rackmill {
namespace {

constexpr uint32_t kAllLanes = (1u << kLanes) - 1;

// tanh, by way of exp, which is quicker.
float squash(double value, double centre, double scale) {
  return static_cast<float>(1 - 2 / (std::exp(2 * (value - centre) / scale) + 1));
}

float share(int part, int whole) { return whole > 0 ? float(part) / float(whole) : 0; }

// Replaces the bits of `mask` at `bytes`.
template <class Word>
void blend(uint8_t* bytes, Word mask, Word bits) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  word = (word & ~mask) | (bits & mask);
  std::memcpy(bytes, &word, sizeof word);
}

}  // namespace

// With L letters the planes are: L letters, the blank, L letters across, L letters down,
// four premiums, this move and the last.
FeatureBuilder::FeatureBuilder(const Tables& tables, std::vector<Tile> power_tiles)
    : tables_(tables),
      power_tiles_(std::move(power_tiles)),
      letters_(tables.tiles().letters()),
      square_bytes_((3 * letters_ + 7 + 7) / 8),
      move_plane_(3 * letters_ + 5),
      run_finder_(tables),
      empty_board_(row_bytes() + sizeof(Planes)) {
  if (power_tiles_.size() > kPowerTiles ||
      std::ranges::any_of(power_tiles_, [&](Tile tile) { return tile > letters_; })) {
    throw InputError("the power tiles are not of this tile set");
  }
  const Planes unconstrained = ((Planes{1} << 2 * letters_) - 1) << (letters_ + 1);
  for (int index = 0; index < kSquares; ++index) {
    const auto [letter, word] = kPremiums[index / kBoardSize][index % kBoardSize];
    const unsigned bits = (letter == 2) | (letter == 3) << 1 | (word == 2) << 2 | (word == 3) << 3;
    const Planes planes = unconstrained | Planes{bits} << (3 * letters_ + 1);
    std::memcpy(&empty_board_[index * square_bytes_], &planes, sizeof planes);
  }
}

void FeatureBuilder::reserve(FeatureRows& rows, size_t count) const {
  rows.planes.reserve(count * row_bytes() + sizeof(Planes));
  rows.scalars.reserve(count * scalar_count());
}

void FeatureBuilder::add_row(const Position& position, const History& history, const Move& move,
                             bool transposed, FeatureRows& rows) {
  Board after = position.board;
  after.place(move);
  const Canvas canvas = start_row(empty_board_, transposed, rows);
  paint_board(after, canvas);
  mark(history.last_move.value_or(Move()), move_plane_ + 1, canvas);
  mark(move, move_plane_, canvas);
  end_row(rows);
  add_scalars(position, history, {&move, 1}, rows.scalars);
}

void FeatureBuilder::add_zero_row(FeatureRows& rows) const {
  rows.planes.resize(rows.planes.size() + row_bytes());
  rows.scalars.resize(rows.scalars.size() + scalar_count());
}

void FeatureBuilder::add_candidates(const Position& position, const History& history,
                                    std::span<const Move> moves, FeatureRows& rows) {
  before_move_ = empty_board_;
  const Canvas before{before_move_.data(), square_bytes_, false};
  paint_board(position.board, before);
  mark(history.last_move.value_or(Move()), move_plane_ + 1, before);
  for (const Move& move : moves) {
    const Canvas canvas = start_row(before_move_, false, rows);
    Board after = position.board;
    after.place(move);
    uint32_t lanes = 0;
    for (int square : Bits(move.squares)) {
      paint_tile(after.at(move.lane, square), canvas.at(move.lane, square));
      lanes |= 1u << move.lane | 1u << crossing_lane(move.lane, square);
    }
    paint_runs(after, lanes, canvas);
    mark(move, move_plane_, canvas);
    end_row(rows);
  }
  add_scalars(position, history, moves, rows.scalars);
}

// Most squares are as on an empty board, so only the tiles and their neighbours are written.
void FeatureBuilder::paint_board(const Board& board, Canvas canvas) {
  board.for_each_tile(
      [&](int row, int column, Tile tile) { paint_tile(tile, canvas.at(row, column)); });
  paint_runs(board, kAllLanes, canvas);
}

void FeatureBuilder::paint_runs(const Board& board, uint32_t lanes, Canvas canvas) {
  const int letters = letters_;  // a write through a byte pointer would load a member again
  for (const Run& run : run_finder_.find(board, lanes)) {
    const int plane = (1 + is_down(canvas.turned(run.lane))) * letters + 1;
    const uint64_t field = ((uint64_t{1} << letters) - 1) << plane % 8;
    const auto paint = [&](int square, uint64_t allowed) {
      const int on_board = std::clamp(square, 0, kBoardSize - 1);
      blend(canvas.at(run.lane, on_board) + plane / 8, field * (square == on_board),
            allowed << plane % 8);
    };
    paint(run.start - 1, run.before);
    paint(run.end, run.after);
  }
}

void FeatureBuilder::paint_tile(Tile tile, uint8_t* square) const {
  const uint64_t bits = letter_bit(letter_of(tile)) | uint64_t{tile >= kBlankFlag} << letters_;
  blend(square, (Planes{1} << 8 * square_bytes_) - 1, Planes{bits});
}

void FeatureBuilder::mark(const Move& move, int plane, Canvas canvas) const {
  for (int square : Bits(move.squares)) {
    canvas.at(move.lane, square)[plane / 8] |= uint8_t(1 << plane % 8);
  }
}

FeatureBuilder::Canvas FeatureBuilder::start_row(const std::vector<uint8_t>& background,
                                                 bool transposed, FeatureRows& rows) const {
  const auto row = rows.planes.insert(rows.planes.end(), background.begin(), background.end());
  return {&*row, square_bytes_, transposed};
}

void FeatureBuilder::add_scalars(const Position& position, const History& history,
                                 std::span<const Move> moves, std::vector<float>& scalars) const {
  const TileSet& tiles = tables_.tiles();
  const TileCounts unseen = position.unseen(tiles);
  int pool = 0, pool_vowels = 0;
  for (Tile tile = 0; tile <= letters_; ++tile) {
    pool += unseen[tile];
    pool_vowels += (tile != kBlank && tiles.is_vowel(tile)) * unseen[tile];
  }

  // First those that are the same whatever the move.
  std::array<float, 2 * kMaxLetters + 20> shared{};
  float* next = &shared[letters_ + 1];
  const auto add = [&](auto... values) { ((*next++ = values), ...); };
  for (int tile = 0; tile <= letters_; ++tile) add(float(unseen[tile]) / float(std::max(pool, 1)));
  const Move last = history.last_move.value_or(Move());
  add(history.last_move ? squash(last.score, 45, 40) : 0.f);
  for (MoveKind kind : {MoveKind::kPlace, MoveKind::kExchange}) {
    add(share(last.kind == kind ? last.count : 0, kRackSize));
  }
  for (Tile tile : power_tiles_) add(share(unseen[tile], tiles.count(tile)));
  next += kPowerTiles - power_tiles_.size();
  add(share(pool_vowels, pool), share(pool - pool_vowels, pool));
  const auto shared_count = next - shared.data();

  for (const Move& move : moves) {
    scalars.insert(scalars.end(), shared.data(), shared.data() + scalar_count());
    float* const row = &scalars[scalars.size() - scalar_count()];
    const Rack leave = leave_after(position.rack(), move);
    int vowels = 0, copies = 0, previous = -1;
    for (Tile tile : leave) {
      copies = 1 + copies * (tile == std::exchange(previous, tile));
      row[tile] = share(copies, kRackSize);
      vowels += tile != kBlank && tiles.is_vowel(tile);
    }
    next = row + shared_count;
    add(share(vowels, leave.size()), share(leave.size() - vowels, leave.size()));
    add(share(history.turns_since_bingo[1 - position.mover], 25), squash(move.score, 45, 40));
    add(squash(double(tables_.leave_value(leave)) / kPoint, 10, 20), share(pool, 100));
    add(squash(position.spread() + move.score, 0, 130));
  }
}

}  // namespace rackmill
