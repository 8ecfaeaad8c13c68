// A game in progress: a position and its bag.
#pragma once

#include "random.h"
#include "rules/position.h"

namespace rackmill {

class Game {
 public:
  // Shuffles and deals.
  Game(const TileSet& tiles, Random random) : random_(random) {
    for (Tile tile = 0; tile < tiles.kinds(); ++tile) {
      for (int copy = 0; copy < tiles.count(tile); ++copy) shuffle_in(tile, 1);
    }
    for (int seat : {0, 1}) draw(seat, kRackSize);
    position_.bag = back_ - front_;
  }

  // Continues from a position. It shuffles the tiles that the position does not show, and fills the
  // opponent's rack from them.
  Game(const TileSet& tiles, const Position& position, Random random)
      : position_(position), random_(random) {
    TileCounts hidden = position.unseen(tiles);
    for (Tile tile : position.opponent_rack()) --hidden[tile];
    for (Tile tile = 0; tile < tiles.kinds(); ++tile) {
      if (hidden[tile] < 0) throw InputError("the position has too many of " + tiles.name(tile));
      for (int copy = 0; copy < hidden[tile]; ++copy) shuffle_in(tile, 1);
    }
    draw(1 - position.mover, std::min(kRackSize - position.opponent_rack().size(), back_));
    position_.bag = back_ - front_;
  }

  // Continues from a position with both racks dealt. The mover will draw `bag` from its first tile.
  Game(const Position& position, std::span<const Tile> bag, Random random)
      : position_(position), back_(int(bag.size())), random_(random) {
    std::ranges::copy(bag, bag_.begin());
    if (position.mover == 1) std::reverse(bag_.begin(), bag_.begin() + back_);
  }

  const Position& position() const { return position_; }
  std::span<const Tile> bag() const { return {bag_.data() + front_, bag_.data() + back_}; }

  void play(const Move& move) {
    const int seat = position_.mover;
    draw(seat, position_.play(move));
    if (move.kind != MoveKind::kExchange) return;
    for (Tile tile : move.used()) shuffle_in(tile, seat);
  }

 private:
  // The seats draw from opposite ends of the bag, so that one player's tiles do not depend on how
  // many the other drew.
  void draw(int seat, int count) {
    for (; count > 0; --count)
      position_.racks[seat].add(seat == 0 ? bag_[front_++] : bag_[--back_]);
  }

  // Adds a tile at a seat's end and swaps it to a random place, which keeps the bag shuffled.
  void shuffle_in(Tile tile, int seat) {
    Tile& added = seat == 0 ? bag_[--front_] : bag_[back_++];
    added = tile;
    std::swap(added, bag_[front_ + random_.below(back_ - front_)]);
  }

  Position position_;
  std::array<Tile, kMaxTiles> bag_{};
  int front_ = 0, back_ = 0;
  Random random_;
};

}  // namespace rackmill
