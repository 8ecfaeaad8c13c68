// Playing batches of games.
#include "bindings/stored_games.h"
#include "play/arena.h"

namespace rackmill {

void bind_arena(nb::module_& module) {
  nb::class_<Player>(module, "Player").def(nb::init<bool, double, int, int, int, int, int>());
  nb::class_<PlaySettings>(module, "PlaySettings")
      .def(nb::init<uint64_t, std::array<Player, 2>, double, bool>());

  nb::class_<Arena>(module, "Arena")
      .def(nb::init<const Tables&, const Tables&, const WinTable&, const std::vector<Tile>&,
                    const PlaySettings&, uint64_t, int, int>(),
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>())
      .def("advance",
           [](Arena& arena) {
             auto [first, second] = without_gil([&] { return arena.advance(); });
             return nb::make_tuple(to_arrays(std::move(first)), to_arrays(std::move(second)));
           })
      .def("answer",
           [](Arena& arena, int player, const InputArray<float>& values,
              const InputArray<float>& spreads) {
             without_gil([&] { arena.answer(player, as_span(values), as_span(spreads)); });
           })
      .def("finish", [](Arena& arena) { return to_dict(arena.finish()); });
}

}  // namespace rackmill
