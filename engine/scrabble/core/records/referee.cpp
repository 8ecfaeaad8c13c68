#include "records/referee.h"

namespace rackmill {

Referee::Referee(const Lexicon& lexicon, Leniency leniency)
    : lexicon_(&lexicon), leniency_(leniency), off_board_(position_.unseen(lexicon.tiles)) {
  position_.bag = lexicon.tiles.total() - 2 * kRackSize;
}

// Throws unless the rack could have been drawn. At that draw, the opponent still held all the tiles
// of their last move.
void Referee::check_rack(const Rack& rack, const Hand& own, const Hand& opponents) const {
  const bool is_whole = rack.size() == own.size;
  if (is_whole ? !std::ranges::includes(rack, own.kept)
               : leniency_ == Leniency::kNone || rack.size() > own.size) {
    throw RecordError(kWrongRack, "the rack does not follow from the player's last turn");
  }
  TileCounts left = off_board_;
  for (const Rack* held : {&own.thrown, &opponents.kept, &opponents.thrown, &rack}) {
    for (Tile tile : *held) {
      if (--left[tile] < 0) {
        throw RecordError(kWrongRack, "the bag had no " + lexicon_->tiles.name(tile) + " to draw");
      }
    }
  }
}

int Referee::score_of(const Move& move) const {
  if (move.kind != MoveKind::kPlace) return 0;
  return checked_score(*lexicon_, position_.board, move, leniency_ == Leniency::kAnalysis);
}

void Referee::play(const Rack& rack, const Move& move) {
  if (is_over()) throw InputError("the game was already over");
  Hand& hand = hands_[position_.mover];
  check_rack(rack, hand, hands_[1 - position_.mover]);
  const bool is_hidden = move.hides_tiles() && leniency_ != Leniency::kNone;
  const Rack leave = is_hidden ? Rack() : leave_after(rack, move);
  if (!is_hidden && leave.size() + move.count != rack.size()) {
    throw RecordError(kWrongRack, "its tiles are not on the rack");
  }
  const bool places = move.kind == MoveKind::kPlace;
  if (move.kind == MoveKind::kExchange && !position_.may_exchange()) {
    throw InputError("it exchanges with under 7 tiles in the bag");
  }
  if (const int score = score_of(move); score != move.score) {
    throw RecordError(kWrongScore,
                      "it scores " + std::to_string(score) + ", not " + std::to_string(move.score));
  }
  hand = {hand.size - move.count + position_.play_ignoring_racks(move), leave};
  for (Tile tile : move.used()) {
    if (places) --off_board_[rack_tile_of(tile)];
    if (!places && !is_hidden) hand.thrown.add(tile);
  }
}

std::optional<std::array<Rack, 2>> Referee::deduce_leftovers() const {
  std::array racks{hands_[0].kept, hands_[1].kept};
  if (went_out()) {
    Rack& stuck = racks[position_.mover] = Rack();
    for (Tile tile = 0; tile < lexicon_->tiles.kinds(); ++tile) {
      for (int copy = 0; copy < off_board_[tile]; ++copy) stuck.add(tile);
    }
  }
  if (racks[0].size() != hands_[0].size || racks[1].size() != hands_[1].size) return std::nullopt;
  return racks;
}

Position Referee::last_position(const std::array<Rack, 2>& leftovers) const {
  if (!is_over() && leniency_ == Leniency::kAnalysis) return position_;
  if (!is_over()) throw RecordError("an unfinished game", "it stops before the game is over");
  const int seat = position_.mover;
  if (leftovers[0].size() != hands_[0].size || leftovers[1].size() != hands_[1].size) {
    throw RecordError(kWrongRack, "the last racks have the wrong number of tiles");
  }
  check_rack(leftovers[seat], hands_[seat], hands_[1 - seat]);
  check_rack(leftovers[1 - seat], hands_[1 - seat], {.kept = leftovers[seat]});
  Position last = position_;
  last.racks = leftovers;
  return last;
}

}  // namespace rackmill
