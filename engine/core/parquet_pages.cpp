#include "parquet_pages.h"

#include <cstring>

namespace rackmill {
namespace {

enum Encoding { kPlain = 0, kDeltaLengths = 6, kDictionary = 8, kStreamSplit = 9 };
using Strings = GameColumns<Owned>::Strings;

void expect(bool holds) {
  if (!holds) throw InputError("a page is not as Rackmill writes them");
}

// Makes room for `count` more items, and returns it.
template <class Item>
std::span<Item> grow(std::vector<Item>& items, size_t count) {
  items.resize(items.size() + count);
  return std::span(items).last(count);
}

// Reads from the front of some bytes, and never past their end.
class Cursor {
 public:
  explicit Cursor(Bytes bytes) : bytes_(bytes) {}

  size_t left() const { return bytes_.size(); }
  Bytes take(size_t count) {
    expect(count <= bytes_.size());
    return std::exchange(bytes_, bytes_.subspan(count)).first(count);
  }
  Bytes take_sized() { return take(take_number(4)); }
  Bytes take_rest() { return take(bytes_.size()); }
  uint32_t take_number(size_t size) { return uint32_t(eight_at(take(size), 0)); }

  uint32_t take_varint() {
    for (uint32_t value = 0, shift = 0;; shift += 7) {
      expect(shift < 32);
      const uint8_t byte = take(1)[0];
      value |= uint32_t{byte & 0x7fu} << shift;
      if (byte < 0x80) return value;
    }
  }
  uint32_t take_zigzag() {
    const uint32_t value = take_varint();
    return value >> 1 ^ -(value & 1);
  }

  // Takes `stored` numbers of `width` bits, and fills `out` with convert(each of the first).
  void unpack(unsigned width, size_t stored, auto out, auto&& convert) {
    expect(width <= 32);
    const Bytes from = bytes_;
    take(stored * width / 8);
    const uint64_t mask = (uint64_t{1} << width) - 1;
    size_t bit = 0;
    for (auto& item : out) {
      item = convert(uint32_t(eight_at(from, bit / 8) >> bit % 8 & mask));
      bit += width;
    }
  }

  // Parquet's hybrid of repeated and bit-packed runs.
  template <class Item>
  void take_runs(unsigned width, std::span<Item> out) {
    expect(width <= 8 * sizeof(Item));
    while (!out.empty()) {
      const uint32_t header = take_varint();
      const size_t stored = size_t{header >> 1} * (header & 1 ? 8 : 1);
      const std::span<Item> run = out.first(std::min(stored, out.size()));
      if (header & 1) {
        unpack(width, stored, run, [](uint32_t value) { return Item(value); });
      } else {
        std::ranges::fill(run, Item(take_number((width + 7) / 8)));
      }
      out = out.subspan(run.size());
    }
  }

  // Delta-packed lengths, as where each string ends. The sums wrap, and check_layout tests them.
  void take_ends(uint32_t end, std::span<int32_t> out) {
    const size_t block = take_varint(), parts = take_varint();
    expect(parts > 0 && block > 0 && block % (8 * parts) == 0);
    expect(take_varint() == out.size() && !out.empty());
    uint32_t length = take_zigzag();
    out[0] = int32_t(end += length);
    for (out = out.subspan(1); !out.empty();) {
      const uint32_t least = take_zigzag();
      for (uint8_t width : take(parts)) {
        if (out.empty()) return;
        const std::span<int32_t> part = out.first(std::min(block / parts, out.size()));
        unpack(width, block / parts, part,
               [&](uint32_t delta) { return int32_t(end += length += least + delta); });
        out = out.subspan(part.size());
      }
    }
  }

 private:
  // Zeros stand in for what lies past the end.
  static uint64_t eight_at(Bytes bytes, size_t at) {
    uint64_t word = 0;
    if (at + sizeof word <= bytes.size()) [[likely]] {
      std::memcpy(&word, &bytes[at], sizeof word);
    } else {
      for (size_t end = bytes.size(); end > at; --end) word = word << 8 | bytes[end - 1];
    }
    return word;
  }

  Bytes bytes_;
};

// The numbers in a struct of Thrift's compact protocol, and in the structs within it, by field.
struct ThriftNumbers {
  std::array<uint32_t, 16> outer{}, inner{};

  explicit ThriftNumbers(Cursor& cursor) { read(cursor, 0); }

