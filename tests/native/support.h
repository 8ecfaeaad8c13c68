// What the sanitizer checks share.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "random.h"
#include "records/replay.h"

namespace rackmill::selfcheck {

using File = std::vector<uint8_t>;

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "selfcheck: %s\n", what);
  std::exit(1);
}

template <class Item>
void append_items(File& file, const std::vector<Item>& items) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(items.data());
  file.insert(file.end(), bytes, bytes + items.size() * sizeof(Item));
}

template <class Item>
void flip_a_bit(std::vector<Item>& items, Random& random) {
  const int byte = random.below(int(items.size() * sizeof(Item)));
  if (!items.empty())
    reinterpret_cast<uint8_t*>(items.data())[byte] ^= uint8_t(1 << random.below(8));
}

inline StoredGames view_of(GameColumns<Owned>& owned) {
  std::vector<std::pair<const void*, size_t>> arrays;
  owned.for_each_array(
      [&](const std::string&, auto& items) { arrays.emplace_back(items.data(), items.size()); });
  StoredGames games;
  auto next = arrays.begin();
  games.for_each_array([&]<class Item>(const std::string&, View<Item>& items) {
    items = {static_cast<const Item*>(next->first), next->second};
    ++next;
  });
  check_layout(games);
  return games;
}

// Damaged input may be refused, and may do nothing worse.
void unless_refused(auto&& work) {
  try {
    work();
  } catch (const InputError&) {
  }
}

}  // namespace rackmill::selfcheck
