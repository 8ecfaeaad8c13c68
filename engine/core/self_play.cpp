#include "self_play.h"

#include "game.h"

namespace rackmill {
namespace {

constexpr Softmax kOpeningPlayer{.temperature = 3, .top = 50, .bag = 0};
constexpr int kMaxOpeningPlies = 100;
// Beyond this spread an endgame search almost never changes who wins.
constexpr int kCloseEndgame = 60;

class Chooser {
 public:
  Chooser(const Tables& tables, int endgame_plies)
      : generator_(tables), endgame_(tables.tiles(), generator_), endgame_plies_(endgame_plies) {}

  Move choose(const Position& position, const Softmax& player, Random& random) {
    if (player.temperature > 0 && position.bag > player.bag)
      return sample(position, player, random);
    if (position.bag == 0 && endgame_plies_ > 0 && std::abs(position.spread()) <= kCloseEndgame) {
      // A real game goes on after two passes, so only the sixth may be counted on to end it.
      const bool pass_ends_game = position.scoreless == kScorelessLimit - 1;
      return endgame_.search(position, pass_ends_game, EndgameLimits::quick(endgame_plies_)).move;
    }
    return generator_.best(position);
  }

 private:
  Move sample(const Position& position, const Softmax& player, Random& random) {
    const std::span<const Move> moves = generator_.top(position, player.top);
    if (moves.empty()) return {};
    cumulative_.clear();
    double total = 0;
    for (const Move& move : moves) {
      total += exp_of_minus((moves[0].equity - move.equity) / (kPoint * player.temperature));
      cumulative_.push_back(total);
    }
    const double drawn = random.fraction() * total;
    return moves[std::ranges::lower_bound(cumulative_, drawn) - cumulative_.begin()];
  }

  Generator generator_;
  Endgame endgame_;
  const int endgame_plies_;
  std::vector<double> cumulative_;
};

}  // namespace

GameColumns<Owned> play_games(const Tables& tables, const PlaySettings& settings, uint64_t first,
                              int count) {
  Chooser chooser(tables, settings.endgame_plies);
  Recorder recorder(tables.tiles());
  for (uint64_t number = first; number < first + count; ++number) {
    // The bag has a stream of its own, so that the deal is the same whoever plays.
    const Random streams = Random(settings.seed).fork(number);
    Game game(tables.tiles(), streams.fork(0));
    Random choices = streams.fork(1);
    const int opening = choices.rounded_exponential(settings.opening_plies, kMaxOpeningPlies);
    const Position& position = game.position();
    for (int ply = 0; !position.is_over(); ++ply) {
      const Softmax& player = ply < opening ? kOpeningPlayer : settings.players[(number + ply) % 2];
      const Move move = chooser.choose(position, player, choices);
      recorder.add_turn(position.rack(), move);
      game.play(move);
    }
    recorder.end_game(position, opening);
  }
  return recorder.finish();
}

}  // namespace rackmill
