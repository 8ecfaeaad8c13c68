"""Stands in for a GPU with torch's `meta` device, which has shapes and no numbers."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
_MAY_MIX = {aten.copy_.default, aten.index.Tensor}


class LikeAGpu(TorchDispatchMode):
    """Refuses to mix devices as CUDA does, and counts what is read back, which it makes up."""

    def __init__(self):
        super().__init__()
        self.operations, self.reads = 0, 0

    def __torch_dispatch__(self, operation, _, arguments=(), options=None):
        options = options or {}
        tensors = [x for x in tree_leaves((arguments, options)) if isinstance(x, torch.Tensor)]
        if any(tensor.is_meta for tensor in tensors):
            self.operations += not operation.is_view
            if operation not in _MAY_MIX and any(x.is_cpu and x.ndim for x in tensors):
                raise RuntimeError(f"{operation} has tensors on two devices")
            if operation is aten._local_scalar_dense.default:
                self.reads += 1
                return 0.5
            if operation is aten._to_copy.default and options.get("device") == torch.device("cpu"):
                self.reads += 1
                return torch.full(tensors[0].shape, 0.5).to(
                    options.get("dtype") or tensors[0].dtype
                )
        return operation(*arguments, **options)
