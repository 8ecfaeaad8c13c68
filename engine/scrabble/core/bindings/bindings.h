// Helpers shared by the files that expose the core to Python.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <span>

namespace rackmill {

namespace nb = nanobind;

template <class Item>
using InputArray = nb::ndarray<const Item, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class Item>
std::span<const Item> as_span(const InputArray<Item>& array) {
  return {array.data(), array.size()};
}

inline std::span<const uint8_t> as_span(const nb::bytes& bytes) {
  return {static_cast<const uint8_t*>(bytes.data()), bytes.size()};
}

// The array takes over the vector's memory.
template <class Item>
nb::ndarray<nb::numpy, Item> to_numpy(std::vector<Item>&& items) {
  auto* owned = new std::vector<Item>(std::move(items));
  const nb::capsule owner(
      owned, [](void* vector) noexcept { delete static_cast<std::vector<Item>*>(vector); });
  return nb::ndarray<nb::numpy, Item>(owned->data(), {owned->size()}, owner);
}

auto without_gil(auto&& work) {
  const nb::gil_scoped_release released;
  return work();
}

// Lets Ctrl-C end a long search.
inline void check_signals() {
  const nb::gil_scoped_acquire acquired;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void bind_lexicon(nb::module_& module);
void bind_rules(nb::module_& module);
void bind_search(nb::module_& module);
void bind_sim(nb::module_& module);
void bind_features(nb::module_& module);
void bind_examples(nb::module_& module);
void bind_native_net(nb::module_& module);
void bind_players(nb::module_& module);
void bind_arena(nb::module_& module);
void bind_import(nb::module_& module);
void bind_leave_fit(nb::module_& module);
void bind_replay(nb::module_& module);

}  // namespace rackmill
