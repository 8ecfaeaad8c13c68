#include "words/leaves.h"

#include <cmath>
#include <cstring>

namespace rackmill {
namespace {

// Keeps the generator's bounds inside 16 bits.
constexpr float kMaxLeavePoints = 1000;

// A KLV2 file is two sections, each a count followed by that many 4-byte items.
Bytes first_section(Bytes bytes) {
  uint32_t count = 0;
  if (bytes.size() < sizeof count) throw InputError("it is empty or cut short");
  std::memcpy(&count, bytes.data(), sizeof count);
  if (count > (bytes.size() - sizeof count) / 4) {
    throw InputError("it is cut short, or another kind of file");
  }
  return bytes.subspan(sizeof count, size_t{count} * 4);
}

}  // namespace

Leaves::Leaves(Bytes bytes) : graph_(first_section(bytes)) {
  const Bytes rest = bytes.subspan(sizeof(uint32_t) + first_section(bytes).size());
  const Bytes floats = first_section(rest);
  if (floats.size() != graph_.size() * sizeof(float) ||
      rest.size() != sizeof(uint32_t) + floats.size()) {
    throw InputError("it does not hold one value for each leave");
  }
  values_.reserve(graph_.size());
  for (size_t offset = 0; offset < floats.size(); offset += sizeof(float)) {
    float points = 0;
    std::memcpy(&points, &floats[offset], sizeof points);
    if (!(std::abs(points) <= kMaxLeavePoints)) {
      throw InputError("it holds a value that is not a number between -1000 and 1000");
    }
    values_.push_back(static_cast<Equity>(std::round(double{points} * kPoint)));
  }
}

}  // namespace rackmill
