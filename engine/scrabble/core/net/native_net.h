// The native net's forward pass. trainer/scrabble/native/network.py is the same net in torch.
#pragma once

#include "net/dense_layer.h"
#include "net/summary.h"

namespace rackmill {

// A net's outputs count the spread that is still to come in units of this many points.
inline constexpr float kLaterSpreadUnit = 50;
// A net describes that spread as a mixture of this many logistic distributions.
inline constexpr int kComponents = 4;

// A net's prediction for the player who has just moved.
struct Forecast {
  double win_chance;   // a draw counts as half a win
  float later_spread;  // in points, from after the move to the end
};

// It holds only weights, so threads may share one.
class NativeNet {
 public:
  static constexpr size_t kMaxLayers = 4;

  explicit NativeNet(std::vector<DenseLayer> layers);

  int inputs() const { return layers_.front().inputs(); }
  // Version 1 has two outputs, the log-odds of a win and the mean spread, and no mixture.
  int version() const { return layers_.back().outputs() == 2 ? 1 : 2; }

  Forecast forecast(const float* summary) const { return run(summary, &DenseLayer::apply); }
  Forecast forecast_plainly(const float* summary) const {
    return run(summary, &DenseLayer::apply_plainly);
  }

  // Evaluates a move in the position last passed to summarizer.start(), with this net's version.
  Forecast forecast(Summarizer& summarizer, const Move& move) const;

 private:
  Forecast run(const float* summary, void (DenseLayer::*apply)(const float*, float*) const) const;

  std::vector<DenseLayer> layers_;
};

}  // namespace rackmill
