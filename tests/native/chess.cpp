// Runs the chess core under sanitizers, on random games and on damaged PGN, FEN and columns.
// Usage: selfcheck ROUNDS
#include <random>

#include "learn/features.h"
#include "learn/look_ahead.h"
#include "records/pgn.h"
#include "records/stored_games.h"
#include "support.h"

namespace rackmill::selfcheck {

using namespace chess;
using Random = std::mt19937_64;

constexpr size_t kFenTag = std::ranges::find(kTags, "fen") - kTags;
constexpr int kDamagesARound = 150;
constexpr std::string_view kScraps[] = {
    "(",    ")",      "{",        "}",    "[",  "\"",   "\\",          "\n\n",     "\r",
    ";",    "/",      "8",        "QQQQ", "k",  "0-0",  "1-0",         "[%clk 1:", "\xe2\x99\x98",
    "$",    "=",      "%",        "*",    "--", "e.p.", "99999999999", "[FEN \"",  "\n[Event \"",
    "\xff", "1/2 - ", "\xc2\xbd", "]"};

std::string damaged(std::string text, Random& random) {
  for (int edits = 1 + int(random() % 3); edits > 0; --edits) {
    const size_t at = random() % (text.size() + 1), from = random() % (text.size() + 1);
    const std::string pieces[] = {std::string(kScraps[random() % std::size(kScraps)]),
                                  text.substr(from, random() % 12), std::string(1, char(random()))};
    text.replace(at, random() % 50 ? random() % 3 : text.npos, pieces[random() % 3]);
  }
  return text;
}

// Every move must come back from its text, and the features must be in bounds.
void look_at(const Game& game) {
  const Position& position = game.position();
  require(read_fen(fen_of(position)).repeats(position), "a FEN did not come back");
  FeatureRows rows(true, 1);
  for (Move move : rows.add(game)) {
    require(read_move(position, san_of(position, move)) == move, "a SAN did not come back");
    require(read_uci(position, uci_of(move)) == move, "a UCI move did not come back");
    require(std::abs(look_ahead(game, move, 0)) <= 1000, "a search's score is out of range");
  }
  require(!rows.padded_moves(2).empty(), "a row has no place for moves");
}

std::string random_pgn(Game& game, Random& random) {
  std::string text = "[Event \"a \\\"b\\\"\"]\n[FEN \"";
  text.append(fen_of(game.position())).append("\"]\n\n");
  while (game.ending().empty() && game.plies() < 200) {
    const std::vector<Move> moves = game.position().legal_moves();
    const Move move = moves[random() % moves.size()];
    text.append("1. ").append(san_of(game.position(), move));
    text.append(random() % 8 ? " " : " { [%clk 0:01:02.5] } ( 1. e4 ( $2 ) ) ");
    game.play(move);
    if (random() % 8 == 0) look_at(game);
  }
  return text.append("*\n\n");
}

void replay_all(const PgnGames& games) {
  const StoredGames stored{{games.tags[kFenTag].offsets, games.tags[kFenTag].bytes},
                           {games.moves.offsets, games.moves.bytes},
                           games.move_offsets};
  Game game(start_position());
  for (size_t row = 0; row + 1 < games.move_offsets.size(); ++row) {
    stored.replay(row, stored.plies(row), game);
  }
}

void run(int rounds) {
  Random random(1);
  size_t skipped = 0, positions = 0;
  for (int round = 0; round < rounds; ++round) {
    Game game(start_position());
    const std::string pgn = random_pgn(game, random);
    const PgnGames sound = read_pgn(pgn);
    require(sound.move_offsets.back() == game.plies(), "a sound game was not read whole");
    for (int damage = 0; damage < kDamagesARound; ++damage) {
      const PgnGames games = read_pgn(damaged(pgn, random) + pgn);
      replay_all(games);
      skipped += games.skipped.size();

      PgnGames columns = sound;
      auto& offsets = damage % 2 ? columns.moves.offsets : columns.move_offsets;
      offsets[random() % offsets.size()] ^= 1 << random() % 32;
      unless_refused([&] { replay_all(columns); });

      const Position& some = game.position(int(random() % game.plies()));
      for (int tries = 0; tries < 10; ++tries) {
        unless_refused([&] { read_move(some, damaged("Nbxd8=Q+", random)); });
        unless_refused([&] {
          look_at(Game(read_fen(damaged(fen_of(some), random))));
          ++positions;
        });
      }
    }
  }
  require(skipped > 0 && positions > 0, "the damage was always harmless, or always fatal");
  std::printf("selfcheck: %d rounds, %zu damaged games skipped, %zu damaged FENs played\n", rounds,
              skipped, positions);
}

}  // namespace rackmill::selfcheck

int main(int count, char** arguments) {
  rackmill::selfcheck::require(count == 2, "expected ROUNDS");
  rackmill::selfcheck::run(std::atoi(arguments[1]));
}
