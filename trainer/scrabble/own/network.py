"""Wraps a user's torch module, and checks it against the interface in `docs/research.md`."""

import copy
import hashlib
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from engine.errors import InputError
from engine.scrabble.position import SQUARES
from engine.users_code import UsersCode, described
from schemas.scrabble.targets import SQUARE_TARGETS
from trainer.objective import Net
from trainer.record import RANKING_HEAD, TEACHER_HEAD, Shape
from trainer.scrabble.batch import Batch
from trainer.scrabble.losses import BoardObjective, row_losses
from trainer.scrabble.network import Outputs
from trainer.scrabble.shapes import GRADIENT_SHARES
from trainer.seeding import seeded

_OWN_SHARE = 0.1
# Each standard head's axes, after the rows.
_AXES = (
    dict.fromkeys(GRADIENT_SHARES, ()) | {"wdl": (3,)} | dict.fromkeys(SQUARE_TARGETS, (SQUARES,))
)


class OwnNet(Net):
    def __init__(self, given: UsersCode, shape: Shape | None = None) -> None:
        """Copies the model. Without a shape it cannot be trained, only probed by `shape_of`."""
        super().__init__()
        if not isinstance(given.value, nn.Module):
            raise InputError(f"model must be a torch module, as in model={given.name}()")
        self.model, self._name = copy.deepcopy(given.value).cpu(), given.name
        if shape and shape["layout"] != _layout(self.model):
            raise InputError(
                f"this {self._name} has other parameters than the {shape['model']} that was trained"
            )
        self._shared = set(shape["shared"] if shape else ())
        if shape:
            for name in shape["unused"]:
                self.model.get_parameter(name).requires_grad_(False)  # or DDP would wait for it

    def forward(self, board: Tensor, scalars: Tensor) -> Outputs:
        outputs = self._checked("forward", self.model(board, scalars), _AXES.get, board.shape[0])
        if "wdl" not in outputs:
            raise InputError(f"{self._name}.forward must give 'wdl', of shape [rows, 3]")
        return outputs

    def own_losses(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        losses: Any = getattr(self.model, "losses", lambda *_: {})
        return self._checked("losses", losses(outputs, batch), lambda _: (), len(batch))

    def for_users(self) -> nn.Module:
        return self.model

    def shared_parameters(self) -> list[nn.Parameter]:
        return [each for name, each in self.model.named_parameters() if name in self._shared]

    def block_matrices(self) -> list[nn.Parameter]:
        shared = set(self.shared_parameters())
        return [matrix for matrix in self._matrices() if matrix in shared]

    def head_matrices(self) -> list[nn.Parameter]:
        shared = set(self.shared_parameters())
        return [matrix for matrix in self._matrices() if matrix not in shared]

    def _matrices(self) -> list[Any]:
        layers = (each for each in self.modules() if isinstance(each, nn.Linear | nn.Conv2d))
        weights = {layer.weight for layer in layers}
        return [each for each in self.parameters() if each in weights and each.requires_grad]

    def _checked(
        self, method: str, found: Any, axes_of: Callable[[str], tuple[int, ...] | None], rows: int
    ) -> Outputs:
        where = f"{self._name}.{method}"
        if not isinstance(found, Mapping) or not all(isinstance(x, Tensor) for x in found.values()):
            raise InputError(f"{where} must return a dict of tensors, by head")
        for head, tensor in found.items():
            axes = axes_of(head)
            wanted = (rows, *(tensor.shape[1:] if axes is None else axes))
            if tensor.shape != wanted:
                raise InputError(
                    f"{where} gave '{head}' the shape {list(tensor.shape)}, not {list(wanted)}"
                )
        return {head: x.float() if x.is_floating_point() else x for head, x in found.items()}


class OwnObjective(BoardObjective):
    net: OwnNet

    def row_losses(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        return row_losses(outputs, batch) | self.net.own_losses(outputs, batch)


@seeded(0)
def shape_of(given: UsersCode, batch: Batch) -> Shape:
    """Tries the model on a batch, to find its heads and the parameters that they all share."""
    net = OwnNet(given)
    try:
        net.train()(batch.board(), batch.scalars)
        outputs = net.eval()(batch.board(), batch.scalars)
        own = net.own_losses(outputs, batch)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the model {given.name} raised {described(error)}") from error
    if taken := own.keys() & {TEACHER_HEAD, RANKING_HEAD}:
        raise InputError(f"the head '{min(taken)}' is Rackmill's; rename it in {given.name}.losses")
    if not own and (unknown := outputs.keys() - _AXES.keys()):
        raise InputError(
            f"{given.name} has no loss for '{min(unknown)}'; give it one in a method losses, "
            f"or name it one of {', '.join(_AXES)}"
        )
    losses = row_losses(outputs, batch) | own
    trained = {name: each for name, each in net.model.named_parameters() if each.requires_grad}
    reached = []
    for head, loss in losses.items():
        if not loss.isfinite().all():
            raise InputError(f"{given.name}'s '{head}' is not finite, before any training")
        if not loss.requires_grad:
            raise InputError(f"{given.name}'s '{head}' does not depend on any parameter")
        found = torch.autograd.grad(loss.sum(), [*trained.values()], None, True, allow_unused=True)
        reached.append(
            {name for name, each in zip(trained, found, strict=True) if each is not None}
        )
    used = set.union(*reached)
    return {
        "model": given.name,
        "parameters": sum(each.numel() for each in net.parameters()),
        "layout": _layout(net.model),
        "heads": {head: GRADIENT_SHARES.get(head, _OWN_SHARE) for head in losses},
        "shared": sorted(set.intersection(*reached) or used),
        "unused": sorted(trained.keys() - used),
    }


def _layout(model: nn.Module) -> str:
    shapes = sorted((name, list(each.shape)) for name, each in model.state_dict().items())
    return hashlib.sha256(str(shapes).encode()).hexdigest()[:16]
