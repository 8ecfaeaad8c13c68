// The chance that the player to move wins, by their spread and the number of tiles they cannot see.
#pragma once

#include <vector>

#include "types.h"

namespace rackmill {

class WinTable {
 public:
  static constexpr int kMaxSpread = 300;
  static constexpr int kRows = 2 * kMaxSpread + 1;

  // `chances` has a row per spread from +300 down to -300, and a column per unseen count from 0.
  explicit WinTable(std::span<const float> chances)
      : chances_(chances.begin(), chances.end()), columns_(int(chances.size() / kRows)) {
    if (columns_ == 0 || chances.size() % kRows != 0) throw InputError("a win table has 601 rows");
  }

  // Values beyond the table's edges use the nearest entry.
  float chance(Equity spread, int unseen) const {
    const int row = std::clamp((kMaxSpread * kPoint - spread + kPoint / 2) / kPoint, 0, kRows - 1);
    return chances_[row * columns_ + std::min(unseen, columns_ - 1)];
  }

 private:
  std::vector<float> chances_;
  int columns_;
};

}  // namespace rackmill
