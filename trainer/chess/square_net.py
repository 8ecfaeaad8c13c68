"""A transformer over the 64 squares. Tensor names end in their axes: Batch, Head, Token, Width."""

import torch
from torch import Tensor, nn

from engine.chess.features import SQUARE_FEATURES
from engine.chess.native import core
from trainer.blocks import Block, matrices_of, square_offsets
from trainer.chess.inputs import PIECES, MoveNames, context_layer, outputs_of, summary_heads
from trainer.objective import Net

_SIDE, _PROMOTIONS = 8, 5


class ShawBlock(Block):
    """A block with Shaw's relative position attention: a learned key for each square offset."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        self.offset_keys = nn.Parameter(0.02 * torch.randn((2 * _SIDE - 1) ** 2, width // heads))

    def attention_bias(self, query_bhtw: Tensor, offsets_tt: Tensor) -> Tensor:
        keys = self.offset_keys[offsets_tt].to(query_bhtw.dtype) / query_bhtw.shape[-1] ** 0.5
        return torch.einsum("bhiw,ijw->bhij", query_bhtw, keys).contiguous()


class Trunk(nn.Module):
    offsets: Tensor

    def __init__(self, layers: int, width: int, heads: int, is_plain: bool) -> None:
        super().__init__()
        # With its bias, the plain net's embedding tells 13 values apart: 12 pieces, or none.
        self.embed_square = nn.Linear(PIECES if is_plain else len(SQUARE_FEATURES), width)
        self.embed_context = None if is_plain else context_layer(width)
        shapes = [(_SIDE, 1), (1, _SIDE)] if is_plain else [(_SIDE, _SIDE)]  # by rank and by file
        self.places = nn.ParameterList(0.2 * torch.randn(*shape, width) for shape in shapes)
        kind = Block if is_plain else ShawBlock
        self.blocks = nn.ModuleList(kind(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.register_buffer("offsets", square_offsets(_SIDE), persistent=False)

    def forward(self, squares: Tensor, context: Tensor) -> Tensor:
        features = squares[..., : self.embed_square.in_features].to(context.dtype) / core.ONE
        tokens_btw = self.embed_square(features)
        for places in self.places:
            tokens_btw = tokens_btw + places.expand(_SIDE, _SIDE, -1).flatten(0, 1)
        if self.embed_context is not None:
            tokens_btw = tokens_btw + self.embed_context(context).unsqueeze(1)
        for block in self.blocks:
            tokens_btw = block(tokens_btw, self.offsets)
        return self.norm(tokens_btw)  # type: ignore[no-any-return]


class SquareNet(Net):
    trunk: Trunk

    def __init__(self, layers: int, width: int, heads: int, is_plain: bool) -> None:
        super().__init__()
        self.trains_in_bfloat16 = not is_plain
        self.trunk = Trunk(layers, width, heads, is_plain)
        self.origins, self.targets = nn.Linear(width, width), nn.Linear(width, width)
        self.promotions = nn.Linear(width, _PROMOTIONS)
        self.summary = summary_heads(width)

    def forward(self, squares: Tensor, context: Tensor, moves: Tensor) -> dict[str, Tensor]:
        tokens_btw, names = self.trunk(squares, context), MoveNames.of(moves)
        pairs_btt = (
            self.origins(tokens_btw) @ self.targets(tokens_btw).mT / tokens_btw.shape[-1] ** 0.5
        )
        logits = pairs_btt.flatten(1).gather(1, _SIDE**2 * names.origin + names.target)
        by_promotion = self.promotions(tokens_btw).flatten(1)
        logits = logits + by_promotion.gather(1, _PROMOTIONS * names.target + names.promotion)
        return outputs_of(logits, names.legal, self.summary(tokens_btw.mean(dim=1)))

    def block_matrices(self) -> list[nn.Parameter]:
        return matrices_of(self.trunk.blocks)

    def head_matrices(self) -> list[nn.Parameter]:
        heads = self.origins, self.targets, self.promotions, self.summary
        return [matrix for head in heads for matrix in matrices_of(head)]
