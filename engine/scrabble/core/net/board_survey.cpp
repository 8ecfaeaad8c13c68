#include "net/board_survey.h"

namespace rackmill {
namespace {

// Hashes everything that a lane's spots depend on.
Key lane_key(const Board& board, const Lane& lane, int index) {
  std::array<uint64_t, 14> words{};
  std::memcpy(&words[0], &board.line(index), sizeof(Line));
  std::memcpy(&words[2], &lane.allowed, kBoardSize * sizeof(LetterSet));
  std::memcpy(&words[10], &lane.cross_score, sizeof lane.cross_score);
  Key key = 2 * lane.crossed + board.empty();
  for (size_t at = 0; at < words.size(); at += 2) {
    const __uint128_t product =
        __uint128_t{words[at] ^ kLetterKeys[at + 1]} * (words[at + 1] ^ kLetterKeys[at + 2]);
    key += uint64_t(product) ^ uint64_t(product >> 64);
  }
  return scramble(key);
}

}  // namespace

BoardProspects BoardSurveyor::survey(const Board& board, Spots& spots) {
  BoardProspects all;
  for (int index = 0; index < kLanes; ++index) {
    const Key key = all.lane_keys[index] = lane_key(board, spots.lane(index), index);
    const LaneProspects& lane = prospects_of(board, spots, index, key);
    for (size_t at = 0; at < lane.plays.size(); ++at) {
      const float chance = lane.plays[at] / (1 + lane.plays[at]);
      all.plays[at] += lane.plays[at];
      all.lanes[at] += chance;
      all.best_lane[at] = simd::max(chance, all.best_lane[at]);
    }
    for (int bit = 0; bit < kMaxLetters; ++bit) {
      const int16_t best = all.letter_score[bit], here = lane.letter_score[bit];
      all.second_letter_score[bit] = simd::max(all.second_letter_score[bit], simd::min(best, here));
      all.letter_score[bit] = simd::max(best, here);
      all.bingo_hooks[bit] += lane.bingo_hooks[bit];
      all.eights_through[bit] += lane.eights_through[bit];
    }
    all.sevens += lane.sevens;
  }
  return all;
}

const LaneProspects& BoardSurveyor::prospects_of(const Board& board, Spots& spots, int lane,
                                                 Key key) {
  Remembered& slot = remembered_[lane * kRememberedPerLane + scale_down(key, kRememberedPerLane)];
  if (slot.key != key) slot = {lane_surveyor_.survey(board, spots.complete_lane(lane), lane), key};
  return slot.prospects;
}

}  // namespace rackmill
