// Move lists and endgames of single positions.
#include "bindings/positions.h"
#include "movegen/plain_generator.h"
#include "search/deepening.h"

namespace rackmill {
namespace {

// The move, its value, and whether the search ran out of nodes.
using EndgameFields = std::tuple<MoveFields, int, bool>;

// Searches single positions. It holds scratch space, so each thread needs its own.
class Searcher {
 public:
  explicit Searcher(const LookupTables& tables)
      : tables_(tables), generator_(tables), endgame_(tables.tiles(), generator_, check_signals) {}

  std::vector<MoveFields> top_moves(const PositionFields& fields, size_t limit) {
    const Position position = from_fields(tables_.tiles(), fields);
    return describe(position, without_gil([&] { return generator_.top(position, limit); }));
  }

  std::vector<MoveFields> all_moves_plainly(const PositionFields& fields) const {
    const Position position = from_fields(tables_.tiles(), fields);
    return describe(position,
                    without_gil([&] { return plain_moves(tables_.lexicon(), position); }));
  }

  EndgameFields search_endgame(const PositionFields& fields, const EndgameLimits& limits) {
    return in_endgame(fields,
                      [&](const Position& position) { return endgame_.search(position, limits); });
  }

  EndgameFields solve_endgame(const PositionFields& fields, int64_t nodes) {
    return in_endgame(fields, [&](const Position& position) {
      return solve(endgame_, position, {.nodes = nodes});
    });
  }

 private:
  EndgameFields in_endgame(const PositionFields& fields, auto&& search) {
    const Position position = from_fields(tables_.tiles(), fields);
    if (position.bag > 0) throw InputError("only a position with an empty bag can be solved");
    auto [move, value, cut_short] = without_gil([&] { return search(position); });
    move.equity = static_equity(tables_.lexicon(), position, move);
    return {to_fields(tables_.tiles(), move), value, cut_short};
  }

  // Converts moves for Python. An empty list becomes a single pass.
  std::vector<MoveFields> describe(const Position& position, std::span<const Move> moves) const {
    std::vector<MoveFields> described;
    for (const Move& move : moves) described.push_back(to_fields(tables_.tiles(), move));
    if (moves.empty()) {
      described.push_back(to_fields(tables_.tiles(), forced_pass(tables_.lexicon(), position)));
    }
    return described;
  }

  const LookupTables& tables_;
  Generator generator_;
  Endgame endgame_;
};

}  // namespace

void bind_search(nb::module_& module) {
  module.attr("MAX_QUICK_PLIES") = kMaxQuickPlies;
  module.attr("NO_LIMIT") = EndgameLimits::kNone;
  module.def("count_disagreements", count_disagreements, nb::call_guard<nb::gil_scoped_release>());

  nb::class_<EndgameLimits>(module, "EndgameLimits")
      .def(nb::init<int, int, int, size_t, size_t, int64_t, bool>())
      .def_static("quick", &EndgameLimits::quick);

  nb::class_<Searcher>(module, "Searcher")
      .def(nb::init<const LookupTables&>(), nb::keep_alive<1, 2>())
      .def("top_moves", &Searcher::top_moves)
      .def("all_moves_plainly", &Searcher::all_moves_plainly)
      .def("search_endgame", &Searcher::search_endgame)
      .def("solve_endgame", &Searcher::solve_endgame);
}

}  // namespace rackmill
