"""Builds one rank's batches ahead of time, on threads."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from trainer.stream.mix import Mix
from trainer.stream.passes import Stretch
from trainer.stream.rows import RowBuilder, Rows, SomeBatch

Item = TypeVar("Item")

# This many rows keep training going while a few large shards are being opened.
_ROWS_AHEAD = 16_384
_MAX_BATCHES_AHEAD = 128


def prefetched(
    submit_all: Callable[[ThreadPoolExecutor], Iterator[Future[Item]]], threads: int, ahead: int
) -> Generator[Item, None, None]:
    pool = ThreadPoolExecutor(threads, thread_name_prefix="rackmill-stream")
    try:
        planned = submit_all(pool)
        pending = deque(islice(planned, ahead))
        while pending:
            pending.extend(islice(planned, 1))
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class Loader(Generic[SomeBatch]):
    def __init__(
        self,
        builder: RowBuilder[Any, SomeBatch],
        mix: Mix,
        seed: int,
        rows: range,
        threads: int,
        pin: bool = False,
    ) -> None:
        """`rows` are this rank's share of each batch."""
        self._builder, self._mix, self._seed = builder, mix, seed
        self._rows, self._threads, self._pin = rows, threads, pin

    def batches(self, steps: Iterable[int]) -> Generator[SomeBatch, None, None]:
        ahead = min(max(_ROWS_AHEAD // len(self._rows), 2 * self._threads), _MAX_BATCHES_AHEAD)
        return prefetched(lambda pool: self._submit_all(pool, steps), self._threads, ahead)

    def held_out(self, rows: int, step: int) -> SomeBatch:
        """Returns up to `rows` held-out rows, shared equally among the datasets as of `step`."""
        parts = [self._builder.padding(0)]
        for source, depth in zip(self._mix.sources, self._mix.depths(step), strict=True):
            wanted = -(-rows // len(self._mix.sources))
            for shard in source.shards_at(depth).shards:
                if wanted == 0:
                    break
                parts.append(self._builder.held_out_rows(source.dataset, shard)[:wanted])
                wanted -= len(parts[-1])
        batch = self._builder.collate(parts)
        # Sorting by the id modulo a prime mixes the rows, so that any slice covers every dataset.
        mixed = batch[(batch.game_id % 1009).argsort(stable=True)]
        return mixed[mixed.weight > 0][:rows]

    def _submit_all(
        self, pool: ThreadPoolExecutor, steps: Iterable[int]
    ) -> Iterator[Future[SomeBatch]]:
        # `opened` holds weak references, so a shard stays in memory only while a lane refers to it.
        # A lane refers to its current shard, and to its first, in which the previous lane will end.
        # The pool starts tasks in order, so a batch never waits on a shard that has no thread.
        current: dict[tuple[int, int], Future[Rows]] = {}
        began_in: dict[tuple[int, int], Future[Rows]] = {}
        opened: WeakValueDictionary[object, Future[Rows]] = WeakValueDictionary()

        def rows_for(lane: int, index: int, stretch: Stretch) -> Future[Rows]:
            if stretch.shard is None:
                return pool.submit(self._builder.padding, stretch.stop)
            key = index, stretch.shard, stretch.draw
            if (rows := opened.get(key)) is None:
                where = self._mix.sources[index].dataset, stretch.shard
                rows = opened[key] = pool.submit(
                    self._builder.training_rows, *where, self._seed, stretch.draw
                )
                if stretch.start > 0 and (lane - 1, index) in current:
                    began_in[lane, index] = rows
            current[lane, index] = rows
            return rows

        for step in steps:
            stretches = self._mix.stretches(step, self._rows.start, self._rows.stop)
            yield pool.submit(self._build, [(rows_for(*where), where[-1]) for where in stretches])

    def _build(self, parts: list[tuple[Future[Rows], Stretch]]) -> SomeBatch:
        rows = [whole.result()[stretch.start : stretch.stop] for whole, stretch in parts]
        batch = self._builder.collate(rows)
        return batch.pin_memory() if self._pin else batch


def rank_rows(batch_size: int, rank: int, ranks: int) -> range:
    return range(batch_size * rank // ranks, batch_size * (rank + 1) // ranks)
