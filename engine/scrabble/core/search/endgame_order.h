// Move ordering for the endgame search. It estimates each move's value without playing it, from the
// moves that both sides have now, since most of those will still be playable afterwards.
#pragma once

#include "movegen/generator.h"

namespace rackmill {

struct EndgameMove {
  static constexpr int kUnbounded = 30'000;

  Move move;
  int estimate;  // the mover's expected change in spread from here to the end
  int ceiling;   // an upper bound; kUnbounded unless the mover or the reply goes out
};

class EndgameOrder {
 public:
  // Each call of list_moves runs the generator this many times.
  static constexpr int kGeneratorCalls = 2;

  explicit EndgameOrder(const TileSet& tiles) : tiles_(tiles) {}

  // Fills `result` with the mover's `limit` best moves by equity and the pass, in no order.
  void list_moves(Generator& generator, const Position& position, size_t limit,
                  std::vector<EndgameMove>& result);

 private:
  static constexpr size_t kReplies = 12;

  void note_replies(Generator& generator, const Position& position);
  void note_follow_ups(const Rack& rack, std::span<const Move> moves);
  EndgameMove assess(const Position& position, const Move& move) const;

  const TileSet& tiles_;
  std::vector<Move> replies_;  // the opponent's best moves, if the mover passed
  // For each square, the replies that a tile there would block or alter.
  std::array<uint32_t, kBoardSize * kBoardSize> disturbs_{};
  // The mover's two best-scoring moves with each subset of the rack.
  std::array<std::array<const Move*, 2>, kSubsets> follow_ups_{};
};

}  // namespace rackmill