  void read(Cursor& cursor, int depth) {
    enum Type { kTrue = 1, kFalse = 2, kInteger = 5, kStruct = 12 };
    for (size_t field = 0; const uint32_t tag = cursor.take_number(1);) {
      field += tag >> 4;
      const uint32_t type = tag & 15;
      expect(field < outer.size());
      if (type == kInteger) {
        (depth ? inner : outer)[field] = cursor.take_zigzag();
      } else if (type == kStruct && depth < 2) {
        read(cursor, depth + 1);
      } else {
        expect(type == kTrue || type == kFalse);
      }
    }
  }
};

enum class Rows { kByGame, kByTurn };

// A list's values follow its two kinds of levels. A game with no turns would count as one value
// more than there are, which the readers of strings and scores notice.
Cursor values_of(const Page& page, Encoding encoding, Rows rows) {
  expect(page.encoding == encoding);
  Cursor cursor(page.bytes);
  for (int levels = rows == Rows::kByTurn ? 2 : 0; levels > 0; --levels) cursor.take_sized();
  return cursor;
}

// A repetition level of 0 starts a list.
std::vector<int32_t> list_offsets(View<Page> pages, size_t lists) {
  std::vector<uint8_t> levels;
  for (const Page& page : pages) {
    Cursor(Cursor(page.bytes).take_sized()).take_runs(1, grow(levels, page.count));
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
    Cursor cursor = values_of(page, kDeltaLengths, Rows::kByTurn);
    cursor.take_ends(uint32_t(strings.bytes.size()), grow(strings.offsets, page.count));
    const Bytes text = cursor.take_rest();
    strings.bytes.insert(strings.bytes.end(), text.begin(), text.end());
    expect(size_t(strings.offsets.back()) == strings.bytes.size());
  }
  return strings;
}

// Stored as 32 bits, with all the lowest bytes first.
std::vector<int16_t> turn_scores(View<Page> pages) {
  std::vector<int16_t> scores;
  for (const Page& page : pages) {
    const Bytes bytes = values_of(page, kStreamSplit, Rows::kByTurn).take_rest();
    expect(bytes.size() == 4 * page.count);
    const std::span<int16_t> out = grow(scores, page.count);
    for (size_t i = 0; i < out.size(); ++i) out[i] = int16_t(bytes[i] | bytes[out.size() + i] << 8);
  }
  return scores;
}

// Into the dictionary, which is the first page.
std::vector<int32_t> indices(View<Page> pages, Rows rows) {
  std::vector<int32_t> found;
  for (const Page& page : pages.subspan(1)) {
    Cursor cursor = values_of(page, kDictionary, rows);
    cursor.take_runs(cursor.take_number(1), grow(found, page.count));
  }
  return found;
}

Strings string_dictionary(const Page& page) {
  Cursor cursor = values_of(page, kPlain, Rows::kByGame);
  Strings strings{{0}, {}};
  for (size_t index = 0; index < page.count; ++index) {
    for (uint8_t byte : cursor.take_sized()) strings.bytes.push_back(byte);
    strings.offsets.push_back(int32_t(strings.bytes.size()));
  }
  return strings;
}

template <class Number>
std::vector<Number> game_numbers(View<Page> pages) {
  const Bytes dictionary = values_of(pages[0], kPlain, Rows::kByGame).take_rest();
  std::vector<Number> numbers;
  for (uint32_t index : indices(pages, Rows::kByGame)) {
    expect(index < dictionary.size() / 4);
    std::memcpy(&numbers.emplace_back(), &dictionary[4 * size_t{index}], sizeof(Number));
  }
  return numbers;
}

}  // namespace

std::vector<PageHeader> find_pages(Bytes file, const Chunk& chunk) {
  enum OuterField { kKind = 1, kSize, kStoredSize, kCrc };
  enum InnerField { kCount = 1, kEncoding };
  enum Kind { kDataPage = 0, kDictionaryPage = 2 };
  Cursor cursor(file);
  cursor.take(chunk.start);
  cursor = Cursor(cursor.take(chunk.stored_size));
  std::vector<PageHeader> pages;
  size_t count = 0;
  while (cursor.left() > 0) {
    const auto [outer, inner] = ThriftNumbers(cursor);
    expect(outer[kKind] == kDataPage || outer[kKind] == kDictionaryPage);
    expect(outer[kSize] <= chunk.size && inner[kCount] <= chunk.count);
    count += outer[kKind] == kDataPage ? inner[kCount] : 0;
    const size_t start = cursor.take(outer[kStoredSize]).data() - file.data();
    pages.push_back({int(inner[kEncoding]), inner[kCount], outer[kSize], outer[kCrc], start,
                     start + outer[kStoredSize]});
  }
  expect(count == chunk.count && !pages.empty());
  return pages;
}

GameColumns<Owned> decode_games(const std::map<std::string, std::vector<Page>>& columns) {
  for (const auto& [name, pages] : columns) expect(!pages.empty());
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
  games.place_index = indices(columns.at("place"), Rows::kByTurn);
  return games;
}

}  // namespace rackmill
