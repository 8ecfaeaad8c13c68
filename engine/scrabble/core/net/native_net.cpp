#include "net/native_net.h"

namespace rackmill {
namespace {

static_assert(kMaxSummarySize <= DenseLayer::kMaxWidth);

double logistic(double log_odds) {
  const double odds = exp_of_minus(log_odds < 0 ? -log_odds : log_odds);
  return (log_odds < 0 ? odds : 1) / (1 + odds);
}

double bounded_exp(double power) {
  constexpr double kBound = 8;
  const double inverse = exp_of_minus(std::min(power < 0 ? -power : power, kBound));
  return power < 0 ? inverse : 1 / inverse;
}

// The outputs are each component's mean, then its log sharpness, then its log weight. Means and
// sharpnesses correct the lead's, so that a net whose outputs are zero plays by static equity.
Forecast mixture_forecast(const float* summary, const float* outputs) {
  const double per_point = double{summary[kPerPointInput]} / kInputScale;
  double weights = 0, win = 0, points = 0;
  for (int at = 0; at < kComponents; ++at) {
    const double mean = double{outputs[at]} * kLaterSpreadUnit;
    const double sharpness = bounded_exp(outputs[kComponents + at]);
    const double weight = bounded_exp(outputs[2 * kComponents + at]);
    weights += weight;
    win += weight * logistic((summary[kLeadInput] + mean * per_point) * sharpness);
    points += weight * mean;
  }
  return {win / weights,
          float(summary[kLeaveInput] * kInputScale - kWorthOfTurn + points / weights)};
}

}  // namespace

NativeNet::NativeNet(std::vector<DenseLayer> layers) : layers_(std::move(layers)) {
  const int outputs = layers_.empty() ? 0 : layers_.back().outputs();
  bool fit = layers_.size() <= kMaxLayers && (outputs == 2 || outputs == 3 * kComponents);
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
  if (version() > 1) return mixture_forecast(summary, output.data());
  return {logistic(summary[kLeadInput] + output[0]), output[1] * kLaterSpreadUnit};
}

}  // namespace rackmill
