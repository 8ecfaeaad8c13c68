// Pre-endgame search: deals the last few tiles, and searches the endgame that follows each deal.
#pragma once

#include "rules/game.h"
#include "search/deepening.h"

namespace rackmill {

inline constexpr int kMaxPreEndgameBag = kRackSize;
inline constexpr int kMaxEnumeratedBag = 2;  // above this the deals are sampled

struct DealResult {
  std::vector<Tile> bag;  // the mover draws from its start
  double result;          // 1, 0.5 or 0
  bool proved;
};

class PreEndgame {
 public:
  // Lists or samples equally likely deals. Tiles already on the opponent's rack stay there.
  PreEndgame(const TileSet& tiles, const Position& position, int samples, Random random);

  // Returns the move's result in each deal, with `nodes` for each endgame. If the move leaves tiles
  // in the bag, both sides play as HastyBot does until it is empty, and nothing is proved.
  std::vector<DealResult> search(Endgame& endgame, Generator& generator, const Move& move,
                                 int64_t nodes) const;

 private:
  void enumerate(Position position, std::vector<Tile>& hidden, int drawn);

  const TileSet& tiles_;
  std::vector<Game> deals_;
};

}  // namespace rackmill
