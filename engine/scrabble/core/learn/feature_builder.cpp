#include "learn/feature_builder.h"

#include <cmath>
#include <utility>

namespace rackmill {
namespace {

// Computes tanh((value - centre) / scale) through exp, which is quicker than std::tanh.
float squash(double value, double centre, double scale) {
  return static_cast<float>(1 - 2 / (std::exp(2 * (value - centre) / scale) + 1));
}

float share(int part, int whole) { return whole > 0 ? float(part) / float(whole) : 0; }

// Overwrites a square's planes with the tile's. It only writes, so it never stalls on a load.
void paint_tile(Tile tile, int letters, int square_bytes, uint8_t* square) {
  const uint64_t none = 0;
  const uint64_t bits = letter_bit(letter_of(tile)) | uint64_t{tile >= kBlankFlag} << letters;
  if (square_bytes < int(sizeof bits)) [[unlikely]] {
    std::memcpy(square, &bits, square_bytes);
    return;
  }
  std::memcpy(square + square_bytes - sizeof none, &none, sizeof none);
  std::memcpy(square, &bits, sizeof bits);
}

void set_plane(unsigned plane, uint8_t* square) { square[plane / 8] |= uint8_t(1 << plane % 8); }

}  // namespace

// With L letters the planes are: L letters, the blank, L letters across, L letters down,
// four premiums, this move and the last.
FeatureBuilder::FeatureBuilder(const LookupTables& tables, std::vector<Tile> power_tiles)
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
  for (Tile tile = 0; tile <= letters_; ++tile) {
    all_tiles_[tile] = tables.tiles().count(tile);
    vowels_[tile] = tile != kBlank && tables.tiles().is_vowel(tile);
  }
  for (size_t lane = 0; lane < offsets_.size(); ++lane) {
    offsets_[lane].fill(uint16_t(row_bytes()));
    for (int square = 0; square < kBoardSize; ++square) {
      offsets_[lane][square + 1] = uint16_t(board_index(lane % kLanes, square) * square_bytes_);
    }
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
  const Canvas canvas = start_row(empty_board_, transposed, rows);
  const TileCounts unseen = paint_position(position, history, canvas);
  paint_move(move, canvas);
  Board after = position.board;
  after.place(move);
  paint_runs(after, kAllLanes, canvas);
  end_row(rows);
  add_scalars(position, history, unseen, {&move, 1}, rows.scalars);
}

void FeatureBuilder::add_zero_row(FeatureRows& rows) const {
  rows.planes.resize(rows.planes.size() + row_bytes());
  rows.scalars.resize(rows.scalars.size() + scalar_count());
}

void FeatureBuilder::add_candidates(const Position& position, const History& history,
                                    std::span<const Move> moves, FeatureRows& rows) {
  before_move_ = empty_board_;
  const Canvas before = canvas_at(before_move_.data(), false);
  const TileCounts unseen = paint_position(position, history, before);
  paint_runs(position.board, kAllLanes, before);
  for (const Move& move : moves) {
    const Canvas canvas = start_row(before_move_, false, rows);
    paint_move(move, canvas);
    Board after = position.board;
    after.place(move);
    paint_runs(after, changed_lanes(after, position.board), canvas);
    end_row(rows);
  }
  add_scalars(position, history, unseen, moves, rows.scalars);
}

// Writes the board's tiles and the last move over an empty board's planes, and returns the counts
// of unseen tiles. Here and below, members are copied to locals, since the compiler would reload
// them after every write through a byte pointer.
TileCounts FeatureBuilder::paint_position(const Position& position, const History& history,
                                          Canvas canvas) const {
  const int letters = letters_, square_bytes = square_bytes_, last_plane = move_plane_ + 1;
  TileCounts unseen = all_tiles_;
  // Prefetches the next row's memory, one cache line per tile so that the loads never queue.
  size_t line = row_bytes() / kCacheLine;
  for (Tile tile : position.rack()) --unseen[tile];
  position.board.for_each_tile([&](int row, int column, Tile tile) {
    paint_tile(tile, letters, square_bytes, canvas.at(row, column));
    --unseen[rack_tile_of(tile)];
    prefetch(canvas.bytes, ++line);
  });
  const Move last = history.last_move.value_or(Move());
  for (int square : Bits(last.squares)) set_plane(last_plane, canvas.at(last.lane, square));
  return unseen;
}

void FeatureBuilder::paint_move(const Move& move, Canvas canvas) const {
  const Tile* tile = move.tiles.data();
  for (int square : Bits(move.squares)) {
    paint_tile(*tile++, letters_, square_bytes_, canvas.at(move.lane, square));
    set_plane(move_plane_, canvas.at(move.lane, square));
  }
}

// Writes the cross-check planes of the squares at both ends of each run in these lanes.
void FeatureBuilder::paint_runs(const Board& board, uint32_t lanes, Canvas canvas) {
  const int letters = letters_;
  const uint64_t every_letter = (uint64_t{1} << letters) - 1;
  for (const Run& run : run_finder_.find(board, lanes)) {
    const unsigned plane = (1 + (is_down(run.lane) != canvas.transposed)) * letters + 1;
    const auto paint = [&](int square, uint64_t allowed) {
      uint8_t* const bytes = canvas.at(run.lane, square) + plane / 8;
      uint64_t word;
      std::memcpy(&word, bytes, sizeof word);
      word = (word & ~(every_letter << plane % 8)) | allowed << plane % 8;
      std::memcpy(bytes, &word, sizeof word);
    };
    paint(run.start - 1, run.before);
    paint(run.end, run.after);
  }
}

FeatureBuilder::Canvas FeatureBuilder::start_row(const std::vector<uint8_t>& background,
                                                 bool transposed, FeatureRows& rows) const {
  const auto row = rows.planes.insert(rows.planes.end(), background.begin(), background.end());
  return canvas_at(&*row, transposed);
}

void FeatureBuilder::add_scalars(const Position& position, const History& history,
                                 const TileCounts& unseen, std::span<const Move> moves,
                                 std::vector<float>& scalars) const {
  int pool = 0, pool_vowels = 0;
  for (size_t tile = 0; tile < unseen.size(); ++tile) {
    pool += unseen[tile];
    pool_vowels += vowels_[tile] * unseen[tile];
  }

  // First come the scalars that are the same for every move.
  std::array<float, 2 * kMaxLetters + 20> shared{};
  float* next = &shared[letters_ + 1];
  const auto add = [&](auto... values) { ((*next++ = values), ...); };
  for (int tile = 0; tile <= letters_; ++tile) add(float(unseen[tile]) / float(std::max(pool, 1)));
  const Move last = history.last_move.value_or(Move());
  add(history.last_move ? squash(last.score, 45, 40) : 0.f);
  for (MoveKind kind : {MoveKind::kPlace, MoveKind::kExchange}) {
    add(share(last.kind == kind ? last.count : 0, kRackSize));
  }
  for (Tile tile : power_tiles_) add(share(unseen[tile], all_tiles_[tile]));
  next += kPowerTiles - power_tiles_.size();
  add(share(pool_vowels, pool), share(pool - pool_vowels, pool));
  const auto shared_count = next - shared.data();

  for (const Move& move : moves) {
    scalars.insert(scalars.end(), shared.data(), shared.data() + scalar_count());
    float* const row = &scalars[scalars.size() - scalar_count()];
    const Rack leave = leave_after(position.rack(), move);
    int vowels = 0, copies = 0, previous = -1;
    for (Tile tile : leave) {
      copies = tile == previous ? copies + 1 : 1;
      previous = tile;
      row[tile] = share(copies, kRackSize);
      vowels += vowels_[tile];
    }
    next = row + shared_count;
    add(share(vowels, leave.size()), share(leave.size() - vowels, leave.size()));
    add(share(history.turns_since_bingo[1 - position.mover], 25), squash(move.score, 45, 40));
    add(squash(double(tables_.leave_value(leave)) / kPoint, 10, 20), share(pool, 100));
    add(squash(position.spread() + move.score, 0, kSpreadScale));
  }
}

}  // namespace rackmill
