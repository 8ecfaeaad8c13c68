// The kinds of player, and the move that one of them makes in a single position.
#include "bindings/positions.h"
#include "play/players.h"

namespace rackmill {
namespace {

MoveFields chosen_move(const Player& player, Workspace& workspace, const TileSet& tiles,
                       const PositionFields& position_fields, const HistoryFields& history_fields,
                       uint64_t seed) {
  const Position position = from_fields(tiles, position_fields);
  const History history = from_fields(tiles, history_fields);
  Random random(seed);
  return to_fields(
      tiles, without_gil([&] { return player.choose({position, history, workspace, random}); }));
}

}  // namespace

void bind_players(nb::module_& module) {
  nb::class_<Workspace>(module, "Workspace")
      .def(nb::init<const LookupTables&, const WinTable&>(), nb::keep_alive<1, 2>(),
           nb::keep_alive<1, 3>());

  nb::class_<Player>(module, "Player").def("choose", chosen_move);
  nb::class_<HastyPlayer, Player>(module, "HastyPlayer").def(nb::init<int>());
  nb::class_<SoftmaxPlayer, Player>(module, "SoftmaxPlayer").def(nb::init<double, int, int, int>());
  nb::class_<SimPlayer, Player>(module, "SimPlayer")
      .def(nb::init<const SimSettings&, int>(), nb::keep_alive<1, 2>());
  nb::class_<NativeNetPlayer, Player>(module, "NativeNetPlayer")
      .def(nb::init<const NativeNet&, int, int>(), nb::keep_alive<1, 2>());
  nb::class_<BestPlayer, Player>(module, "BestPlayer")
      .def(nb::init<const NativeNet&, int64_t, int>(), nb::keep_alive<1, 2>());
  nb::class_<OutsideNetPlayer, Player>(module, "OutsideNetPlayer").def(nb::init<int, int>());
  nb::class_<OutsidePlayer, Player>(module, "OutsidePlayer").def(nb::init<int>());
}

}  // namespace rackmill
