// The errors and the bit iterator that every game's core uses.
#pragma once

#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace rackmill {

// Something wrong with what the user supplied. The message is shown to them as it is.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An error in a game's record. An import counts its skipped games by `cause`.
struct RecordError : InputError {
  RecordError(const char* kind, const std::string& detail) : InputError(detail), cause(kind) {}
  const char* cause;
};

// The positions of the set bits, lowest first: `for (int square : Bits(mask))`.
class Bits {
 public:
  explicit constexpr Bits(uint64_t mask) : mask_(mask) {}
  constexpr Bits begin() const { return *this; }
  constexpr Bits end() const { return Bits(0); }
  constexpr int operator*() const { return std::countr_zero(mask_); }
  constexpr void operator++() { mask_ &= mask_ - 1; }
  constexpr bool operator==(const Bits&) const = default;

 private:
  uint64_t mask_;
};

}  // namespace rackmill
