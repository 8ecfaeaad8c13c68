// Playing batches of games.
#include "bindings/positions.h"
#include "bindings/stored_games.h"
#include "play/arena.h"

namespace rackmill {
namespace {

void make_arena(Arena* self, const std::vector<const Stage*>& listed_stages,
                const LookupTables& tables, const LookupTables& other_tables, const WinTable& wins,
                const std::vector<Tile>& power_tiles, const DealSettings& settings, uint64_t first,
                int count, int in_flight) {
  std::vector<Stage> stages;
  for (const Stage* stage : listed_stages) stages.push_back(*stage);
  new (self) Arena(std::move(stages), {&tables, &other_tables}, wins, power_tiles, settings, first,
                   count, in_flight);
}

auto waiting_turns(const Arena& arena, size_t stage) {
  std::vector<std::pair<PositionFields, HistoryFields>> turns;
  for (const auto& [position, history] : arena.waiting_turns(stage)) {
    turns.emplace_back(to_fields(position), to_fields(arena.tiles(), history, position.mover));
  }
  return turns;
}

void play_waiting_turns(Arena& arena, size_t stage, const std::vector<MoveFields>& listed) {
  arena.play_waiting_turns(stage, from_fields(arena.tiles(), listed));
}

}  // namespace

void bind_arena(nb::module_& module) {
  nb::class_<Stage>(module, "Stage")
      .def(nb::init<const Player&, int, int>(), nb::keep_alive<1, 2>());
  nb::class_<DealSettings>(module, "DealSettings").def(nb::init<uint64_t, double, bool>());

  nb::class_<Arena>(module, "Arena")
      .def("__init__", make_arena, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(),
           nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>())
      .def("advance",
           [](Arena& arena) {
             std::vector<decltype(to_arrays(FeatureRows()))> arrays;
             for (FeatureRows& rows : without_gil([&] { return arena.advance(); })) {
               arrays.push_back(to_arrays(std::move(rows)));
             }
             return arrays;
           })
      .def("answer",
           [](Arena& arena, size_t stage, const InputArray<float>& values,
              const InputArray<float>& spreads) {
             without_gil([&] { arena.answer(stage, as_span(values), as_span(spreads)); });
           })
      .def("waiting_turns", waiting_turns)
      .def("play_waiting_turns", play_waiting_turns)
      .def("start_clock", [](Arena& arena) { arena.clock().switch_on(); })
      .def("time_used", [](Arena& arena, int side) { return arena.clock().used_by(side); })
      .def("finish", [](Arena& arena) { return to_dict(arena.finish()); });
}

}  // namespace rackmill
