#include "feature_builder.h"

#include <cmath>

namespace rackmill {
namespace {

using TileCounts = std::array<int, kMaxLetters + 1>;

float squash(double value, double centre, double scale) {
  return static_cast<float>(std::tanh((value - centre) / scale));
}

float share(int part, int whole) { return whole > 0 ? float(part) / float(whole) : 0; }

// The bag and the opponent's rack.
TileCounts unseen_tiles(const TileSet& tiles, const Position& position) {
  TileCounts unseen{};
  for (Tile tile = 0; tile < tiles.kinds(); ++tile) unseen[tile] = tiles.count(tile);
  for (Tile tile : position.rack()) --unseen[tile];
  for (int row = 0; row < kBoardSize; ++row) {
    for (int square : Bits(position.board.occupied(row))) {
      --unseen[rack_tile_of(position.board.at(row, square))];
    }
  }
  return unseen;
}

}  // namespace

// With L letters the planes are: L letters, the blank, L letters across, L letters down,
// four premiums, this move and the last.
FeatureBuilder::FeatureBuilder(const Tables& tables, std::vector<Tile> power_tiles)
    : tables_(tables),
      power_tiles_(std::move(power_tiles)),
      letters_(tables.tiles().letters()),
      square_bytes_((3 * letters_ + 7 + 7) / 8),
      run_finder_(tables) {
  if (power_tiles_.size() > kPowerTiles ||
      std::ranges::any_of(power_tiles_, [&](Tile tile) { return tile > letters_; })) {
    throw InputError("the power tiles are not of this tile set");
  }
  unconstrained_.fill(kAnyLetter >> (kMaxLetters - letters_));
  cross_checks_.fill(unconstrained_);
  for (Tile letter = 1; letter <= letters_; ++letter) {
    plain_planes_[letter] = letter_bit(letter);
    plain_planes_[letter | kBlankFlag] = letter_bit(letter) | Planes{1} << letters_;
  }
  for (int index = 0; index < kSquares; ++index) {
    const auto [letter, word] = kPremiums[index / kBoardSize][index % kBoardSize];
    const unsigned bits = (letter == 2) | (letter == 3) << 1 | (word == 2) << 2 | (word == 3) << 3;
    plain_planes_[kTileCodes + index] = Planes{bits} << (3 * letters_ + 1);
  }
}

void FeatureBuilder::reserve(FeatureRows& rows, size_t count) const {
  rows.planes.reserve(count * kSquares * square_bytes_ + sizeof(Planes));
  rows.scalars.reserve(count * scalar_count());
}

void FeatureBuilder::add_row(const Position& position, const History& history, const Move& move,
                             bool transposed, FeatureRows& rows) {
  Board after = position.board;
  after.place(move);
  read_board(after);
  add_planes(history, move, transposed, rows.planes);
  add_scalars(position, history, move, rows.scalars);
}

void FeatureBuilder::read_board(const Board& board) {
  const uint32_t changed = changed_lanes(board, board_);
  for (int lane : Bits(changed)) cross_checks_[lane] = unconstrained_;
  for (const Run& run : run_finder_.find(board, changed)) {
    cross_checks_[run.lane][run.start] = run.before;
    cross_checks_[run.lane][run.end + 1] = run.after;
  }
  board_ = board;
}

void FeatureBuilder::add_planes(const History& history, const Move& move, bool transposed,
                                std::vector<uint8_t>& bytes) const {
  const size_t start = bytes.size(), end = start + kSquares * square_bytes_;
  bytes.resize(end + sizeof(Planes));  // each square is written whole, and overlaps the next
  uint8_t* const row_bytes = &bytes[start];

  // In locals, since any write through a byte pointer would make the compiler load members again.
  const int letters = letters_, square_bytes = square_bytes_;
  const uint64_t past_tile_planes = uint64_t{2} << letters;  // multiplying beats a 128-bit shift

  // Transposing is reading the columns as rows.
  const int first_lane = transposed ? kBoardSize : 0, first_crossing = kBoardSize - first_lane;
  for (int row = 0, index = 0; row < kBoardSize; ++row) {
    for (int column = 0; column < kBoardSize; ++column, ++index) {
      const Tile tile = board_.at(first_lane + row, column);
      const uint64_t if_empty = -uint64_t{tile == 0};
      const uint64_t across = cross_checks_[first_lane + row][column + 1];
      const uint64_t down = cross_checks_[first_crossing + column][row + 1];
      const Planes planes = Planes{(across | down << letters) & if_empty} * past_tile_planes |
                            plain_planes_[tile + ((kTileCodes + index) & if_empty)];
      std::memcpy(row_bytes + index * square_bytes, &planes, sizeof planes);
    }
  }
  const auto mark = [&](const Move& marked, int plane) {
    const int lane = transposed ? (marked.lane + kBoardSize) % kLanes : marked.lane;
    for (int square : Bits(marked.squares)) {
      row_bytes[board_index(lane, square) * square_bytes_ + plane / 8] |= uint8_t(1 << plane % 8);
    }
  };
  mark(move, 3 * letters_ + 5);
  mark(history.last_move.value_or(Move()), 3 * letters_ + 6);
  bytes.resize(end);
}

void FeatureBuilder::add_scalars(const Position& position, const History& history, const Move& move,
                                 std::vector<float>& scalars) const {
  const TileSet& tiles = tables_.tiles();
  scalars.resize(scalars.size() + scalar_count());
  float* next = &scalars.back() + 1 - scalar_count();
  const auto add = [&](auto... values) { ((*next++ = values), ...); };
  const Rack leave = leave_after(position.rack(), move);
  const TileCounts unseen = unseen_tiles(tiles, position);
  TileCounts kept{};
  for (Tile tile : leave) ++kept[tile];
  int pool = 0, pool_vowels = 0, kept_vowels = 0;
  for (Tile tile = 0; tile <= letters_; ++tile) {
    const bool vowel = tile != kBlank && tiles.is_vowel(tile);
    pool += unseen[tile];
    pool_vowels += vowel * unseen[tile];
    kept_vowels += vowel * kept[tile];
  }

  for (Tile tile = 0; tile <= letters_; ++tile) add(share(kept[tile], kRackSize));
  for (Tile tile = 0; tile <= letters_; ++tile) add(share(unseen[tile], pool));
  const Move last = history.last_move.value_or(Move());
  add(history.last_move ? squash(last.score, 45, 40) : 0.f);
  for (MoveKind kind : {MoveKind::kPlace, MoveKind::kExchange}) {
    add(share(last.kind == kind ? last.count : 0, kRackSize));
  }
  for (Tile tile : power_tiles_) add(share(unseen[tile], tiles.count(tile)));
  next += kPowerTiles - power_tiles_.size();
  add(share(pool_vowels, pool), share(pool - pool_vowels, pool));
  add(share(kept_vowels, leave.size()), share(leave.size() - kept_vowels, leave.size()));
  add(share(history.turns_since_bingo[1 - position.mover], 25), squash(move.score, 45, 40));
  const Equity leave_value =
      leave.size() < kRackSize ? tables_.subset(tables_.numbering().number(leave)).leave_value : 0;
  add(squash(double(leave_value) / kPoint, 10, 20), share(pool, 100));
  add(squash(position.spread() + move.score, 0, 130));
}

}  // namespace rackmill
