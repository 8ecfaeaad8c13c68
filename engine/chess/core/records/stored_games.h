// A view of a shard's games, in Arrow's column layout.
#pragma once

#include <span>

#include "records/fen.h"
#include "records/notation.h"
#include "rules/game.h"

namespace rackmill::chess {

// A column of strings. Damaged offsets throw InputError, and are never followed out of bounds.
struct StoredStrings {
  std::span<const int32_t> offsets;
  std::span<const uint8_t> bytes;

  std::string_view at(size_t index) const {
    const auto [start, end] = span_at(offsets, index, bytes.size());
    return {reinterpret_cast<const char*>(bytes.data()) + start, end - start};
  }

  static std::pair<size_t, size_t> span_at(std::span<const int32_t> ends, size_t index,
                                           size_t most) {
    if (ends.empty() || index >= ends.size() - 1 || size_t(ends[index]) > size_t(ends[index + 1]) ||
        size_t(ends[index + 1]) > most) {
      throw InputError("its columns do not fit each other");
    }
    return {ends[index], ends[index + 1]};
  }
};

struct StoredGames {
  StoredStrings fens, moves;
  std::span<const int32_t> move_offsets;

  size_t plies(size_t game) const {
    const auto [start, end] = StoredStrings::span_at(move_offsets, game, moves.offsets.size());
    return end - start;
  }

  Position start(size_t game) const {
    return fens.at(game).empty() ? start_position() : read_fen(fens.at(game));
  }

  // Returns the move at `ply`, given the position before it. Throws InputError if it is illegal.
  Move move(size_t game, size_t ply, const Position& position) const {
    if (ply >= plies(game)) throw InputError("there is no such move");
    const std::optional<Move> found = read_uci(position, moves.at(move_offsets[game] + ply));
    if (!found) throw InputError("ply " + std::to_string(ply) + " is not legal");
    return *found;
  }

  [[gnu::flatten]] void replay(size_t game, size_t plies, Game& into) const {
    into.restart(start(game));
    for (size_t ply = 0; ply < plies; ++ply) into.play(move(game, ply, into.position()));
  }
};

}  // namespace rackmill::chess
