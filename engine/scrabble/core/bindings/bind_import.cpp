// Reading and writing other programs' records of games.
#include "bindings/stored_games.h"
#include "records/turn_log.h"

namespace rackmill {
namespace {

nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

// An error's cause and detail. The detail is bytes, since it may quote invalid UTF-8.
using Fault = std::pair<std::string, nb::bytes>;

std::optional<Fault> attempt(auto&& step) {
  try {
    step();
    return std::nullopt;
  } catch (const InputError& fault) {
    return Fault(cause_of(fault), to_bytes(fault.what()));
  }
}

std::optional<Fault> add_turn(Transcript& game, std::string_view rack, std::string_view place,
                              std::string_view word) {
  return attempt([&] { game.add_turn(rack, place, word, std::nullopt); });
}

std::optional<Fault> fault_in_ending(const Transcript& game, std::string_view leftovers) {
  return attempt([&] { game.last_position(leftovers); });
}

std::vector<int> scores(const Transcript& game) {
  std::vector<int> by_turn;
  for (const auto& [rack, move] : game.turns()) by_turn.push_back(move.score);
  return by_turn;
}

int final_lead(const Transcript& game, const TileSet& tiles, std::string_view leftovers) {
  return game.last_position(leftovers).final_spread(tiles, 0);
}

void add_game(ShardFiller& filler, const Transcript& game, std::string_view leftovers,
              int opening_plies, bool player_starts) {
  filler.add(game, game.last_position(leftovers), opening_plies, player_starts);
}

std::optional<std::pair<nb::dict, nb::ndarray<nb::numpy, uint8_t>>> take_shard(
    ShardFiller& filler) {
  std::optional<ImportedShard> shard = filler.take_shard();
  if (!shard) return std::nullopt;
  return std::pair(to_dict(std::move(shard->games)), to_numpy(std::move(shard->player_starts)));
}

std::vector<std::tuple<Fault, int, int64_t>> take_skipped(TurnLogReader& reader) {
  std::vector<std::tuple<Fault, int, int64_t>> games;
  for (const auto& [cause, detail, file, line] : reader.take_skipped()) {
    games.emplace_back(Fault(cause, to_bytes(detail)), file, line);
  }
  return games;
}

nb::bytes turn_log(const Lexicon& lexicon, const Shard& shard, const std::vector<int64_t>& ids,
                   const std::vector<bool>& player_starts) {
  std::string text;
  for (size_t game = 0; game < shard.games.games(); ++game) {
    write_turn_log(lexicon, shard.games, game, ids.at(game), player_starts.at(game), text);
  }
  return to_bytes(text);
}

}  // namespace

void bind_import(nb::module_& module) {
  module.attr("TURN_LOG_HEADING") = to_bytes(kTurnLogHeading);
  module.attr("NOT_A_WORD") = kNotAWord;
  module.attr("WRONG_RACK") = kWrongRack;
  module.attr("WRONG_SCORE") = kWrongScore;
  module.def("turn_log", turn_log);

  nb::class_<Transcript>(module, "Transcript")
      .def(nb::init<const Lexicon&, Leniency>(), nb::keep_alive<1, 2>())
      .def("add_turn", add_turn)
      .def("fault_in_ending", fault_in_ending)
      .def("scores", scores)
      .def("final_lead", final_lead);

  nb::class_<ShardFiller>(module, "ShardFiller")
      .def(nb::init<const TileSet&, size_t>(), nb::keep_alive<1, 2>())
      .def("add_game", add_game)
      .def("games", &ShardFiller::games)
      .def("close_shard", &ShardFiller::close_shard)
      .def("take_shard", take_shard);

  nb::class_<TurnLogReader>(module, "TurnLogReader")
      .def(nb::init<const Lexicon&, ShardFiller&>(), nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("read",
           [](TurnLogReader& reader, int file, const nb::bytes& text) {
             const std::string_view lines(text.c_str(), text.size());
             without_gil([&] { reader.read(file, lines); });
           })
      .def("rows", &TurnLogReader::rows)
      .def("finish", &TurnLogReader::finish)
      .def("take_skipped", take_skipped);
}

}  // namespace rackmill
