"""The training stream, for a training loop of one's own."""

import math
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from engine.errors import RackmillError, check_range
from engine.extras import require_extra
from engine.files import FilePath
from engine.options import MAX_SEED, check_positive
from labelers.holdout import Holdout
from rackmill.options import Sources
from rackmill.signatures import checks_types
from rackmill.sources import split_sources
from schemas.scrabble.games import GAMES, open_games
from schemas.scrabble.sims import SimFolder
from schemas.stores.locations import open_store
from trainer.options import MAX_BATCH_SIZE
from trainer.planning import check_has_rows, labelled_positions
from trainer.problem import RowExtras
from trainer.scrabble.native.problem import NativeProblem
from trainer.scrabble.transformer import TransformerProblem
from trainer.stream.mix import DatasetUse, Mix, check_compatible, check_same_assets
from trainer.stream.passes import was_begun_by_id

try:
    from torch import distributed
    from torch.utils.data import IterableDataset, get_worker_info

    from trainer.scrabble.batch import Batch
    from trainer.scrabble.groups import group_stream
    from trainer.scrabble.ranking import Candidates
    from trainer.stream.loader import Loader, rank_rows
    from trainer.stream.rows import RowBuilder
except ModuleNotFoundError:
    require_extra("train", "torch")
    raise

__all__ = ["Batch", "Candidates", "Stream"]


class Stream(IterableDataset[Any]):
    """Batches of one freshly drawn turn from each training game, pass after pass.

    `batch_size` counts the rows of all ranks together, and each rank gets its share. Step n's batch
    depends only on the seed, the batch size and the shards of each pass, so `first_step` resumes
    exactly. Iterating again repeats the same batches.

    - `seed` decides the order, the turns and the transpositions.
    - `end_step` is the first step that is not yielded. By default the stream is endless.
    - `rank` and `ranks` default to those of torch.distributed.
    - `log` is a folder, shared by the ranks, that records each pass's shards. Without it, they are
      the shards that exist when the stream is made.
    - `follow` makes each pass take in new shards. It needs `log`.
    - `threads` is how many threads build batches. A `DataLoader` with `batch_size=None` works too,
      but each of its workers reads every shard.
    - `sims` names sim labels. Each step is then a pair of a `Batch` and `Candidates`, which has 16
      moves of one position for every 64 rows.
    - `native` makes each row a whole game, with a native net's inputs for its turns.

    `docs/python.md` lists the public fields of a batch.
    """

    @checks_types
    def __init__(
        self,
        datasets: Sources,
        *,
        batch_size: int,
        seed: int = 0,
        first_step: int = 0,
        end_step: int | None = None,
        rank: int | None = None,
        ranks: int | None = None,
        follow: bool = False,
        log: FilePath | None = None,
        threads: int = 2,
        sims: FilePath | None = None,
        native: bool = False,
    ) -> None:
        joined = distributed.is_available() and distributed.is_initialized()
        if ranks is None:
            ranks = distributed.get_world_size() if joined else 1
        if rank is None:
            rank = distributed.get_rank() if joined and ranks > 1 else 0
        check_positive(batch_size=batch_size, end_step=end_step, threads=threads)
        check_range("batch_size", batch_size, 1, MAX_BATCH_SIZE)
        check_range("threads", threads, 1, 1000)
        check_range("seed", seed, 0, MAX_SEED)
        if not (0 <= rank < ranks <= batch_size and first_step >= 0):
            raise RackmillError("expected 0 <= rank < ranks <= batch_size, and first_step >= 0")
        if follow and log is None:
            raise RackmillError(
                "follow needs a log folder, where ranks agree on each pass's shards"
            )
        if native and sims is not None:
            raise RackmillError("a native stream has no sim labels; leave out sims")
        self._problem = NativeProblem() if native else TransformerProblem()
        paths, weights = split_sources(datasets)
        opened = [open_games(path) for path in paths]
        check_compatible(opened, TransformerProblem.asset_roles)
        self._sims = None
        if sims is not None:
            labels = SimFolder.named(sims)
            check_same_assets(opened[0], labels, TransformerProblem.asset_roles)
            self._sims = labels.location, labelled_positions(labels)
        store = None if log is None else open_store(log)
        self._by_id = [d.manifest.identity for d in opened if store and was_begun_by_id(store, d)]
        holdout = Holdout(GAMES, self._by_id)
        if rank == 0:  # the check reads a shard, so one rank does it for all
            for dataset in opened:
                check_has_rows(self._problem, dataset, holdout, RowExtras())
        self._mix = Mix(
            opened,
            weights,
            holdout=holdout,
            batch_size=batch_size,
            seed=seed,
            log=store,
            follow=follow,
        )
        self._seed, self._threads = seed, threads
        self._first_step, self._end_step = first_step, end_step
        self._batch_size, self._place = batch_size, (rank, ranks)
        self._rows = rank_rows(batch_size, rank, ranks)

    @property
    def steps_per_pass(self) -> int:
        """The steps in one pass over the training games that the datasets first had, rounded up."""
        return math.ceil(self._mix.steps_per_pass)

    def __iter__(self) -> Iterator[Any]:
        worker = get_worker_info()
        offset, stride = (worker.id, worker.num_workers) if worker else (0, 1)
        steps = range(self._first_step + offset, self._end_step or sys.maxsize, stride)
        with closing(self._loader().batches(steps)) as batches:
            if self._sims is None:
                yield from batches
                return
            location, positions = self._sims
            groups = group_stream(
                SimFolder(location), positions, self._seed, self._batch_size, self._mix
            )
            with closing(groups.batches(steps, *self._place)) as candidates:
                yield from zip(batches, candidates, strict=True)

    def held_out(self, rows: int) -> Any:
        """Return up to `rows` rows from games that no stream trains on, the same on every rank."""
        check_positive(rows=rows)
        return self._loader().held_out(rows, self._first_step)

    def uses(self, steps: int) -> list[DatasetUse]:
        """How often the first `steps` steps draw from each dataset's games."""
        check_positive(steps=steps)
        return self._mix.uses(steps)

    # Made when needed, so that a stream can be pickled for a DataLoader's workers.
    def _loader(self) -> Loader[Any]:
        extras = RowExtras(held_out_by_id=self._by_id)
        builder: RowBuilder[Any, Any] = self._problem.row_builder(
            self._mix.sources[0].dataset, extras
        )
        return Loader(builder, self._mix, self._seed, self._rows, self._threads)
