#include "movegen/generator.h"

namespace rackmill {

std::span<Move> Generator::unordered(const Position& position, size_t limit, Equity gap) {
  shortlist_.reset(limit, gap);
  subsets_.update(position);
  spots_.update(position.board, position.rack().size());
  if (position.may_exchange()) offer_exchanges();
  search_.offer_placements(subsets_);
  return shortlist_.moves();
}

void Generator::offer_exchanges() {
  for (Slots slots : subsets_.distinct()) {
    const Equity equity = subsets_.leave_value_after(slots);
    if (equity >= shortlist_.threshold()) {
      shortlist_.offer(Move::exchange(subsets_.tiles_in(slots), equity));
    }
  }
}

}  // namespace rackmill
