// A position and the rules that lead from it to the next.
#pragma once

#include <optional>
#include <string>

#include "rules/board.h"
#include "words/lexicon.h"

namespace rackmill {

// The longest possible game: each placement uses a tile, and follows at most five scoreless turns.
inline constexpr int kMaxTurns = kScorelessLimit * kMaxTiles;

using TileCounts = std::array<int, kMaxLetters + 1>;

// Returns each tile as often as it is counted, in ascending order.
inline std::vector<Tile> listed(const TileCounts& counts) {
  std::vector<Tile> tiles;
  for (size_t tile = 0; tile < counts.size(); ++tile) {
    tiles.insert(tiles.end(), std::max(counts[tile], 0), Tile(tile));
  }
  return tiles;
}

struct Position {
  Board board;
  std::array<Rack, 2> racks;  // by seat; seat 0 moves first
  std::array<int, 2> scores{};
  int mover = 0;
  int bag = 0;
  int scoreless = 0;  // passes and exchanges in a row

  const Rack& rack() const { return racks[mover]; }
  const Rack& opponent_rack() const { return racks[1 - mover]; }
  int spread() const { return scores[mover] - scores[1 - mover]; }
  bool may_exchange() const { return bag >= kRackSize; }
  int unseen_count() const { return bag + opponent_rack().size(); }

  Position without_opponent_rack() const {
    Position seen = *this;
    seen.racks[1 - mover] = Rack();
    return seen;
  }

  Position with_mover_first() const {
    return {board,    {rack(), opponent_rack()}, {scores[mover], scores[1 - mover]}, 0, bag,
            scoreless};
  }

  // Counts the tiles that the mover cannot see: those in the bag and on the opponent's rack.
  TileCounts unseen(const TileSet& tiles) const {
    TileCounts counts{};
    for (Tile tile = 0; tile < tiles.kinds(); ++tile) counts[tile] = tiles.count(tile);
    for (Tile tile : rack()) --counts[tile];
    board.for_each_tile([&](int, int, Tile tile) { --counts[rack_tile_of(tile)]; });
    return counts;
  }

  // Plays a legal move and passes the turn. Returns how many tiles the player must now draw, which
  // have already been subtracted from `bag` for a placement.
  int play(const Move& move) {
    racks[mover] = leave_after(rack(), move);
    return play_ignoring_racks(move);
  }

  int play_ignoring_racks(const Move& move) {
    board.place(move);
    scores[mover] += move.score;
    mover = 1 - mover;
    if (move.kind != MoveKind::kPlace) {
      ++scoreless;
      return move.count;
    }
    scoreless = 0;
    const int drawn = std::min<int>(move.count, bag);
    bag -= drawn;
    return drawn;
  }

  bool is_ended_by(const Move& move) const {
    if (move.kind != MoveKind::kPlace) return scoreless + 1 >= kScorelessLimit;
    return bag == 0 && move.count == rack().size();
  }

  // Call this only after the last mover has drawn, since an empty rack means that they went out.
  bool is_over() const { return opponent_rack().empty() || scoreless >= kScorelessLimit; }

  // The scores if the game ends here, with the tiles left on the racks counted.
  std::array<int, 2> final_scores(const TileSet& tiles) const {
    std::array<int, 2> result = scores;
    if (opponent_rack().empty()) {
      result[1 - mover] += 2 * tiles.score(rack());
    } else {
      for (int seat : {0, 1}) result[seat] -= tiles.score(racks[seat]);
    }
    return result;
  }

  int final_spread(const TileSet& tiles, int seat) const {
    const std::array<int, 2> result = final_scores(tiles);
    return result[seat] - result[1 - seat];
  }
};

// A win is worth 1 and a draw a half.
constexpr double result_of(int final_spread) {
  return final_spread > 0 ? 1 : final_spread == 0 ? 0.5 : 0;
}

// The facts about earlier turns that a net takes as input, and that a Position does not hold.
struct History {
  std::optional<Move> last_move;
  std::array<int, 2> turns_since_bingo{};  // by seat

  void note(int seat, const Move& move) {
    const bool bingo = move.kind == MoveKind::kPlace && move.count == kRackSize;
    turns_since_bingo[seat] = bingo ? 0 : turns_since_bingo[seat] + 1;
    last_move = move;
  }
};

// The score of a placement, from the rules alone. Throws InputError, naming the fault, unless it
// joins the board, fills empty squares only, and every word that it makes is in the lexicon or is
// an allowed phony.
int checked_score(const Lexicon& lexicon, const Board& board, const Move& move,
                  bool allows_phonies = false);

}  // namespace rackmill
