#pragma once

#include <algorithm>
#include <cstddef>

namespace rackmill {

struct Moments {
  double mean = 0;
  double variance = 0;
};

// Returns the mean and sample variance of value_at(0) to value_at(count - 1), or zeros.
Moments moments(size_t count, auto&& value_at) {
  if (count == 0) return {};
  double sum = 0, squares = 0;
  const double first = value_at(0);  // subtracted, so that equal values have exactly zero variance
  for (size_t index = 1; index < count; ++index) {
    const double value = value_at(index) - first;
    sum += value;
    squares += value * value;
  }
  const double n = double(count), scatter = std::max(squares - sum * sum / n, 0.0);
  return {first + sum / n, count > 1 ? scatter / (n - 1) : 0};
}

}  // namespace rackmill
