"""The chess net for CPUs. It encodes the board once, then scores each move from its features."""

import torch
from torch import Tensor, nn

from engine.chess.features import MOVE_FEATURES, SQUARE_FEATURES, SQUARES
from engine.chess.native import core
from trainer.blocks import matrices_of
from trainer.chess.inputs import MoveNames, context_layer, outputs_of, summary_heads
from trainer.objective import Net

_KINDS, _PROMOTIONS = 6, 5
_SEEN_AT_A_GLANCE = SQUARE_FEATURES.index("left") + 1  # pieces, control, threats and recency
_FACTS = len(MOVE_FEATURES) - core.MOVE_NAME_BYTES
_USUAL_MOVES = 16
# A list's length is a multiple of this, since torch builds new kernels for each new shape.
_LIST_STEP = 512


class _MoveList:
    """The batch's moves as one flat list. It leaves out most of the padding, to save time.

    An exported or compiled net keeps the padding, since its shapes must not depend on the data.
    """

    def __init__(self, legal: Tensor) -> None:
        self._shape, self._legal = legal.shape, legal
        self._keeps_padding = torch.compiler.is_compiling() or legal.is_meta
        places = torch.arange(legal.numel(), device=legal.device)
        if not self._keeps_padding:
            is_legal = legal.flatten()
            padding = -int(is_legal.sum()) % _LIST_STEP
            places = torch.cat([places[is_legal], places[~is_legal][:padding]])
        self._places, self.rows = places, places // legal.shape[1]

    def pick(self, by_place: Tensor) -> Tensor:
        return by_place.flatten(0, 1).index_select(0, self._places)

    def total(self, by_move: Tensor) -> Tensor:
        """Sums each row's moves."""
        if self._keeps_padding:
            return (torch.unflatten(by_move, 0, self._shape) * self._legal.unsqueeze(2)).sum(dim=1)
        spare_row = self._shape[0]  # takes the padding
        rows = torch.where(self.pick(self._legal), self.rows, spare_row)
        return by_move.new_zeros(spare_row + 1, by_move.shape[1]).index_add(0, rows, by_move)[:-1]

    def padded(self, by_move: Tensor) -> Tensor:
        if not self._keeps_padding:
            by_move = by_move.new_zeros(self._legal.numel()).index_copy(0, self._places, by_move)
        return by_move.view(self._shape)


class BoardReader(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.board = nn.Linear(SQUARES * _SEEN_AT_A_GLANCE, width)
        self.context = context_layer(width)
        self.mixing = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, squares: Tensor, context: Tensor) -> Tensor:
        glance = squares[..., :_SEEN_AT_A_GLANCE].flatten(1).to(context.dtype) / core.ONE
        board = (self.board(glance) + self.context(context)).relu()
        return (board + self.mixing(board)).relu()  # type: ignore[no-any-return]


class Comparison(nn.Module):
    """A layer that combines each move with the board and with the sum over all the moves."""

    def __init__(self, width: int, board_width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width, bias=False)
        self.shared = nn.Linear(width + board_width, width)

    def forward(self, moves: Tensor, board: Tensor, listed: _MoveList) -> Tensor:
        shared = self.shared(torch.cat([listed.total(moves) / _USUAL_MOVES, board], dim=1))
        return torch.addmm(shared.index_select(0, listed.rows), moves, self.own.weight.T).relu_()


class MoveNet(Net):
    trunk: BoardReader
    trains_in_bfloat16 = False
    has_ragged_batches = True

    def __init__(self, layers: int, width: int) -> None:
        super().__init__()
        board_width = 2 * width
        self.trunk = BoardReader(board_width)
        self.facts = nn.Linear(2 * len(SQUARE_FEATURES) + _FACTS, width, bias=False)
        self.setting = nn.Linear(board_width, width)
        self.embed_context = context_layer(width)
        # Embeddings of (piece kind, origin), (piece kind, target) and the promotion.
        self.embed_squares = nn.Embedding(2 * _KINDS * SQUARES + _PROMOTIONS, width)
        nn.init.normal_(self.embed_squares.weight, std=0.05)
        self.comparisons = nn.ModuleList(Comparison(width, board_width) for _ in range(layers))
        self.score = nn.Linear(width, 1)
        self.habits = nn.Linear(board_width, self.embed_squares.num_embeddings)
        self.summary = summary_heads(board_width + width)

    def forward(self, squares: Tensor, context: Tensor, moves: Tensor) -> dict[str, Tensor]:
        board, legal = self.trunk(squares, context), moves[..., 0] > 0
        listed = _MoveList(legal)
        picked = listed.pick(moves)
        _, origin, target, promotion = MoveNames.of(picked)
        left, reached = (
            squares.flatten(0, 1).index_select(0, SQUARES * listed.rows + square)
            for square in (origin, target)
        )
        facts = torch.cat([left, reached, picked[:, core.MOVE_NAME_BYTES :]], 1).to(context.dtype)
        kind = SQUARES * facts[:, :_KINDS].argmax(dim=1)
        kinds = _KINDS * SQUARES
        names = torch.stack([kind + origin, kinds + kind + target, 2 * kinds + promotion], dim=1)

        setting = self.setting(board) + self.embed_context(context)
        embeddings = self.embed_squares.weight.to(setting.dtype)
        start = setting.index_select(0, listed.rows)
        for name in names.unbind(dim=1):
            start += embeddings.index_select(0, name)
        hidden = torch.addmm(start, facts, self.facts.weight.T / core.ONE).relu_()
        for comparison in self.comparisons:
            hidden = comparison(hidden, board, listed)
        # Logits straight from the board let it memorize openings, which move features cannot.
        habits = self.habits(board).float()
        recalled = habits.flatten()[habits.shape[1] * listed.rows.unsqueeze(1) + names].sum(dim=1)
        logits = listed.padded(self.score(hidden)[:, 0] + recalled)
        summary = torch.cat([board, listed.total(hidden.detach()) / _USUAL_MOVES], dim=1)
        return outputs_of(logits, legal, self.summary(summary))

    def block_matrices(self) -> list[nn.Parameter]:
        parts = self.trunk.board, self.trunk.mixing, self.facts, self.setting, self.comparisons
        return [matrix for part in parts for matrix in matrices_of(part)]

    def head_matrices(self) -> list[nn.Parameter]:
        return [
            matrix
            for head in (self.score, self.habits, self.summary)
            for matrix in matrices_of(head)
        ]
