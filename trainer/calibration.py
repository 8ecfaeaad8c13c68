"""The calibration curve of a net's win probabilities, for the report."""

from torch import Tensor

_BINS = 10


def calibration(predicted: Tensor, actual: Tensor) -> list[dict[str, float]]:
    """Bins the rows by predicted score, and returns each bin's means. A draw scores a half."""
    bins = (predicted * _BINS).long().clamp(max=_BINS - 1)
    return [
        {
            "predicted": float(predicted[bins == number].mean()),
            "actual": float(actual[bins == number].mean()),
            "rows": int((bins == number).sum()),
        }
        for number in bins.unique()
    ]
