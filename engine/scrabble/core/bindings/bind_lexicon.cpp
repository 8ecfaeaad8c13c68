// Tile sets, word graphs, leaves and the tables derived from them.
#include "bindings/bindings.h"
#include "movegen/lookup_tables.h"
#include "words/graph_builder.h"

namespace rackmill {
namespace {

using TileRow = std::tuple<std::string, std::string, int, int, bool>;

void make_tile_set(TileSet* self, const std::vector<TileRow>& rows) {
  std::vector<TileKind> kinds;
  for (const auto& [name, blank_name, count, score, vowel] : rows) {
    kinds.push_back({name, blank_name, count, score, vowel});
  }
  new (self) TileSet(std::move(kinds));
}

nb::bytes read_tiles(const TileSet& tiles, std::string_view text) {
  std::vector<Tile> codes;
  if (text.find('.') != text.npos) throw InputError("'.' is not in the tile set");
  while (!text.empty()) codes.push_back(tiles.take_tile(text));
  return nb::bytes(codes.data(), codes.size());
}

// Returns each word's tile codes, followed by a 0.
nb::bytes list_words(const WordGraph& graph) {
  std::vector<Tile> codes;
  graph.for_each_word([&](Word word) {
    codes.insert(codes.end(), word.begin(), word.end());
    codes.push_back(0);
  });
  return nb::bytes(codes.data(), codes.size());
}

std::vector<nb::bytes> list_leaves(const TileSet& tiles) {
  std::vector<nb::bytes> leaves;
  for_each_leave(tiles,
                 [&](const Rack& leave) { leaves.emplace_back(leave.begin(), leave.size()); });
  return leaves;
}

nb::bytes build_graph(const std::vector<nb::bytes>& words, bool with_gaddag) {
  std::vector<std::string> entries;
  for (const nb::bytes& word : words) entries.emplace_back(word.c_str(), word.size());
  const std::vector<Node> nodes = build_word_graph(std::move(entries), with_gaddag);
  return nb::bytes(nodes.data(), nodes.size() * sizeof(Node));
}

}  // namespace

void bind_lexicon(nb::module_& module) {
  module.attr("TABLES_VERSION") = kTablesVersion;
  module.def("build_graph", build_graph);

  nb::class_<TileSet>(module, "TileSet")
      .def("__init__", make_tile_set)
      .def("read", read_tiles)
      .def("leaves", list_leaves);

  nb::class_<WordGraph>(module, "WordGraph")
      .def("__init__",
           [](WordGraph* self, const nb::bytes& kwg) { new (self) WordGraph(as_span(kwg)); })
      .def("words", list_words);

  nb::class_<Leaves>(module, "Leaves").def("__init__", [](Leaves* self, const nb::bytes& klv) {
    new (self) Leaves(as_span(klv));
  });

  nb::class_<Lexicon>(module, "Lexicon")
      .def(nb::init<TileSet, WordGraph, Leaves>())
      .def("build_tables", [](const Lexicon& lexicon) {
        return to_numpy(without_gil([&] { return LookupTables::build(lexicon); }));
      });

  nb::class_<LookupTables>(module, "LookupTables")
      .def(
          "__init__",
          [](LookupTables* self, const Lexicon& lexicon, const InputArray<uint8_t>& block) {
            new (self) LookupTables(lexicon, as_span(block));
          },
          nb::arg("lexicon"), nb::arg("block").noconvert(), nb::keep_alive<1, 2>(),
          nb::keep_alive<1, 3>());
}

}  // namespace rackmill
