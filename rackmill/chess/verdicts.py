"""Says how good a move is, from the engine's judgements of the positions before and after it."""

from engine.chess.board import Board
from rackmill.chess.judgements import LOST_CENTIPAWNS, LOST_PAWNS, Analyst, Judgement
from rackmill.chess.material import PAWNS, Pieces, lead, pieces_on, surplus

MISTAKE, BLUNDER = 0.08, 0.16  # the loss in expected score that earns each label
_SHORT_MATE = 3  # moves
_NAMES = {"q": "the queen", "r": "a rook", "b": "a bishop", "n": "a knight", "p": "pawns"}


def label_and_fault(
    analyst: Analyst, earlier: Board, move: str, before: Judgement, after: Judgement
) -> tuple[str, str | None]:
    """Returns the move's label, and any mate or material that it gives up, as "loses a rook".

    Such a move is at least a mistake, even if the game is so lopsided that the chances stay put.
    """
    if move == before.best or after.chance == 0:
        return "best", None
    fault = _mate_fault(before, after) or _material_fault(analyst, earlier, move, before, after)
    loss = before.chance - (1 - after.chance)
    if loss >= BLUNDER:
        return "blunder", fault
    return "mistake" if loss >= MISTAKE or fault else "good", fault


def _mate_fault(before: Judgement, after: Judgement) -> str | None:
    could_mate, could_be_mated = _mate_in(before.mate, 1), _mate_in(before.mate, -1)
    will_mate, will_be_mated = _mate_in(after.mate, -1), _mate_in(after.mate, 1)
    if will_be_mated and (not could_be_mated or will_be_mated <= _SHORT_MATE < could_be_mated):
        return f"allows mate in {will_be_mated}"
    if could_mate and could_mate <= _SHORT_MATE and (not will_mate or will_mate >= could_mate):
        return f"misses mate in {could_mate}"
    return None


def _mate_in(mate: int | None, sign: int) -> int | None:
    """Returns the moves to a mate by the side to move (`sign` 1) or of that side (-1), if any."""
    return sign * mate if mate and sign * mate > 0 else None


def _material_fault(
    analyst: Analyst, earlier: Board, move: str, before: Judgement, after: Judgement
) -> str | None:
    """Goes by the engine's lines if its score agrees, so that a sound sacrifice is no fault."""
    assert before.best is not None
    is_white, now = earlier.white_to_move, pieces_on(earlier)

    def loses(left: Pieces) -> str:
        had, has = surplus(now, is_white), surplus(left, is_white)
        kind = next(kind for kind in PAWNS if has[kind] < had[kind])
        own = kind.upper() if is_white else kind
        return f"loses {_NAMES[kind]}" if left[own] < now[own] else "lets a pawn promote"

    if _mate_in(after.mate, -1):
        return None
    could_keep_all = before.is_lopsided and not analyst.hangs(earlier, before.best)
    if could_keep_all and (left := analyst.hangs(earlier, move)):
        return loses(left)
    was, at_best, played = (lead(each, is_white) for each in (now, before.pieces, after.pieces))
    fall = before.centipawns + after.centipawns
    best_keeps_more = fall >= LOST_CENTIPAWNS and at_best - played >= LOST_PAWNS
    # In a lost game the best line may give up material too, so a large fall is evidence enough.
    if was - played >= LOST_PAWNS and (best_keeps_more or fall >= 100 * LOST_PAWNS):
        return loses(after.pieces)
    if not best_keeps_more:
        return None
    return "misses a win of material" if at_best > was else "costs material"
