// Runs the whole core under sanitizers, on sound files and on damaged ones.
// Usage: selfcheck ROUNDS
#include <cstdio>
#include <cstdlib>

#include "learn/examples.h"
#include "learn/leave_fit.h"
#include "learn/summary_rows.h"
#include "movegen/plain_generator.h"
#include "play/arena.h"
#include "play/best_player.h"
#include "play/next_turns.h"
#include "random.h"
#include "records/cgp.h"
#include "records/replay.h"
#include "records/turn_log.h"
#include "search/luck.h"
#include "support.h"
#include "words/graph_builder.h"

namespace rackmill::selfcheck {

using File = std::vector<uint8_t>;

template <class Item>
void append_items(File& file, const std::vector<Item>& items) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(items.data());
  file.insert(file.end(), bytes, bytes + items.size() * sizeof(Item));
}

template <class Item>
void flip_a_bit(std::vector<Item>& items, Random& random) {
  const int byte = random.below(int(items.size() * sizeof(Item)));
  if (!items.empty())
    reinterpret_cast<uint8_t*>(items.data())[byte] ^= uint8_t(1 << random.below(8));
}

inline StoredGames view_of(GameColumns<Owned>& owned) {
  std::vector<std::pair<const void*, size_t>> arrays;
  owned.for_each_array(
      [&](const std::string&, auto& items) { arrays.emplace_back(items.data(), items.size()); });
  StoredGames games;
  auto next = arrays.begin();
  games.for_each_array([&]<class Item>(const std::string&, View<Item>& items) {
    items = {static_cast<const Item*>(next->first), next->second};
    ++next;
  });
  check_layout(games);
  return games;
}

TileSet small_tile_set() {
  return TileSet({{"?", "?", 2, 0, false},
                  {"A", "a", 14, 1, true},
                  {"E", "e", 14, 1, true},
                  {"[NY]", "[ny]", 4, kMaxTileScore, false},
                  {"S", "s", 10, 2, false},
                  {"T", "t", 10, 5, false}});
}

File random_kwg(const TileSet& tiles, Random& random) {
  std::vector<std::string> words(250);
  for (std::string& word : words) {
    word.resize(2 + random.below(random.below(4) ? 4 : 14));
    for (char& letter : word) letter = char(1 + random.below(tiles.letters()));
  }
  File file;
  append_items(file, build_word_graph(words, true));
  return file;
}

File random_klv2(const TileSet& tiles, Random& random) {
  std::vector<std::string> leaves;
  std::vector<float> values;
  for_each_leave(tiles, [&](const Rack& leave) {
    leaves.emplace_back(leave.begin(), leave.end());
    values.push_back(float(random.fraction() * 40 - 20));
  });
  const std::vector<Node> nodes = build_word_graph(leaves, false);
  File file;
  append_items(file, std::vector{uint32_t(nodes.size())});
  append_items(file, nodes);
  append_items(file, std::vector{uint32_t(values.size())});
  append_items(file, values);
  return file;
}

// The finder remembers lanes from one move's board to the next, which must not change its answers.
void compare_next_plays(const LookupTables& tables, const Position& position) {
  Generator candidates(tables), generator(tables);
  Spots spots(tables);
  const WordOdds odds(tables.lexicon());
  BoardSurveyor surveyor(tables.tiles(), odds);
  NextPlayFinder finder(tables, spots);
  finder.start(position.unseen(tables.tiles()));
  for (const Move& move : candidates.top(position, 12)) {
    Position after = position;
    after.play(move);
    after.bag = std::min(after.bag, 1);  // the finder has no exchanges
    spots.update(after.board, 0);
    const auto replies =
        finder.best_replies(surveyor.survey(after.board, spots).lane_keys, after.bag);
    for (int index = 0; index < NextPlayFinder::kRacks; ++index) {
      const Move best =
          generator.best({.board = after.board, .racks = {finder.rack(index)}, .bag = after.bag});
      require(best.count == 0 ? replies[index].count == 0 : best == replies[index],
              "a next play is not the best");
    }
  }
}

void read_cgps(const TileSet& tiles, const Position& position, Random& random) {
  const std::string text = cgp_text(tiles, position);
  require(cgp_text(tiles, read_cgp(tiles, text)) == text, "a CGP changed");
  std::vector<char> damaged(text.begin(), text.end());
  flip_a_bit(damaged, random);
  unless_refused([&] { read_cgp(tiles, {damaged.data(), damaged.size()}); });
}

