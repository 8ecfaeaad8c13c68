// One fully connected layer of the native net.
#pragma once

#include <vector>

#include "movegen/simd.h"

namespace rackmill {

// Each output sums its terms in input order, so results are bit-identical at any vector width.
class DenseLayer {
 public:
  static constexpr int kMaxWidth = 512;

  // `weights` is [inputs, outputs] in row-major order, and `biases` is [outputs].
  DenseLayer(std::span<const float> weights, std::span<const float> biases);

  int inputs() const { return inputs_; }
  int outputs() const { return outputs_; }

  // Writes outputs() results and then padding, so `output` needs room for kMaxWidth numbers.
  void apply(const float* input, float* output) const;
  // A scalar version of apply(), for tests to compare with.
  void apply_plainly(const float* input, float* output) const;

 private:
  // How many outputs are accumulated in registers during one pass over the inputs.
  static constexpr int kBlock = 32, kWideBlock = 8 * simd::kFloatWidth;

  template <int kOutputs>
  void sum_block(int first, std::span<const int> rows, const float* input, float* output) const;

  int inputs_, outputs_;
  int stride_;                  // the outputs, padded to whole blocks
  std::vector<float> weights_;  // a row for each input, and then the biases
};

}  // namespace rackmill
