"""How well a net's chances of winning match what happened, as a report shows it."""

from torch import Tensor

_BINS = 10


def calibration(predicted: Tensor, actual: Tensor) -> list[dict[str, float]]:
    """Groups the rows by their predicted score, where a draw is worth a half."""
    bins = (predicted * _BINS).long().clamp(max=_BINS - 1)
    return [
        {
            "predicted": float(predicted[bins == number].mean()),
            "actual": float(actual[bins == number].mean()),
            "rows": int((bins == number).sum()),
        }
        for number in bins.unique()
    ]
