// Exposes the chess core to Python. Moves are passed as UCI text.
#include "binding_helpers.h"
#include "learn/features.h"
#include "learn/look_ahead.h"
#include "records/pgn.h"
#include "records/stored_games.h"

namespace rackmill::chess {
namespace {

Move legal(const Game& game, std::string_view uci) {
  if (const std::optional<Move> move = read_uci(game.position(), uci)) return *move;
  throw InputError(std::string("'").append(uci.substr(0, 20)).append("' is not a legal move"));
}

std::vector<std::string> in_uci(const std::vector<Move>& moves) {
  std::vector<std::string> texts;
  for (Move move : moves) texts.push_back(uci_of(move));
  return texts;
}

void bind_game(nb::module_& module) {
  module.attr("START_FEN") = kStartFen;
  module.def("perft", [](std::string_view fen, int depth) {
    return without_gil([&] { return perft(read_fen(fen), depth); });
  });
  nb::class_<Game>(module, "Game")
      .def("__init__", [](Game* self, std::string_view fen) { new (self) Game(read_fen(fen)); })
      .def("fen", [](const Game& game) { return fen_of(game.position()); })
      .def("plies", &Game::plies)
      .def("white_to_move", [](const Game& game) { return game.position().mover == kWhite; })
      .def("in_check", [](const Game& game) { return game.position().checkers() != 0; })
      .def("ending", &Game::ending)
      .def("legal_moves", [](const Game& game) { return in_uci(game.position().legal_moves()); })
      .def("read", [](const Game& game,
                      std::string_view text) { return uci_of(read_move(game.position(), text)); })
      .def("san", [](const Game& game,
                     std::string_view uci) { return san_of(game.position(), legal(game, uci)); })
      .def("look_ahead", [](const Game& game, std::string_view uci,
                            int plies) { return look_ahead(game, legal(game, uci), plies); })
      .def("play", [](Game& game, std::string_view uci) {
        game.play(legal(game, uci));
        return uci_of(game.last_move());
      });
}

auto to_arrays(Strings& strings) {
  return std::pair(to_numpy(std::move(strings.offsets)), to_numpy(std::move(strings.bytes)));
}

// Details are passed as bytes, since one may end in the middle of a UTF-8 character.
auto to_tuples(const std::vector<Note>& notes) {
  std::vector<std::tuple<const char*, nb::bytes, size_t>> tuples;
  for (const auto& [cause, detail, line] : notes) {
    tuples.emplace_back(cause, nb::bytes(detail.data(), detail.size()), line);
  }
  return tuples;
}

nb::dict pgn_columns(const nb::bytes& text) {
  PgnGames games = without_gil([&] { return read_pgn({text.c_str(), text.size()}); });
  nb::dict columns;
  for (size_t index = 0; index < kTagCount; ++index) {
    columns[nb::cast(kTags[index])] = to_arrays(games.tags[index]);
  }
  columns["moves"] = to_arrays(games.moves);
  columns["move_offsets"] = to_numpy(std::move(games.move_offsets));
  columns["clocks"] = to_numpy(std::move(games.clocks));
  columns["clock_offsets"] = to_numpy(std::move(games.clock_offsets));
  columns["skipped"] = to_tuples(games.skipped);
  columns["mended"] = to_tuples(games.mended);
  return columns;
}

// A view of Python's arrays of stored games. It keeps them alive, and copies nothing.
struct Shard {
  using Text = std::pair<InputArray<int32_t>, InputArray<uint8_t>>;

  Shard(const Text& fens, const Text& moves, const InputArray<int32_t>& offsets)
      : arrays(fens, moves, offsets),
        games{{as_span(fens.first), as_span(fens.second)},
              {as_span(moves.first), as_span(moves.second)},
              as_span(offsets)} {}

  Game replay(size_t row, size_t plies) const {
    Game game(start_position());
    games.replay(row, plies, game);
    return game;
  }

  std::vector<std::string> sans(size_t row) const {
    std::vector<std::string> texts;
    Position position = games.start(row);
    for (size_t ply = 0; ply < games.plies(row); ++ply) {
      const Move move = games.move(row, ply, position);
      texts.push_back(san_of(position, move));
      position = position.after(move);
    }
    return texts;
  }

  std::tuple<Text, Text, InputArray<int32_t>> arrays;
  StoredGames games;
};

void bind_records(nb::module_& module) {
  module.attr("MAX_GAME_BYTES") = kMaxGameBytes;
  module.def("read_pgn", pgn_columns);
  nb::class_<Shard>(module, "Shard")
      .def(nb::init<const Shard::Text&, const Shard::Text&, const InputArray<int32_t>&>())
      .def("replay", &Shard::replay)
      .def("sans", &Shard::sans);
}

// Adds the position before each (game, ply), and returns the index of each move played among the
// legal moves. Where `forgets` is set, the position is added without its history.
auto add_stored(FeatureRows& rows, const Shard& shard, const InputArray<int64_t>& games,
                const InputArray<int64_t>& plies, const InputArray<uint8_t>& forgets) {
  if (plies.size() != games.size() || forgets.size() != games.size()) {
    throw std::length_error("expected a ply and a flag for each game");
  }
  return to_numpy(without_gil([&] {
    std::vector<int64_t> played;
    Game game(start_position());
    for (size_t pick = 0; pick < games.size(); ++pick) {
      shard.games.replay(games(pick), plies(pick), game);
      const Move move = shard.games.move(games(pick), plies(pick), game.position());
      if (forgets(pick)) game.restart(Position(game.position()));
      const std::vector<Move> moves = rows.add(game);
      played.push_back(std::ranges::find(moves, move) - moves.begin());
    }
    return played;
  }));
}

void bind_features(nb::module_& module) {
  const auto listed = [](const auto& names) {
    return std::vector(std::begin(names), std::end(names));
  };
  module.attr("ONE") = kOne;
  module.attr("MOVE_NAME_BYTES") = kMoveNameBytes;
  module.def("feature_names", [=] {
    return std::tuple(listed(kSquareFeatures), listed(kGameFeatures), listed(kMoveFeatures));
  });
  nb::class_<FeatureRows>(module, "FeatureRows")
      .def(nb::init<bool, size_t>())
      .def("add", [](FeatureRows& rows, const Game& game) { return in_uci(rows.add(game)); })
      .def("add_stored", add_stored)
      .def("take", [](FeatureRows& rows, size_t fewest_moves) {
        std::vector<uint8_t> moves = without_gil([&] { return rows.padded_moves(fewest_moves); });
        return std::tuple(to_numpy(std::move(rows.squares)), to_numpy(std::move(rows.games)),
                          to_numpy(std::move(moves)));
      });
}

}  // namespace
}  // namespace rackmill::chess

RACKMILL_MODULE(RACKMILL_MODULE_NAME, module) {
  rackmill::prepare_module();
  rackmill::chess::bind_game(module);
  rackmill::chess::bind_records(module);
  rackmill::chess::bind_features(module);
}
