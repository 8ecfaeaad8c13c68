// Macondo's turn log: a CSV with one row per turn, in which games interleave.
#pragma once

#include <unordered_map>

#include "records/replay.h"
#include "records/transcript.h"

namespace rackmill {

struct Skipped {
  std::string cause;
  std::string detail;
  int file;
  int64_t line;
};

class TurnLogReader {
 public:
  // To bound memory, a game is dropped as unfinished after this many rows with no turn of its own.
  static constexpr int64_t kPatienceRows = 500'000;

  TurnLogReader(const Lexicon& lexicon, ShardFiller& filler) : lexicon_(lexicon), filler_(filler) {}

  // Takes whole lines of UTF-8. A game may go on in the next file.
  void read(int file, std::string_view text);
  // The number of turn rows read so far, valid or not.
  int64_t rows() const { return rows_; }
  void finish() { give_up_games(rows_); }
  std::vector<Skipped> take_skipped() { return std::exchange(skipped_, {}); }

 private:
  enum Column {
    kPlayer,
    kGame,
    kTurn,
    kRack,
    kPlay,
    kScore,
    kTotal,
    kOpponent,
    kLeftovers,
    kOpening
  };
  static constexpr int kColumns = kOpening + 1, kNeededColumns = kOpponent;

  struct OpenGame {
    std::optional<Transcript> transcript;  // reset on an error; later rows are then ignored
    int turns = 0;
    std::string last_player{};
    int last_total = 0;
    bool player_starts = true;
    int file = 0;
    int64_t line = 0, row = 0;  // where its latest turn was read
  };

  void read_line(std::string_view line);
  bool read_heading(std::string_view line);
  void split(std::string_view line);
  std::string_view field(Column column) const;
  OpenGame& owner_of_row(std::vector<OpenGame>& games, int turn);
  bool play_row(OpenGame& game, int turn);
  void give_up_games(int64_t last_row);

  const Lexicon& lexicon_;
  ShardFiller& filler_;
  int file_ = -1;
  int64_t line_ = 0, rows_ = 0;
  char separator_ = 0;  // 0 until the file's heading has been read
  std::array<size_t, kColumns> places_{};
  std::vector<std::string_view> fields_;
  std::string id_;
  std::unordered_map<std::string, std::vector<OpenGame>> open_;  // paired games share an id
  std::vector<Skipped> skipped_;
};

inline constexpr std::string_view kTurnLogHeading =
    "playerID,gameID,turn,rack,play,score,totalscore,tilesplayed,leave,equity,tilesremaining,"
    "oppscore,leftovers,openingplies\n";

void write_turn_log(const Lexicon& lexicon, const StoredGames& games, size_t game, int64_t id,
                    bool player_starts, std::string& text);

}  // namespace rackmill