void search_a_pre_endgame(const LookupTables& tables, const Game& game, Random& random) {
  const WinTable wins(std::vector(WinTable::kRows, 0.5f));
  Workspace workspace(tables, wins, /*threads=*/2);
  const Position seen = game.position().without_opponent_rack();
  const RolloutRules rules{.plies = kMaxTurns, .endgame = EndgameLimits{.nodes = 2}, .close = 999};
  const std::vector<Tile> bag(game.bag().begin(), game.bag().end());
  const auto found =
      SimPlayer({rules, 2, 2, false}, 0).search({seen, {}, workspace, random}, 0, {}, {bag});
  require(found[0].outcomes.at(0) == found[0].outcomes.at(1), "equal deals differ");
  next_turns(workspace.generator, std::span(&game, 1), found[0].move);
}

void compare_generators(const LookupTables& tables, Random& random) {
  require(count_disagreements(tables, 12, random.next()) == 0, "the generators differ");
  Generator generator(tables);
  Endgame endgame(tables.tiles(), generator);
  Game game(tables.tiles(), random.fork(random.next()));
  for (const Position& position = game.position(); !position.is_over();) {
    if (position.bag == 0 && position.rack().size() + position.opponent_rack().size() <= 4) {
      endgame.search(position, EndgameLimits());
    } else if (position.bag > 0 && position.bag <= 3) {
      search_a_pre_endgame(tables, game, random);
      compare_next_plays(tables, position);
    }
    read_cgps(tables.tiles(), position, random);
    game.play(generator.best(position));
  }
}

void build_every_row(const LookupTables& tables, const StoredGames& games) {
  const std::vector<int64_t> ids(games.games());
  draw_turns(tables.tiles(), games, ids, 1, 2);
  const Picks picks = eligible_turns(tables.tiles(), games);
  const std::vector<Example> examples =
      make_examples(tables.tiles(), games, ids, picks.game, picks.turn);
  std::vector<RowChoice> choices{{nullptr, false}};
  for (const Example& example : examples) choices.push_back({&example, example.turn % 2 == 1});
  FeatureBuilder builder(tables, {0, 3});
  FeatureRows rows;
  build_rows(builder, choices, rows);
}

void summarize_every_game(Summarizer& summarizer, const StoredGames& games) {
  SummaryRows rows;
  for (size_t game = 0; game < games.games(); ++game) rows.add_game(summarizer, games, game);
  require(std::ranges::all_of(rows.summaries, [](float value) { return std::isfinite(value); }),
          "a summary is not finite");
}

void play_a_random_native_net(const LookupTables& tables, Random& random) {
  std::vector<float> weights(summary_size(tables.tiles().letters()) * 3 * kComponents);
  for (float& weight : weights) weight = float(random.fraction() - 0.5);
  const NativeNet net({DenseLayer(weights, std::vector<float>(3 * kComponents))});
  const NativeNetPlayer player(net, 6, 0);
  const WinTable wins(std::vector(WinTable::kRows, 0.5f));
  const RolloutRules rules{.plies = 2, .net = &net, .top = 2, .endgame = EndgameLimits::quick(1)};
  const BestPlayer best({{kMaxTiles, 6, 70, {2, 1}, {100, 4, 0.1, 12, 5, rules}}}, {10, 10}, 0);
  Arena arena({{player, 0}, {player, 1, 20}, {best, 1}}, {&tables, &tables}, wins, {},
              {random.next()}, 0, 2, 1);
  arena.advance();
  require(arena.finish().games() == 2, "a native net left a game unfinished");
}

GameColumns<Owned> play_against_a_random_net(const LookupTables& tables, Random& random) {
  const OutsideNetPlayer net(4, 2);
  const SimPlayer sim({{1 + random.below(3)}, 2, 2, true}, 0);
  const WinTable wins(std::vector(WinTable::kRows, 0.5f));
  Arena arena({{net, 0}, {sim, 1}}, {&tables, &tables}, wins, {}, {random.next(), 2}, 0, 3, 2);
  while (const size_t scalars = arena.advance()[0].scalars.size()) {
    std::vector<float> answers(scalars);
    for (float& answer : answers) answer = float(random.fraction() + 0.2);
    arena.answer(0, answers, answers);
  }
  return arena.finish();
}

// Overwrites, deletes or inserts a piece of the text, most often with another piece of it.
void mutate(std::string& text, Random& random) {
  const auto piece = [&] { return size_t(random.below(random.below(4) ? 3 : 200)); };
  const std::string copied = text.substr(random.below(int(text.size())), piece());
  const std::string noise(piece(), char(random.below(256)));
  text.replace(random.below(int(text.size())), piece(), random.below(4) ? copied : noise);
}

