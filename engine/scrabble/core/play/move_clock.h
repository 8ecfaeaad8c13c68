// Adds up each side's moves, and the CPU time that this thread spends on them.
#pragma once

#include <time.h>

#include <array>
#include <cstdint>
#include <utility>

namespace rackmill {

class MoveClock {
 public:
  // The clock is off by default, since reading the time is a system call.
  void switch_on() { is_on_ = true; }

  // Drops the time since the last reading.
  void restart() { lap(); }
  // Counts a move, which took the time since the last reading.
  void charge(int side) {
    used_[side].first += lap();
    ++used_[side].second;
  }

  // The side's seconds and moves.
  std::pair<double, int64_t> used_by(int side) const { return used_.at(side); }

 private:
  double lap() {
    if (!is_on_) return 0;
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    const timespec last = std::exchange(last_, now);
    return double(now.tv_sec - last.tv_sec) + 1e-9 * double(now.tv_nsec - last.tv_nsec);
  }

  bool is_on_ = false;
  timespec last_{};
  std::array<std::pair<double, int64_t>, 2> used_{};
};

}  // namespace rackmill
