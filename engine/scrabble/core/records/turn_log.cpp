#include "records/turn_log.h"

#include <charconv>
#include <cstdio>

#include "rules/equity.h"

namespace rackmill {
namespace {

constexpr std::string_view kColumnNames[] = {"playerid",  "gameid",      "turn",       "rack",
                                             "play",      "score",       "totalscore", "oppscore",
                                             "leftovers", "openingplies"};
constexpr const char* kUnreadable = "a line that cannot be read";
constexpr const char* kMissingTurn = "a missing or repeated turn";

std::string_view trimmed(std::string_view text) {
  const auto is_padding = [](char c) { return c == ' ' || c == '"' || c == '\r'; };
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

bool equal_but_for_case(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {},
                            [](char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; });
}

// Parses an integer. It accepts the plus sign or ".0" that a spreadsheet may add.
std::optional<int> whole_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  int16_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view rest = text.substr(end - text.data());
  const bool is_whole =
      rest.empty() || rest == ".0" || rest == ".00" || rest == ",0" || rest == ",00";
  return error == std::errc() && is_whole ? std::optional<int>(number) : std::nullopt;
}

// Splits `8D WO.D`, `(exch ?AB)` or `(Pass)` into a place and tiles.
std::pair<std::string_view, std::string_view> split_play(std::string_view play) {
  if (equal_but_for_case(play, "(pass)")) return {};
  const size_t space = play.find(' ');
  if (space == play.npos)
    throw RecordError(kUnreadable, "'" + std::string(play.substr(0, 30)) + "' is no move");
  const std::string_view first = play.substr(0, space), tiles = trimmed(play.substr(space));
  if (!equal_but_for_case(first, "(exch") || !tiles.ends_with(')')) return {first, tiles};
  return {"", tiles.substr(0, tiles.size() - 1)};
}

}  // namespace

