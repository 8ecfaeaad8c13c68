#include "movegen/plain_generator.h"

#include "rules/game.h"

namespace rackmill {
namespace {

// Finds the placements of one lane.
class LaneWalk {
 public:
  LaneWalk(const Lexicon& lexicon, const Board& board, int lane, std::vector<Move>& moves)
      : lexicon_(lexicon), graph_(lexicon.words), board_(board), lane_(lane), moves_(moves) {
    for (int square = 0; square < kBoardSize; ++square) read_cross_word(square);
  }

  void run(const Rack& rack) {
    for (uint8_t start = 0; start < kBoardSize; ++start) {
      // A word must reach a tile, a cross word or the centre before the rack runs out.
      const unsigned targets = board_.occupied(lane_) >> 1 | board_.occupied(lane_) | crossed_ |
                               (lane_ == kCentre) << kCentre;
      if (board_.run_start(lane_, start) != start) continue;
      if (std::countr_zero(targets >> start) >= rack.size()) continue;
      extend({.kind = MoveKind::kPlace, .lane = uint8_t(lane_), .start = start, .end = start}, rack,
             graph_.root());
    }
  }

 private:
  void read_cross_word(int square) {
    const int lane = crossing_lane(lane_, square), at = crossing_square(lane_);
    const int start = board_.run_start(lane, at), end = board_.run_end(lane, at + 1);
    allowed_[square] = kAnyLetter;
    if (end - start == 1 || board_.at(lane_, square)) return;
    crossed_ |= SquareSet(1 << square);
    Line letters = board_.line(lane);
    for (Tile& tile : letters) tile = letter_of(tile);
    for (Tile letter = 1; letter <= lexicon_.tiles.letters(); ++letter) {
      letters[at] = letter;
      if (!graph_.contains({&letters[start], &letters[end]}))
        allowed_[square] ^= letter_bit(letter);
    }
  }

  // Tries every way to lengthen the word by one square.
  void extend(const Move& move, const Rack& rack, uint32_t siblings) {
    if (siblings == 0 || move.end == kBoardSize) return;
    Move longer = move;
    ++longer.end;
    if (const Tile present = board_.at(lane_, move.end)) {
      if (const uint32_t node = graph_.find(siblings, letter_of(present)))
        reach(longer, rack, node);
      return;
    }
    if (rack.empty()) return;
    longer.squares |= SquareSet(1 << move.end);
    ++longer.count;
    const auto play = [&](Tile played, uint32_t node) {
      Rack rest = rack;
      rest.remove(rack_tile_of(played));
      longer.tiles[move.count] = played;
      reach(longer, rest, node);
    };
    LetterSet held = 0;
    for (Tile tile : rack) held |= tile == kBlank ? 0 : letter_bit(tile);
    const LetterSet as_tile = allowed_[move.end] & held;
    const LetterSet as_blank = *rack.begin() == kBlank ? allowed_[move.end] : 0;
    for (uint32_t node = siblings; as_tile | as_blank; ++node) {
      const Tile letter = graph_.node(node).tile();
      if (as_tile & letter_bit(letter)) play(letter, node);
      if (as_blank & letter_bit(letter)) play(letter | kBlankFlag, node);
      if (graph_.node(node).is_last()) return;
    }
  }

  void reach(Move move, const Rack& rack, uint32_t node) {
    extend(move, rack, graph_.node(node).children());
    if (!graph_.node(node).accepts() || board_.at(lane_, move.end) || !is_listed(move)) return;
    move.score = static_cast<int16_t>(checked_score(lexicon_, board_, move));
    moves_.push_back(move);
  }

  bool is_listed(const Move& move) const {
    const int length = move.end - move.start;
    if (move.count == 0 || length < 2) return false;
    if (board_.empty()) return lane_ == kCentre && move.squares >> kCentre & 1;
    const bool crosses = move.squares & crossed_;
    // One tile that makes a word both ways is listed across.
    if (move.count == 1 && crosses && is_down(lane_)) return false;
    return crosses || move.count < length;
  }

  const Lexicon& lexicon_;
  const WordGraph& graph_;
  const Board& board_;
  const int lane_;
  std::vector<Move>& moves_;
  std::array<LetterSet, kBoardSize> allowed_{};
  SquareSet crossed_ = 0;
};

void add_exchanges(const Rack& rack, std::vector<Move>& moves) {
  for (unsigned slots = 1; slots < 1u << rack.size(); ++slots) {
    Rack thrown;
    for (int slot : Bits(slots)) thrown.add(rack.tiles()[slot]);
    const Move move = Move::exchange(thrown, 0);
    if (std::ranges::find(moves, move) == moves.end()) moves.push_back(move);
  }
}

}  // namespace

std::vector<Move> plain_moves(const Lexicon& lexicon, const Position& position) {
  std::vector<Move> moves;
  if (position.may_exchange()) add_exchanges(position.rack(), moves);
  for (int lane = 0; lane < kLanes; ++lane) {
    LaneWalk(lexicon, position.board, lane, moves).run(position.rack());
  }
  for (Move& move : moves) move.equity = static_equity(lexicon, position, move);
  std::ranges::sort(moves, ranks_above);
  return moves;
}

int count_disagreements(const LookupTables& tables, int positions, uint64_t seed) {
  Generator generator(tables);
  Random random(seed);
  int differing = 0;
  while (positions > 0) {
    Game game(tables.tiles(), Random(random.next()));
    for (const Position& position = game.position(); !position.is_over() && positions-- > 0;) {
      const std::vector<Move> plain = plain_moves(tables.lexicon(), position);
      differing += std::ranges::any_of(std::array<size_t, 3>{1, 16, kAllMoves}, [&](size_t limit) {
        const std::span expected(plain.data(), std::min(limit, plain.size()));
        return !std::ranges::equal(generator.top(position, limit), expected);
      });
      game.play(plain.empty() ? Move() : plain[random.below(std::min<int>(plain.size(), 2))]);
    }
  }
  return differing;
}

}  // namespace rackmill
