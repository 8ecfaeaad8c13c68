// The native net's forward pass. trainer/scrabble/native/network.py is the same net in torch.
#pragma once

#include "net/dense_layer.h"
#include "net/summary.h"

namespace rackmill {

// The net gives the spread that is still to come in units of this many points.
inline constexpr float kLaterSpreadUnit = 50;

// A net's prediction for the player who has just moved.
struct Forecast {
  float win_logit;
  float later_spread;  // in points, from after the move to the end

  // A draw counts as half a win.
  double win_chance() const {
    const double odds = exp_of_minus(win_logit < 0 ? -win_logit : win_logit);
    return (win_logit < 0 ? odds : 1) / (1 + odds);
  }
};

// It holds only weights, so threads may share one.
class NativeNet {
 public:
  static constexpr size_t kMaxLayers = 4;

  explicit NativeNet(std::vector<DenseLayer> layers);

  int inputs() const { return layers_.front().inputs(); }

  Forecast forecast(const float* summary) const { return run(summary, &DenseLayer::apply); }
  Forecast forecast_plainly(const float* summary) const {
    return run(summary, &DenseLayer::apply_plainly);
  }

  // Evaluates a move in the position last passed to summarizer.start().
  Forecast forecast(Summarizer& summarizer, const Move& move) const;

 private:
  Forecast run(const float* summary, void (DenseLayer::*apply)(const float*, float*) const) const;

  std::vector<DenseLayer> layers_;
};

}  // namespace rackmill
