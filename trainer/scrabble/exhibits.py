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

_CALIBRATION_BINS = 10
_BOARDS = 4


def calibration(outputs: Outputs, batch: Batch) -> list[dict[str, float]]:
    """Bins rows by predicted result and compares it with the actual one. A draw counts 0.5."""
    chances = outputs.wdl.softmax(dim=1)
    predicted, actual = chances[:, 2] + chances[:, 1] / 2, batch.wdl / 2
    bins = (predicted * _CALIBRATION_BINS).long().clamp(max=_CALIBRATION_BINS - 1)
    return [
        {
            "predicted": float(predicted[bins == number].mean()),
            "actual": float(actual[bins == number].mean()),
            "rows": int((bins == number).sum()),
        }
        for number in bins.unique()
    ]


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
