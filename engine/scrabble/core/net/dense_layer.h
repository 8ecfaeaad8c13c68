// One fully connected layer of the native net.
#pragma once

#include <vector>

#include "movegen/simd.h"

namespace rackmill {

// Each output adds its terms in the order of the inputs, so vectors of any width give the same
// bits.
class DenseLayer {
 public:
  static constexpr int kMaxWidth = 512;

  // `weights` has a row for each input, and in it a weight for each of the biases.
  DenseLayer(std::span<const float> weights, std::span<const float> biases);

  int inputs() const { return inputs_; }
  int outputs() const { return outputs_; }

  // Writes kMaxWidth numbers at most, of which the first outputs() count.
  void apply(const float* input, float* output) const;
  // The same without vectors, for tests to compare with.
  void apply_plainly(const float* input, float* output) const;

 private:
  // This many sums stay in registers while the inputs go by.
  static constexpr int kBlock = 32;

  int inputs_, outputs_;
  int stride_;                  // the outputs, padded to whole blocks
  std::vector<float> weights_;  // a row for each input, and then the biases
};

}  // namespace rackmill
