// Playing batches of games.
#include "bindings/stored_games.h"
#include "play/arena.h"

namespace rackmill {
namespace {

void make_arena(Arena* self, const Side& side, const Side& other_side, const WinTable& wins,
                const std::vector<Tile>& power_tiles, const DealSettings& settings, uint64_t first,
                int count, int in_flight) {
  new (self) Arena({side, other_side}, wins, power_tiles, settings, first, count, in_flight);
}

}  // namespace

void bind_arena(nb::module_& module) {
  nb::class_<Side>(module, "Side")
      .def(nb::init<const Player&, const LookupTables&>(), nb::keep_alive<1, 2>(),
           nb::keep_alive<1, 3>());
  nb::class_<DealSettings>(module, "DealSettings").def(nb::init<uint64_t, double, bool>());

  nb::class_<Arena>(module, "Arena")
      .def("__init__", make_arena, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(),
           nb::keep_alive<1, 4>())
      .def("advance",
           [](Arena& arena) {
             auto [first, second] = without_gil([&] { return arena.advance(); });
             return std::pair(to_arrays(std::move(first)), to_arrays(std::move(second)));
           })
      .def("answer",
           [](Arena& arena, int side, const InputArray<float>& values,
              const InputArray<float>& spreads) {
             without_gil([&] { arena.answer(side, as_span(values), as_span(spreads)); });
           })
      .def("finish", [](Arena& arena) { return to_dict(arena.finish()); });
}

}  // namespace rackmill
