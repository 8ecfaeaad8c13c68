"""A pre-norm transformer layer. Tensor names end in their axes: Batch, Head, Token, Width."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.attention_in = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def attention_bias(self, query_bhtw: Tensor, offsets_tt: Tensor) -> Tensor | None:
        """Returns a bias for the attention logits, if any. `offsets_tt` has relative positions."""
        return None

    def forward(self, tokens_btw: Tensor, offsets_tt: Tensor, outputs: int | None = None) -> Tensor:
        """Returns the first `outputs` tokens, or all of them. They attend to every token."""
        projected = self.attention_in(self.attention_norm(tokens_btw))
        query, key, value = projected.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if outputs:
            query, offsets_tt = query[:, :, :outputs], offsets_tt[:outputs]
            tokens_btw = tokens_btw[:, :outputs]
        bias = self.attention_bias(query, offsets_tt)
        attended = functional.scaled_dot_product_attention(query, key, value, attn_mask=bias)
        # The copy fixes the memory layout, which the ONNX exporter gets wrong if there is a bias.
        merged = attended.transpose(1, 2).clone(memory_format=torch.contiguous_format).flatten(2)
        tokens_btw = tokens_btw + self.attention_out(merged)
        return tokens_btw + self.feed_forward(tokens_btw)  # type: ignore[no-any-return]


def square_offsets(side: int) -> Tensor:
    """Returns the relative position index of each pair of squares, 0 to (2 x side - 1)² - 1."""
    squares, steps = torch.arange(side * side), 2 * side - 1
    places = squares // side * steps + squares % side
    return places[:, None] - places + steps**2 // 2


def matrices_of(module: nn.Module) -> list[nn.Parameter]:
    return [layer.weight for layer in module.modules() if isinstance(layer, nn.Linear)]  # type: ignore[misc]
