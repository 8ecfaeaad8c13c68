#include "net/dense_layer.h"

#include <cmath>

namespace rackmill {

DenseLayer::DenseLayer(std::span<const float> weights, std::span<const float> biases) {
  const size_t rows = biases.empty() ? 0 : weights.size() / biases.size();
  if (rows == 0 || std::max(rows, biases.size()) > kMaxWidth || weights.size() % biases.size()) {
    throw InputError("a layer has the wrong size");
  }
  inputs_ = int(rows);
  outputs_ = int(biases.size());
  stride_ = (outputs_ + kBlock - 1) / kBlock * kBlock;
  weights_.resize((rows + 1) * stride_);
  for (size_t row = 0; row < rows; ++row) {
    std::ranges::copy(weights.subspan(row * outputs_, outputs_), &weights_[row * stride_]);
  }
  std::ranges::copy(biases, &weights_[rows * stride_]);
  // With weights under this limit no sum can overflow, so no output is infinite or NaN.
  constexpr float kLargestWeight = 1000;
  if (!std::ranges::all_of(weights_, [](float each) { return std::abs(each) <= kLargestWeight; })) {
    throw InputError("a weight is too large, or is not a number");
  }
}

void DenseLayer::apply(const float* input, float* output) const {
  // List the nonzero inputs first. Many are zero, but a branch on that would be unpredictable.
  std::array<int, kMaxWidth> active;
  size_t count = 0;
  for (int row = 0; row < inputs_; ++row) {
    active[count] = row;
    count += input[row] != 0;
  }
  // Wide blocks keep more additions in flight, so they are faster where they fit.
  const std::span rows(active.data(), count);
  int first = 0;
  for (; first + kWideBlock <= stride_; first += kWideBlock)
    sum_block<kWideBlock>(first, rows, input, output);
  for (; first < stride_; first += kBlock) sum_block<kBlock>(first, rows, input, output);
}

template <int kOutputs>
void DenseLayer::sum_block(int first, std::span<const int> rows, const float* input,
                           float* output) const {
  constexpr int kVectors = kOutputs / simd::kFloatWidth;
  const auto weights_at = [&](int row, int vector) {
    return simd::load(&weights_[row * stride_ + first + vector * simd::kFloatWidth]);
  };
  simd::Floats sums[kVectors];
  for (int at = 0; at < kVectors; ++at) sums[at] = weights_at(inputs_, at);
  for (int row : rows) {
    for (int at = 0; at < kVectors; ++at) sums[at] += weights_at(row, at) * input[row];
  }
  for (int at = 0; at < kVectors; ++at)
    simd::store(output + first + at * simd::kFloatWidth, sums[at]);
}

void DenseLayer::apply_plainly(const float* input, float* output) const {
  for (int column = 0; column < outputs_; ++column) {
    float sum = weights_[inputs_ * stride_ + column];
    for (int row = 0; row < inputs_; ++row) sum += weights_[row * stride_ + column] * input[row];
    output[column] = sum;
  }
}

}  // namespace rackmill
