// The native net's inputs that describe the best next plays of the opponent and of the mover's
// leave. With few tiles unseen, a few sampled racks say more than any estimate for a random rack
// does.
#include "net/summary.h"

namespace rackmill {
namespace {

// Averages the best plays of some racks.
class PlayTally {
 public:
  explicit PlayTally(const LookupTables& tables) : tables_(tables) {}

  void add(const Rack& rack, const Move& best) {
    const Rack leave = leave_after(rack, best);
    const float score = best.score, capped = std::min(score, 60.0f);
    const float leave_value = float(tables_.leave_value(leave)) / kPoint;
    const int points_kept = tables_.tiles().score(leave);
    const std::array<float, kMeans> figures = {
        score / 20 - 1.5f,                                         // its score
        capped / 15 - 2,                                           // the same, at most 60
        leave_value / 8,                                           // the value of its leave
        float(best.count) / 2 - 2,                                 // the tiles that it places
        float(points_kept) / 5 - 1,                                // the face value that it keeps
        float(tables_.tiles().score(rack) - points_kept) / 5 - 1,  // and that it plays
        leave.empty() ? 2.0f : 0,                                  // whether it uses the whole rack
    };
    for (int at = 0; at < kMeans; ++at) sums_[at] += figures[at];
    lowest_ = std::min(lowest_, capped);
    highest_ = std::max(highest_, capped);
    ++racks_;
  }

  // The means of those figures, and then the lowest and highest score. All zero without a rack.
  std::array<float, kPlayFigures> figures() const {
    if (racks_ == 0) return {};
    std::array<float, kPlayFigures> all;
    for (int at = 0; at < kMeans; ++at) all[at] = sums_[at] / float(racks_);
    all[kMeans] = lowest_ / 15 - 1.5f;
    all[kMeans + 1] = highest_ / 15 - 2.5f;
    return all;
  }

 private:
  static constexpr int kMeans = kPlayFigures - 2;

  const LookupTables& tables_;
  std::array<float, kMeans> sums_{};
  float lowest_ = 60, highest_ = 0;
  int racks_ = 0;
};

}  // namespace

void Summarizer::put_next_plays(const Outcome& after, const BoardProspects& board) {
  PlayTally theirs(tables_), of_leave(tables_);
  if (position_.bag <= kNextPlaysBag) {
    const auto replies = next_plays_.best_replies(board.lane_keys, after.bag);
    for (int index = 0; index < NextPlayFinder::kRacks; ++index) {
      theirs.add(next_plays_.rack(index), replies[index]);
    }
    if (!after.leave.empty())
      of_leave.add(after.leave, next_plays_.best_play(after.leave, after.bag));
  }
  put(position_.bag <= kNextPlaysBag);
  for (float figure : theirs.figures()) put(figure);
  for (float figure : of_leave.figures()) put(figure);  // as if the opponent passed
}

}  // namespace rackmill
