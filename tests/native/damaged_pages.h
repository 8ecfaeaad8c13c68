// Writes a shard's pages in the simplest way that Parquet allows, and reads damaged copies back.
#pragma once

#include "records/parquet_layout.h"
#include "records/parquet_pages.h"
#include "records/replay.h"
#include "support.h"

namespace rackmill::selfcheck {

inline void append_varint(File& file, size_t value) {
  for (; value >= 0x80; value >>= 7) file.push_back(uint8_t(value | 0x80));
  file.push_back(uint8_t(value));
}

inline void append_sized(File& file, const File& piece) {
  append_items(file, std::vector{uint32_t(piece.size())});
  append_items(file, piece);
}

// A repeated run of one value, for each value.
inline File levels_of(const GameColumns<Owned>& games) {
  File runs, levels;
  for (size_t row = 0; row < games.score.size(); ++row) {
    append_items(runs, File{2, !std::ranges::binary_search(games.turn_offsets, int(row))});
  }
  append_sized(levels, runs);
  append_sized(levels, {});
  return levels;
}

// 0, 1, 2, ... in one run, packed at 16 bits.
inline File counting(File page, size_t count) {
  page.push_back(16);
  append_varint(page, (count / 8 + 1) * 2 + 1);
  for (size_t index = 0; index < count / 8 * 8 + 8; ++index) {
    append_items(page, std::vector{uint16_t(index)});
  }
  return page;
}

// In blocks of eight lengths, each a byte above -64.
inline File delta_strings(File page, const GameColumns<Owned>::Strings& strings) {
  const size_t count = strings.offsets.size() - 1;
  const auto length = [&](size_t i) {
    return i < count ? strings.offsets[i + 1] - strings.offsets[i] : 0;
  };
  for (size_t number : {size_t{8}, size_t{1}, count, size_t(2 * length(0))})
    append_varint(page, number);
  for (size_t first = 1; first < count; first += 8) {
    append_items(page, File{127, 8});
    for (size_t i = first; i < first + 8; ++i)
      page.push_back(uint8_t(length(i) - length(i - 1) + 64));
  }
  append_items(page, strings.bytes);
  return page;
}

struct OwnedPage {
  int encoding;
  size_t count;
  File bytes;
};
using OwnedColumns = std::map<std::string, std::vector<OwnedPage>>;

inline OwnedColumns pages_of(const GameColumns<Owned>& games) {
  const size_t count = games.games(), turns = games.score.size();
  const auto by_game = [&](const auto& numbers) {
    File dictionary;
    append_items(dictionary, std::vector<int32_t>(numbers.begin(), numbers.end()));
    return std::vector<OwnedPage>{{0, count, dictionary}, {8, count, counting({}, count)}};
  };
  const File levels = levels_of(games);
  File scores = levels, places;
  for (int shift : {0, 8, 16, 24}) {
    for (int score : games.score) scores.push_back(uint8_t(score >> shift));
  }
  for (size_t row = 0; row < turns; ++row) {
    const auto text = games.place.bytes.begin();
    append_sized(places, {text + games.place.offsets[row], text + games.place.offsets[row + 1]});
  }
  return {{"first_score", by_game(games.first_score)},
          {"second_score", by_game(games.second_score)},
          {"opening_plies", by_game(games.opening_plies)},
          {"score", {{9, turns, scores}}},
          {"rack", {{6, turns, delta_strings(levels, games.rack)}}},
          {"tiles", {{6, turns, delta_strings(levels, games.tiles)}}},
          {"place", {{0, turns, places}, {8, turns, counting(levels, turns)}}}};
}

inline GameColumns<Owned> decode(const OwnedColumns& owned) {
  std::map<std::string, std::vector<Page>> columns;
  for (const auto& [name, pages] : owned) {
    for (const OwnedPage& page : pages)
      columns[name].push_back({page.encoding, page.count, page.bytes});
  }
  return decode_games(columns);
}

inline void read_damaged_pages(const GameColumns<Owned>& games, Random& random) {
  const OwnedColumns sound = pages_of(games);
  const GameColumns<Owned> decoded = decode(sound);
  require(decoded.turn_offsets == games.turn_offsets && decoded.score == games.score &&
              decoded.tiles.offsets == games.tiles.offsets,
          "sound pages were misread");
  for (int attempt = 0; attempt < 100; ++attempt) {
    OwnedColumns damaged = sound;
    auto& pages = std::next(damaged.begin(), random.below(int(damaged.size())))->second;
    OwnedPage& page = pages[random.below(int(pages.size()))];
    if (attempt % 8 == 0) page.count = random.below(int(2 * page.count));
    if (attempt % 8 == 1)
      page.bytes = File(page.bytes.begin(), page.bytes.end() - 1 - random.below(4));
    for (int flips = random.below(4); flips > 0; --flips) flip_a_bit(page.bytes, random);
    unless_refused([&] {
      GameColumns<Owned> misread = decode(damaged);
      view_of(misread);
    });
  }
}

inline void find_damaged_pages(const File& sound, Random& random) {
  const std::vector<std::string> columns{"first_score", "rack", "place", "score"};
  find_pages(sound, columns);
  for (int attempt = 0; attempt < 100; ++attempt) {
    File damaged = sound;
    for (int flips = 1 + random.below(4); flips > 0; --flips) flip_a_bit(damaged, random);
    unless_refused([&] {
      for (const auto& [name, pages] : find_pages(damaged, columns)) {
        require(pages.back().end <= damaged.size(), "a page lies outside its file");
      }
    });
  }
}

}  // namespace rackmill::selfcheck
