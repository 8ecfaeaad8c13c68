"""Macondo's transformer value net. Tensor names end in their axes: Batch, Token, Width, Square."""

import math
from typing import TypeAlias

import torch
from torch import Tensor, nn

from engine.scrabble.features import InputShape
from engine.scrabble.position import BOARD_SIZE, SQUARES
from schemas.scrabble.targets import SQUARE_TARGETS
from trainer.blocks import Block, matrices_of, square_offsets
from trainer.objective import Net
from trainer.scrabble.shapes import NetShape

_HEAD_WIDTH = 128
_OFFSETS = 2 * BOARD_SIZE - 1
_TYPICAL_PLACEMENT_RATE = 0.015

# Each head's raw outputs, before any softmax, sigmoid or tanh.
Outputs: TypeAlias = dict[str, Tensor]


class BiasedBlock(Block):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        # Each head has a bias per offset between two squares, and one for all other token pairs.
        self.offset_bias = nn.Parameter(torch.zeros(heads, _OFFSETS**2 + 1))

    def attention_bias(self, query_bhtw: Tensor, offsets_tt: Tensor) -> Tensor:
        return self.offset_bias[:, offsets_tt].unsqueeze(0).to(query_bhtw.dtype)


class Trunk(nn.Module):
    """The layers that all heads share. Tokens: a summary, 225 squares, tile kinds, the game."""

    offsets: Tensor

    def __init__(self, shape: NetShape) -> None:
        super().__init__()
        inputs, self.kinds = InputShape(shape.letters), shape.letters + 1
        tokens = 1 + SQUARES + self.kinds + 1
        self.embed_square = nn.Linear(inputs.planes, shape.width)
        self.embed_tile = nn.Linear(2, shape.width)
        self.embed_game = nn.Linear(inputs.scalars, shape.width)
        # A learned embedding for each token says which square or kind of tile it is.
        self.identities = nn.Parameter(0.02 * torch.randn(tokens, shape.width))
        kind = BiasedBlock if shape.relative_bias else Block
        self.blocks = nn.ModuleList(kind(shape.width, shape.heads) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(shape.width)
        self.register_buffer("offsets", _offset_table(tokens), persistent=False)

    def forward(self, board: Tensor, scalars: Tensor, outputs: int | None = None) -> Tensor:
        """Returns the first `outputs` tokens, or all of them."""
        squares_btw = self.embed_square(board.flatten(2).transpose(1, 2))
        kept_and_unseen = scalars[:, : 2 * self.kinds].unflatten(1, (2, self.kinds)).transpose(1, 2)
        game_btw = self.embed_game(scalars).unsqueeze(1)
        parts = [
            torch.zeros_like(game_btw),
            squares_btw,
            self.embed_tile(kept_and_unseen),
            game_btw,
        ]
        tokens_btw = torch.cat(parts, dim=1) + self.identities
        *earlier, last = self.blocks
        for block in earlier:
            tokens_btw = block(tokens_btw, self.offsets)
        return self.norm(last(tokens_btw, self.offsets, outputs))  # type: ignore[no-any-return]


class ValueNet(Net):
    trunk: Trunk

    def __init__(self, shape: NetShape) -> None:
        super().__init__()
        self.trunk = Trunk(shape)
        self.scalar_heads = nn.Sequential(
            nn.Linear(shape.width, _HEAD_WIDTH), nn.ReLU(), nn.Linear(_HEAD_WIDTH, 6)
        )
        self.placement_heads = nn.Linear(shape.width, len(SQUARE_TARGETS))
        # With this bias, the first steps need not learn that nearly every square stays empty.
        nn.init.constant_(self.placement_heads.bias, math.log(_TYPICAL_PLACEMENT_RATE))

    def forward(self, board: Tensor, scalars: Tensor) -> Outputs:
        tokens_btw = self.trunk(board, scalars)
        placements = self.placement_heads(tokens_btw[:, 1 : 1 + SQUARES]).float().transpose(1, 2)
        maps = {name: placements[:, index] for index, name in enumerate(SQUARE_TARGETS)}
        return self._from_summary(tokens_btw) | maps

    def at_play(self, *inputs: Tensor) -> Outputs:
        """Leaves out the maps of squares, which saves most of the last layer."""
        return self._from_summary(self.trunk(*inputs, outputs=1))

    def _from_summary(self, tokens_btw: Tensor) -> Outputs:
        heads = self.scalar_heads(tokens_btw[:, 0]).float()
        return {
            "wdl": heads[:, :3],
            "spread": heads[:, 3],
            "opp_bingo": heads[:, 4],
            "opp_score": heads[:, 5],
        }

    def block_matrices(self) -> list[nn.Parameter]:
        return matrices_of(self.trunk.blocks)

    def head_matrices(self) -> list[nn.Parameter]:
        heads = [*self.scalar_heads.parameters(), *self.placement_heads.parameters()]
        return [parameter for parameter in heads if parameter.ndim == 2]


def _offset_table(tokens: int) -> Tensor:
    table = torch.full((tokens, tokens), _OFFSETS**2)
    table[1 : 1 + SQUARES, 1 : 1 + SQUARES] = square_offsets(BOARD_SIZE)
    return table
