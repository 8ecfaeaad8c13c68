// The kinds of player, and what they make of a single position.
#include "bindings/positions.h"
#include "play/best_player.h"
#include "play/next_turns.h"

namespace rackmill {
namespace {

using SituationFields = std::pair<PositionFields, HistoryFields>;
// The move, win and its error, equity and its error, iterations, dropped, outcomes, proved.
using SearchedFields =
    std::tuple<MoveFields, double, double, double, double, int, bool, std::vector<int>, bool>;

// Calls `work` with the situation as a Turn, and without the GIL.
auto on_turn(Workspace& workspace, const SituationFields& situation, uint64_t seed, auto&& work) {
  const Position position = from_fields(workspace.tables.tiles(), situation.first);
  const History history = from_fields(workspace.tables.tiles(), situation.second);
  Random random(seed);
  return without_gil([&] { return work(Turn{position, history, workspace, random}); });
}

std::vector<SearchedFields> to_fields(const TileSet& tiles,
                                      const std::vector<SearchedMove>& found) {
  std::vector<SearchedFields> described;
  for (const auto& [move, win, equity, iterations, dropped, outcomes, proved] : found) {
    described.emplace_back(to_fields(tiles, move), win.mean, win.error, equity.mean, equity.error,
                           iterations, dropped, outcomes, proved);
  }
  return described;
}

MoveFields chosen_move(const Player& player, Workspace& workspace, const SituationFields& situation,
                       uint64_t seed) {
  const auto choose = [&](const Turn& turn) { return player.choose(turn); };
  return to_fields(workspace.tables.tiles(), on_turn(workspace, situation, seed, choose));
}

auto simulated(const SimPlayer& player, Workspace& workspace, const SituationFields& situation,
               uint64_t seed, const std::vector<MoveFields>& listed,
               const std::vector<std::vector<Tile>>& bags) {
  const TileSet& tiles = workspace.tables.tiles();
  const std::vector<Move> moves = from_fields(tiles, listed);
  const auto search = [&](const Turn& turn) { return player.search(turn, seed, moves, bags); };
  return to_fields(tiles, on_turn(workspace, situation, seed, search));
}

auto raced(const BestPlayer& player, Workspace& workspace, const SituationFields& situation,
           size_t shown, const std::vector<MoveFields>& listed) {
  const TileSet& tiles = workspace.tables.tiles();
  const std::vector<Move> named = from_fields(tiles, listed);
  const auto search = [&](const Turn& turn) { return player.search(turn, shown, named); };
  return to_fields(tiles, on_turn(workspace, situation, 0, search));
}

// Returns the next two turns after each move, on shared deals.
auto turns_after(Workspace& workspace, const SituationFields& situation, uint64_t seed,
                 const std::vector<MoveFields>& listed, Inference inference, size_t count) {
  const std::vector<Move> moves = from_fields(workspace.tables.tiles(), listed);
  return on_turn(workspace, situation, seed, [&](const Turn& turn) {
    Dealer dealer = workspace.dealer(turn.position, turn.random.fork(1));
    dealer.infer(turn.history.last_move, inference, turn.random.fork(0));
    std::vector<Game> deals;
    while (deals.size() < count) deals.push_back(dealer.next());
    std::vector<std::array<TurnOutlook, 2>> turns;
    for (const Move& move : moves) turns.push_back(next_turns(workspace.generator, deals, move));
    return turns;
  });
}

void bind_settings(nb::module_& module) {
  module.attr("MAX_TURNS") = kMaxTurns;
  module.attr("LATE_BAG") = kLateBag;
  nb::class_<Inference>(module, "Inference")
      .def(nb::init<double, int>(), nb::arg("regret"), nb::arg("steps"));
  nb::class_<EndgameBudget>(module, "EndgameBudget").def(nb::init<int64_t, int64_t>());
  nb::class_<RolloutRules>(module, "RolloutRules")
      .def(nb::init<int>())
      .def(nb::init<int, const NativeNet*, int>(), nb::keep_alive<1, 3>())
      .def_rw("endgame", &RolloutRules::endgame)
      .def_rw("close", &RolloutRules::close)
      .def_rw("repeats_by_order", &RolloutRules::repeats_by_order);
  nb::class_<SimSettings>(module, "SimSettings")
      .def(nb::init<RolloutRules, int, int, bool, int, bool>(), nb::keep_alive<1, 2>())
      .def_rw("inference", &SimSettings::inference);
  nb::class_<RaceSettings>(module, "RaceSettings")
      .def(nb::init<int64_t, size_t, double, double, double, RolloutRules>(),
           nb::keep_alive<1, 7>());
  nb::class_<BestPhase>(module, "BestPhase")
      .def(nb::init<int, int, int, Inference, RaceSettings>(), nb::keep_alive<1, 6>());
}

}  // namespace

void bind_players(nb::module_& module) {
  bind_settings(module);
  nb::class_<TurnOutlook>(module, "TurnOutlook")
      .def_ro("score", &TurnOutlook::score)
      .def_ro("bingo", &TurnOutlook::bingo)
      .def_ro("points", &TurnOutlook::points);
  nb::class_<Workspace>(module, "Workspace")
      .def(
          "__init__",
          [](Workspace* self, const LookupTables& tables, const WinTable& wins, int threads) {
            new (self) Workspace(tables, wins, threads, check_signals);
          },
          nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("nodes", [](Workspace& self) { return self.search().nodes() + self.endgame.nodes(); })
      .def("turns_after", turns_after);

  nb::class_<Player>(module, "Player").def("choose", chosen_move);
  nb::class_<HastyPlayer, Player>(module, "HastyPlayer").def(nb::init<int>());
  nb::class_<SoftmaxPlayer, Player>(module, "SoftmaxPlayer").def(nb::init<double, int, int, int>());
  nb::class_<SimPlayer, Player>(module, "SimPlayer")
      .def(nb::init<const SimSettings&, int>(), nb::keep_alive<1, 2>())
      .def("search", simulated);
  nb::class_<NativeNetPlayer, Player>(module, "NativeNetPlayer")
      .def(nb::init<const NativeNet&, int, int>(), nb::keep_alive<1, 2>());
  nb::class_<BestPlayer, Player>(module, "BestPlayer")
      .def(nb::init<std::vector<BestPhase>, EndgameBudget, std::optional<uint64_t>>(), nb::arg(),
           nb::arg(), nb::arg().none(), nb::keep_alive<1, 2>())
      .def("search", raced);
  nb::class_<OutsideNetPlayer, Player>(module, "OutsideNetPlayer").def(nb::init<int, int>());
  nb::class_<OutsidePlayer, Player>(module, "OutsidePlayer").def(nb::init<int>());
}

}  // namespace rackmill