// Whatever an import accepts must pass the audit.
int64_t import_log(const Lexicon& lexicon, std::string_view text) {
  ShardFiller filler(lexicon.tiles, 2);
  TurnLogReader reader(lexicon, filler);
  unless_refused([&] { reader.read(0, text); });
  reader.finish();
  filler.close_shard();
  while (std::optional<ImportedShard> shard = filler.take_shard()) {
    const StoredGames games = view_of(shard->games);
    for (size_t game = 0; game < games.games(); ++game)
      audit_game(lexicon, games, game, Leniency::kUnknownTiles);
  }
  return filler.games();
}

void import_damaged_logs(const Lexicon& lexicon, const StoredGames& games, Random& random) {
  std::string sound(kTurnLogHeading);
  for (size_t game = 0; game < games.games(); ++game) {
    write_turn_log(lexicon, games, game, int64_t(game / 2), game % 2, sound);
  }
  require(import_log(lexicon, sound) == int64_t(games.games()), "a sound log lost games");
  for (int attempt = 0; attempt < 40; ++attempt) {
    std::string damaged = sound;
    for (int changes = 1 + random.below(6); changes > 0; --changes) mutate(damaged, random);
    import_log(lexicon, damaged);
  }
}

void fit_leaves(const LookupTables& tables, Random& random) {
  const std::vector<Rack> racks = list_racks(tables.tiles()).first;
  const std::vector<float> values = leave_values(tables.tiles(), try_racks(tables, racks, random));
  require(std::ranges::all_of(values, [](float value) { return value == value; }),
          "a leave is NaN");
}

void replay_damaged_games(const LookupTables& tables, Random& random) {
  GameColumns<Owned> sound = play_against_a_random_net(tables, random);
  for (size_t game = 0; game < sound.games(); ++game)
    audit_game(tables.lexicon(), view_of(sound), game, Leniency::kNone);
  import_damaged_logs(tables.lexicon(), view_of(sound), random);
  Summarizer summarizer(tables);
  const WinTable wins(std::vector(WinTable::kRows, 0.5f));
  LuckMeter meter(tables, wins, nullptr, /*racks=*/2);
  for (int attempt = 0; attempt < 100; ++attempt) {
    GameColumns<Owned> damaged = sound;
    damaged.for_each_array([&](const std::string&, auto& items) {
      if (random.below(8) == 0) flip_a_bit(items, random);
    });
    unless_refused([&] {
      const StoredGames games = view_of(damaged);
      if (attempt % 3 == 0) turn_facts(tables.tiles(), games);
      if (attempt % 3 == 1) build_every_row(tables, games);
      if (attempt % 6 == 2) summarize_every_game(summarizer, games);
      if (attempt % 6 == 5) meter.of_game(games, 0, random);
      for (size_t game = 0; game < games.games(); ++game)
        audit_game(tables.lexicon(), games, game, Leniency(attempt % 7 % 3));
    });
  }
}

// Whatever the readers accept must work like any other lexicon.
bool exercise(const TileSet& tiles, const File& kwg, const File& klv2, Random& random) {
  std::optional<Lexicon> lexicon;
  File block;
  try {
    lexicon.emplace(tiles, WordGraph(kwg), Leaves(klv2));
    block = LookupTables::build(*lexicon);
  } catch (const InputError&) {
    return false;
  }
  const LookupTables tables(*lexicon, block);
  compare_generators(tables, random);
  play_a_random_native_net(tables, random);
  replay_damaged_games(tables, random);
  if (random.below(8) == 0) fit_leaves(tables, random);
  return true;
}

void run(int rounds) {
  const TileSet tiles = small_tile_set();
  Random random(1);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    File kwg = random_kwg(tiles, random), klv2 = random_klv2(tiles, random);
    require(exercise(tiles, kwg, klv2, random), "a sound lexicon was refused");
    File& victim = round % 2 ? kwg : klv2;
    for (int flips = 0; flips < 3; ++flips) {
      for (int more = 0; more <= flips * flips; ++more) flip_a_bit(victim, random);
      refused += !exercise(tiles, kwg, klv2, random);
    }
  }
  require(refused > 0, "no damaged file was refused");
  std::printf("selfcheck: %d rounds, %d damaged files refused\n", rounds, refused);
}

}  // namespace rackmill::selfcheck

int main(int count, char** arguments) {
  rackmill::selfcheck::require(count == 2, "expected ROUNDS");
  rackmill::selfcheck::run(std::atoi(arguments[1]));
}
