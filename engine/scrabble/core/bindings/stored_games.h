// Passes game columns and feature rows to and from Python, as flat numpy arrays.
#pragma once

#include "bindings/bindings.h"
#include "learn/feature_builder.h"
#include "records/replay.h"

namespace rackmill {

template <class Item>
void move_into(nb::dict& arrays, const std::string& name, std::vector<Item>& items) {
  arrays[name.c_str()] = to_numpy(std::move(items));
}

inline nb::dict to_dict(GameColumns<Owned> columns) {
  nb::dict arrays;
  columns.for_each_array(
      [&](const std::string& name, auto& items) { move_into(arrays, name, items); });
  return arrays;
}

inline auto to_arrays(FeatureRows rows) {
  return std::pair(to_numpy(std::move(rows.planes)), to_numpy(std::move(rows.scalars)));
}

// A view of Python's game columns. It checks them once, keeps them alive, and copies nothing.
struct Shard {
  explicit Shard(nb::dict columns) : arrays(std::move(columns)) {
    games.for_each_array([&]<class Item>(const std::string& name, View<Item>& items) {
      items = as_span(nb::cast<InputArray<Item>>(arrays[name.c_str()], /*convert=*/false));
    });
    check_layout(games);
  }

  nb::dict arrays;
  StoredGames games;
};

}  // namespace rackmill