void TurnLogReader::read(int file, std::string_view text) {
  if (std::exchange(file_, file) != file) line_ = separator_ = 0;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    ++line_;
    read_line(trimmed(text.substr(0, end)).empty() ? "" : text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void TurnLogReader::split(std::string_view line) {
  fields_.clear();
  bool quoted = false;
  size_t start = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    quoted ^= line[at] == '"';
    if (line[at] != separator_ || quoted) continue;
    fields_.push_back(line.substr(start, at - start));
    start = at + 1;
  }
  fields_.push_back(line.substr(start));
}

std::string_view TurnLogReader::field(Column column) const {
  return places_[column] < fields_.size() ? trimmed(fields_[places_[column]]) : "";
}

// Reads the line as a header, or returns false. Concatenated logs have several, which may differ.
bool TurnLogReader::read_heading(std::string_view line) {
  const char current = separator_;
  for (char separator : {',', ';', '\t', '|'}) {
    separator_ = separator;
    split(line);
    std::array<size_t, kColumns> places;
    for (int column = 0; column < kColumns; ++column) {
      const auto found = std::ranges::find_if(fields_, [&](std::string_view name) {
        return equal_but_for_case(trimmed(name), kColumnNames[column]);
      });
      places[column] = found == fields_.end() ? SIZE_MAX : found - fields_.begin();
    }
    if (places[kGame] == SIZE_MAX) continue;
    for (int column = 0; column < kNeededColumns; ++column) {
      if (places[column] != SIZE_MAX) continue;
      throw InputError("line " + std::to_string(line_) + ": the heading has no column " +
                       std::string(kColumnNames[column]));
    }
    places_ = places;
    return true;
  }
  separator_ = current;
  return false;
}

void TurnLogReader::read_line(std::string_view line) {
  if (line.empty() || line.starts_with('#')) return;
  split(line);
  const std::optional<int> turn = separator_ ? whole_number(field(kTurn)) : std::nullopt;
  if (!turn) {
    const bool is_blank = line.find_first_not_of(",;\t|\" \r") == line.npos;
    if (is_blank || read_heading(line)) return;
    const auto is_separator = [](char c) { return c == ',' || c == ';' || c == '\t'; };
    const bool is_title = !separator_ && std::ranges::count_if(line, is_separator) < kNeededColumns;
    const char* fault = separator_ ? "it has no turn number" : "it comes before any heading";
    if (!is_title) skipped_.push_back({kUnreadable, fault, file_, line_});
    return;
  }
  if (++rows_ % (kPatienceRows / 8) == 0) give_up_games(rows_ - kPatienceRows);

  id_ = field(kGame);
  std::vector<OpenGame>& games = open_[id_];
  OpenGame& game = owner_of_row(games, *turn);
  bool is_over = false;
  try {
    is_over = game.transcript && play_row(game, *turn);
  } catch (const InputError& fault) {
    skipped_.push_back({cause_of(fault), fault.what(), file_, line_});
    game.transcript.reset();
  }
  game.turns = *turn;
  game.last_player = field(kPlayer);
  game.last_total = whole_number(field(kTotal)).value_or(0);
  std::tie(game.file, game.line, game.row) = std::tie(file_, line_, rows_);
  if (is_over) games.erase(games.begin() + (&game - games.data()));
  if (games.empty()) open_.erase(id_);
}

// Returns the open game with this id that the row fits best. Turn 1 starts a new game.
TurnLogReader::OpenGame& TurnLogReader::owner_of_row(std::vector<OpenGame>& games, int turn) {
  constexpr size_t kMostWithOneId = 64;
  if (games.empty() || (turn == 1 && games.size() < kMostWithOneId)) {
    return games.emplace_back(OpenGame{Transcript(lexicon_, Leniency::kUnknownTiles)});
  }
  return *std::ranges::max_element(games, {}, [&](const OpenGame& game) {
    return std::tuple(game.turns + 1 == turn, game.last_player != field(kPlayer),
                      whole_number(field(kOpponent)) == game.last_total);
  });
}

// Checks and plays the current row. Returns true if it ends the game.
bool TurnLogReader::play_row(OpenGame& game, int turn) {
  if (turn != game.turns + 1) {
    throw RecordError(kMissingTurn, "expected turn " + std::to_string(game.turns + 1));
  }
  const std::optional<int> score = whole_number(field(kScore)), total = whole_number(field(kTotal));
  const std::optional<int> opening = field(kOpening).empty() ? 0 : whole_number(field(kOpening));
  if (!score || !total || !opening)
    throw RecordError(kUnreadable, "a figure is not a whole number");
  if (turn == 2) game.player_starts = game.last_player <= field(kPlayer);

  Transcript& transcript = *game.transcript;
  const auto [place, word] = split_play(field(kPlay));
  transcript.add_turn(field(kRack), place, word, *score);
  const Referee& referee = transcript.referee();
  const int seat = 1 - referee.position().mover;
  const auto check_total = [&](int expected) {
    if (*total == expected) return;
    throw RecordError(kWrongScore, "the total is " + std::to_string(expected) + ", not " +
                                       std::to_string(*total));
  };
  if (!referee.is_over()) {
    check_total(referee.position().scores[seat]);
    return false;
  }
  const Position last = transcript.last_position(field(kLeftovers));
  if (*total != last.scores[seat]) check_total(last.final_scores(lexicon_.tiles)[seat]);
  filler_.add(transcript, last, *opening, game.player_starts);
  return true;
}

void TurnLogReader::give_up_games(int64_t last_row) {
  const size_t earlier = skipped_.size();
  for (auto& [id, games] : open_) {
    std::erase_if(games, [&](const OpenGame& game) {
      if (game.row <= last_row && game.transcript) {
        skipped_.push_back({"an unfinished game", "this is its last turn", game.file, game.line});
      }
      return game.row <= last_row;
    });
  }
  std::erase_if(open_, [](const auto& entry) { return entry.second.empty(); });
  std::ranges::sort(skipped_.begin() + earlier, skipped_.end(), {},
                    [](const Skipped& game) { return std::pair(game.file, game.line); });
}

void write_turn_log(const Lexicon& lexicon, const StoredGames& games, size_t game, int64_t id,
                    bool player_starts, std::string& text) {
  const TileSet& tiles = lexicon.tiles;
  const auto add = [&](const auto&... fields) { ((text += fields, text += ','), ...); };
  for (Replay replay(tiles, games, game); !replay.finished();) {
    const Position before = replay.deal();
    const Move move = replay.next_move();
    replay.play(move);
    const Position& after = replay.deal();
    const auto totals = replay.finished() ? after.final_scores(tiles) : after.scores;
    const std::string place = place_text(move), word = tiles_text(tiles, move);
    char equity[32];
    std::snprintf(equity, sizeof equity, "%.3f",
                  double(static_equity(lexicon, before, move)) / kPoint);

    add((before.mover == 0) == player_starts ? "p1" : "p2", std::to_string(id),
        std::to_string(replay.turn()), tiles.spell(before.rack().tiles()));
    add(!place.empty() ? std::string(3 - place.size(), ' ') + place + " " + word
        : word.empty() ? "(Pass)"
                       : "(exch " + word + ")");
    add(std::to_string(move.score), std::to_string(totals[before.mover]),
        std::to_string(move.count), tiles.spell(leave_after(before.rack(), move).tiles()), equity,
        std::to_string(before.bag), std::to_string(totals[after.mover]));
    add(replay.finished()
            ? tiles.spell(after.racks[0].tiles()) + "/" + tiles.spell(after.racks[1].tiles())
            : "");
    text += std::to_string(games.opening_plies[game]) + "\n";
  }
}

}  // namespace rackmill
