// Random numbers and distributions that give the same results with every compiler, library and CPU.
#pragma once

#include <cstdint>

namespace rackmill {

// SplitMix64's finaliser: a bijection that spreads every input bit over the output.
constexpr uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// Maps a uniform 64-bit number onto 0 .. count - 1 without dividing.
constexpr uint64_t scale_down(uint64_t uniform, uint64_t count) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(uniform) * count >> 64);
}

// Computes e^-x for x >= 0 by basic arithmetic, since libm's last bit differs between systems.
constexpr double exp_of_minus(double x) {
  if (x > 64) return 0;
  double series = 1;
  for (int term = 8; term > 0; --term) series = 1 - series * (x / 1024) / term;
  for (int doubling = 0; doubling < 10; ++doubling) series *= series;
  return series;
}

class Random {
 public:
  explicit constexpr Random(uint64_t seed) : state_(scramble(seed + kStep)) {}

  // Returns an independent generator for each `key`, without advancing this one.
  constexpr Random fork(uint64_t key) const { return Random(state_ ^ scramble(key + kStep)); }

  constexpr uint64_t next() { return scramble(state_ += kStep); }
  constexpr int below(int count) { return static_cast<int>(scale_down(next(), count)); }
  constexpr double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  // An exponential variate with this mean, rounded to the nearest whole number, at most `limit`.
  constexpr int rounded_exponential(double mean, int limit) {
    const double tail = fraction();
    int result = 0;
    while (mean > 0 && result < limit && tail < exp_of_minus((result + 0.5) / mean)) ++result;
    return result;
  }

 private:
  static constexpr uint64_t kStep = 0x9e3779b97f4a7c15;
  uint64_t state_;
};

}  // namespace rackmill
