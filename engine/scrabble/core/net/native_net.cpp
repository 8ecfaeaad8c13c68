#include "net/native_net.h"

namespace rackmill {

static_assert(kMaxSummarySize <= DenseLayer::kMaxWidth);

NativeNet::NativeNet(std::vector<DenseLayer> layers) : layers_(std::move(layers)) {
  bool fit = !layers_.empty() && layers_.size() <= kMaxLayers && layers_.back().outputs() == 2;
  for (size_t at = 1; at < layers_.size(); ++at) {
    fit &= layers_[at].inputs() == layers_[at - 1].outputs();
  }
  if (!fit) throw InputError("its layers do not fit each other");
}

Forecast NativeNet::forecast(Summarizer& summarizer, const Move& move) const {
  if (summarizer.size() != inputs()) throw InputError("the net is for another alphabet");
  std::array<float, kMaxSummarySize> summary;
  summarizer.summarize(move, summary.data());
  return forecast(summary.data());
}

Forecast NativeNet::run(const float* summary,
                        void (DenseLayer::*apply)(const float*, float*) const) const {
  std::array<float, DenseLayer::kMaxWidth> input, output;
  (layers_.front().*apply)(summary, output.data());
  for (const DenseLayer& layer : std::span(layers_).subspan(1)) {
    for (int at = 0; at < layer.inputs(); ++at) input[at] = simd::max(output[at], 0.0f);
    (layer.*apply)(input.data(), output.data());
  }
  // The win output is a residual on the first input, so an untrained net plays by static equity.
  return {summary[0] + output[0], output[1] * kLaterSpreadUnit};
}

}  // namespace rackmill
