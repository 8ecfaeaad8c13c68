"""Training and inference rates on one GPU, through the product's own paths."""

import statistics
import time
from pathlib import Path

import rackmill
from engine.scrabble.features import Features
from schemas.scrabble.model import TRANSFORMER
from trainer.checkpoints import load_checkpoint
from workers.nets.opening import open_model


def gpu_name() -> str | None:
    import torch

    return torch.cuda.get_device_name() if torch.cuda.is_available() else None


def training_rows(dataset: Path, run: Path, preset: str, steps: int) -> tuple[float, float]:
    """Returns rows per second and the share of time spent waiting for data, once compiled."""
    rackmill.train(
        dataset, run, preset=preset, steps=steps, gpus=1 if gpu_name() else None, local=True
    )
    points = load_checkpoint(run).history["training"][1:]
    rate, wait = (
        statistics.median(p[key] for p in points) for key in ("rows_per_second", "data_wait")
    )
    return rate, wait


def inference_rows(dataset: Path, net: Path, batches: int) -> float:
    """Returns rows per second, timed from packed rows in memory to values in memory."""
    judge = open_model(str(net), TRANSFORMER).evaluator()
    batch = next(iter(rackmill.Stream(dataset, batch_size=2048)))
    features = Features(batch.planes.numpy(), batch.scalars.numpy())
    judge(features)  # compiles
    started = time.perf_counter()
    rows = sum(len(judge(features)[0]) for _ in range(batches))
    return rows / (time.perf_counter() - started)
