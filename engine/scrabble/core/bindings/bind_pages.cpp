// A shard's Parquet pages. Python decompresses them, between the two calls.
#include <nanobind/stl/map.h>

#include "bindings/stored_games.h"
#include "records/parquet_layout.h"
#include "records/parquet_pages.h"

namespace rackmill {
namespace {

nb::dict page_headers(const nb::bytes& file, const std::vector<std::string>& columns) {
  nb::dict by_column;
  for (const auto& [name, pages] : find_pages(as_span(file), columns)) {
    nb::list headers;
    for (const auto& [encoding, count, size, crc, start, end] : pages) {
      headers.append(nb::make_tuple(encoding, count, size, crc, start, end));
    }
    by_column[name.c_str()] = headers;
  }
  return by_column;
}

using PageFields = std::tuple<int, size_t, nb::bytes>;

nb::dict decode_pages(const std::map<std::string, std::vector<PageFields>>& fields) {
  std::map<std::string, std::vector<Page>> columns;
  for (const auto& [name, pages] : fields) {
    for (const auto& [encoding, count, bytes] : pages) {
      columns[name].push_back({encoding, count, as_span(bytes)});
    }
  }
  return to_dict(without_gil([&] { return decode_games(columns); }));
}

}  // namespace

void bind_pages(nb::module_& module) {
  module.def("find_pages", page_headers);
  module.def("decode_games", decode_pages);
}

}  // namespace rackmill
