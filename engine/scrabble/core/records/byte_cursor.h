// Reads numbers from the front of some bytes, and never past their end.
#pragma once

#include <cstring>

#include "types.h"

namespace rackmill {

inline void expect_format(bool holds) {
  if (!holds) throw InputError("it is not as Rackmill writes it");
}

// Zeros stand in for what lies past the end.
inline uint64_t eight_bytes_at(Bytes bytes, size_t at) {
  uint64_t word = 0;
  if (at + sizeof word <= bytes.size()) [[likely]] {
    std::memcpy(&word, &bytes[at], sizeof word);
  } else {
    for (size_t end = bytes.size(); end > at; --end) word = word << 8 | bytes[end - 1];
  }
  return word;
}

class ByteCursor {
 public:
  explicit ByteCursor(Bytes bytes) : bytes_(bytes) {}

  Bytes rest() const { return bytes_; }

  Bytes take(uint64_t count) {
    expect_format(count <= bytes_.size());
    return std::exchange(bytes_, bytes_.subspan(count)).first(count);
  }
  uint32_t take_number(size_t size) { return uint32_t(eight_bytes_at(take(size), 0)); }
  // Bytes that follow their count.
  Bytes take_sized() { return take(take_number(4)); }

  uint64_t take_varint() {
    for (uint64_t value = 0, shift = 0;; shift += 7) {
      expect_format(shift < 64);
      const uint8_t byte = take(1)[0];
      value |= uint64_t{byte & 0x7fu} << shift;
      if (byte < 0x80) return value;
    }
  }
  // A negative number wraps round.
  uint64_t take_zigzag() {
    const uint64_t value = take_varint();
    return value >> 1 ^ -(value & 1);
  }

 private:
  Bytes bytes_;
};

}  // namespace rackmill
