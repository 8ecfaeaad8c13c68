"""The samples of the transformer's answers that a checkpoint keeps for the report."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from engine.scrabble.position import SQUARES
from engine.scrabble.words.tiles import BLANK_FLAG, TileSet
from schemas.scrabble.targets import SQUARE_TARGETS
from trainer.scrabble.batch import Batch
from trainer.scrabble.network import Outputs

_BOARDS = 4


def sample_boards(tiles: TileSet, outputs: Outputs, batch: Batch) -> list[dict[str, Any]]:
    letters, boards = len(tiles.kinds) - 1, []
    for row in range(min(_BOARDS, len(batch))):
        one = batch[row : row + 1]
        planes = one.board(torch.uint8)[0].reshape(-1, SQUARES).numpy()
        codes = np.arange(1, letters + 1) @ planes[:letters] + BLANK_FLAG * planes[letters].astype(
            int
        )
        boards.append(
            {
                "game_id": int(one.game_id),
                "turn": int(one.turn),
                "tiles": [tiles.spell([code]).strip("[]") if code else "" for code in codes],
                "move": np.flatnonzero(planes[-2]).tolist(),
                "maps": _by_target(outputs.placements[row].sigmoid().double().round(decimals=3)),
                "played": _by_target(one.placements(torch.uint8)[0]),
            }
        )
    return boards


def _by_target(maps: Tensor) -> dict[str, list[float]]:
    return dict(zip(SQUARE_TARGETS[:2], maps.tolist(), strict=False))
