// Learning leave values. A rack is passed to Python as its eight bytes, in a uint64.
#include "bindings/bindings.h"
#include "learn/leave_fit.h"

namespace rackmill {
namespace {

auto packed_racks(const TileSet& tiles) {
  auto [racks, chances] = without_gil([&] { return list_racks(tiles); });
  std::vector<uint64_t> packed(racks.size());
  std::memcpy(packed.data(), racks.data(), racks.size() * sizeof(Rack));
  return std::pair(to_numpy(std::move(packed)), to_numpy(std::move(chances)));
}

auto try_packed(const LookupTables& tables, const InputArray<uint64_t>& packed, uint64_t seed) {
  std::vector<Rack> racks;
  for (uint64_t bytes : as_span(packed)) racks.push_back(std::bit_cast<Rack>(bytes));
  return to_numpy(without_gil([&] { return try_racks(tables, racks, Random(seed)); }));
}

}  // namespace

void bind_leave_fit(nb::module_& module) {
  module.def("list_racks", packed_racks);
  module.def("try_racks", try_packed);
  module.def("leave_values", [](const TileSet& tiles, const InputArray<float>& worths) {
    return to_numpy(without_gil([&] { return leave_values(tiles, as_span(worths)); }));
  });
}

}  // namespace rackmill
