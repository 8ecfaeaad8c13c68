// Helpers shared by the files that expose a core to Python.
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

#include <cstring>
#include <span>

#include "common.h"

// NB_MODULE does not expand a macro given as its name.
#define RACKMILL_MODULE(name, variable) NB_MODULE(name, variable)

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

// Moves a vector into a numpy array, without copying.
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

// Throws if a Python signal handler raises, so that Ctrl-C can end a long search.
inline void check_signals() {
  const nb::gil_scoped_acquire acquired;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

inline void prepare_module() {
  nb::set_leak_warnings(false);  // a thread may still hold objects when the interpreter exits
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      // Decode leniently, since the message may quote invalid UTF-8.
      const nb::object message =
          nb::steal(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "replace"));
      PyErr_SetObject(nb::module_::import_("engine.errors").attr("InputError").ptr(),
                      message.ptr());
    }
  });
}

}  // namespace rackmill
