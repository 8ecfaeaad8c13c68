"""Sample boards with the transformer's predictions, which a checkpoint keeps for the report."""

from typing import Any

import numpy as np
import torch

from engine.scrabble.position import SQUARES
from engine.scrabble.words.tiles import BLANK_FLAG, TileSet
from schemas.scrabble.targets import SQUARE_TARGETS
from trainer.scrabble.batch import Batch
from trainer.scrabble.network import Outputs

_BOARDS = 4


def sample_boards(tiles: TileSet, outputs: Outputs, batch: Batch) -> list[dict[str, Any]]:
    letters, boards = len(tiles.kinds) - 1, []
    shown = [name for name in SQUARE_TARGETS[:2] if name in outputs]
    if not shown:
        return []
    for row in range(min(_BOARDS, len(batch))):
        one = batch[row : row + 1]
        planes = one.board(torch.uint8)[0].reshape(-1, SQUARES).numpy()
        is_blank = planes[letters].astype(int)
        codes = np.arange(1, letters + 1) @ planes[:letters] + BLANK_FLAG * is_blank
        maps = {name: outputs[name][row].sigmoid().double().round(decimals=3) for name in shown}
        played = dict(zip(SQUARE_TARGETS, one.placements(torch.uint8)[0], strict=True))
        boards.append(
            {
                "game_id": int(one.game_id),
                "turn": int(one.turn),
                "tiles": [tiles.spell([code]).strip("[]") if code else "" for code in codes],
                "move": np.flatnonzero(planes[-2]).tolist(),
                "maps": {name: maps[name].tolist() for name in shown},
                "played": {name: played[name].tolist() for name in shown},
            }
        )
    return boards
