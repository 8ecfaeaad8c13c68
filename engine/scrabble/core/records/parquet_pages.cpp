#include "records/parquet_pages.h"

#include "records/byte_cursor.h"

namespace rackmill {
namespace {

enum Encoding { kPlain = 0, kDeltaLengths = 6, kDictionary = 8, kStreamSplit = 9 };
using Strings = GameColumns<Owned>::Strings;

// Makes room for `count` more items, and returns it.
template <class Item>
std::span<Item> grow(std::vector<Item>& items, size_t count) {
  items.resize(items.size() + count);
  return std::span(items).last(count);
}

// Takes `stored` numbers of `width` bits, and fills `out` with convert(each of the first).
void unpack(ByteCursor& cursor, unsigned width, uint64_t stored, auto out, auto&& convert) {
  expect_format(width <= 32 && stored <= INT32_MAX);
  const Bytes from = cursor.rest();
  cursor.take(stored * width / 8);
  const uint64_t mask = (uint64_t{1} << width) - 1;
  size_t bit = 0;
  for (auto& item : out) {
    item = convert(uint32_t(eight_bytes_at(from, bit / 8) >> bit % 8 & mask));
    bit += width;
  }
}

// Parquet's hybrid of repeated and bit-packed runs.
template <class Item>
void read_runs(ByteCursor cursor, unsigned width, std::span<Item> out) {
  expect_format(width <= 8 * sizeof(Item));
  while (!out.empty()) {
    const uint64_t header = cursor.take_varint(), stored = (header >> 1) * (header & 1 ? 8 : 1);
    const std::span<Item> run = out.first(std::min<uint64_t>(stored, out.size()));
    if (header & 1) {
      unpack(cursor, width, stored, run, [](uint32_t value) { return Item(value); });
    } else {
      std::ranges::fill(run, Item(cursor.take_number((width + 7) / 8)));
    }
    out = out.subspan(run.size());
  }
}

// Takes delta-packed lengths, as where each string ends. The sums wrap, and check_layout tests
// them.
void take_ends(ByteCursor& cursor, uint32_t end, std::span<int32_t> out) {
  const uint64_t block = cursor.take_varint(), parts = cursor.take_varint();
  expect_format(parts > 0 && block >= parts && block / parts % 8 == 0);
  expect_format(cursor.take_varint() == out.size() && !out.empty());
  uint32_t length = uint32_t(cursor.take_zigzag());
  out[0] = int32_t(end += length);
  for (out = out.subspan(1); !out.empty();) {
    const uint32_t least = uint32_t(cursor.take_zigzag());
    for (uint8_t width : cursor.take(parts)) {
      if (out.empty()) return;
      const std::span<int32_t> part = out.first(std::min<uint64_t>(block / parts, out.size()));
      unpack(cursor, width, block / parts, part,
             [&](uint32_t delta) { return int32_t(end += length += least + delta); });
      out = out.subspan(part.size());
    }
  }
}

enum class Per { kGame, kTurn };

// A list's values follow its two kinds of levels. A game with no turns would count as one value
// more than there are, which the readers of strings and scores notice.
ByteCursor values_of(const Page& page, Encoding encoding, Per per) {
  expect_format(page.encoding == encoding);
  ByteCursor cursor(page.bytes);
  for (int levels = per == Per::kTurn ? 2 : 0; levels > 0; --levels) cursor.take_sized();
  return cursor;
}

// A repetition level of 0 starts a list.
std::vector<int32_t> list_offsets(View<Page> pages, size_t lists) {
  std::vector<uint8_t> levels;
  for (const Page& page : pages) {
    read_runs(ByteCursor(ByteCursor(page.bytes).take_sized()), 1, grow(levels, page.count));
  }
  std::vector<int32_t> offsets;
  offsets.reserve(lists + 1);
  for (size_t index = 0; index < levels.size(); ++index) {
    if (levels[index] == 0) offsets.push_back(int32_t(index));
  }
  offsets.push_back(int32_t(levels.size()));
  return offsets;
}

Strings turn_strings(View<Page> pages) {
  Strings strings{{0}, {}};
  for (const Page& page : pages) {
    ByteCursor cursor = values_of(page, kDeltaLengths, Per::kTurn);
    take_ends(cursor, uint32_t(strings.bytes.size()), grow(strings.offsets, page.count));
    const Bytes text = cursor.rest();
    strings.bytes.insert(strings.bytes.end(), text.begin(), text.end());
    expect_format(size_t(strings.offsets.back()) == strings.bytes.size());
  }
  return strings;
}

// Stored as 32 bits, with all the lowest bytes first.
std::vector<int16_t> turn_scores(View<Page> pages) {
  std::vector<int16_t> scores;
  for (const Page& page : pages) {
    const Bytes bytes = values_of(page, kStreamSplit, Per::kTurn).rest();
    expect_format(bytes.size() == 4 * page.count);
    const std::span<int16_t> out = grow(scores, page.count);
    for (size_t i = 0; i < out.size(); ++i) out[i] = int16_t(bytes[i] | bytes[out.size() + i] << 8);
  }
  return scores;
}

// Into the dictionary, which is the first page.
std::vector<int32_t> indices(View<Page> pages, Per per) {
  std::vector<int32_t> found;
  for (const Page& page : pages.subspan(1)) {
    ByteCursor cursor = values_of(page, kDictionary, per);
    const unsigned width = cursor.take_number(1);
    read_runs(cursor, width, grow(found, page.count));
  }
  return found;
}

Strings string_dictionary(const Page& page) {
  ByteCursor cursor = values_of(page, kPlain, Per::kGame);
  Strings strings{{0}, {}};
  for (size_t index = 0; index < page.count; ++index) {
    for (uint8_t byte : cursor.take_sized()) strings.bytes.push_back(byte);
    strings.offsets.push_back(int32_t(strings.bytes.size()));
  }
  return strings;
}

// Stored as 32 bits, of which a narrower number is the first bytes.
template <class Number>
std::vector<Number> game_numbers(View<Page> pages) {
  const Bytes dictionary = values_of(pages[0], kPlain, Per::kGame).rest();
  std::vector<Number> numbers;
  for (uint32_t index : indices(pages, Per::kGame)) {
    expect_format(index < dictionary.size() / 4);
    std::memcpy(&numbers.emplace_back(), &dictionary[4 * size_t{index}], sizeof(Number));
  }
  return numbers;
}

}  // namespace

GameColumns<Owned> decode_games(const std::map<std::string, std::vector<Page>>& columns) {
  for (const auto& [name, pages] : columns) expect_format(!pages.empty());
  GameColumns<Owned> games;
  games.first_score = game_numbers<int32_t>(columns.at("first_score"));
  games.second_score = game_numbers<int32_t>(columns.at("second_score"));
  games.opening_plies = game_numbers<uint8_t>(columns.at("opening_plies"));
  games.first_leftover.offsets = games.second_leftover.offsets = Owned<int32_t>(games.games() + 1);
  games.turn_offsets = list_offsets(columns.at("score"), games.games());
  games.score = turn_scores(columns.at("score"));
  games.rack = turn_strings(columns.at("rack"));
  games.tiles = turn_strings(columns.at("tiles"));
  games.place = string_dictionary(columns.at("place")[0]);
  games.place_index = indices(columns.at("place"), Per::kTurn);
  return games;
}

}  // namespace rackmill
