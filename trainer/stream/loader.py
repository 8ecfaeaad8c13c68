"""Builds one rank's batches ahead of time, on threads."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar
from weakref import WeakValueDictionary

from engine.native import core
from engine.scrabble.features import example_rows
from engine.scrabble.words.lexicon import Lexicon
from trainer.scrabble.batch import Batch, to_batch
from trainer.scrabble.rows import Rows, held_out_rows, training_rows
from trainer.stream.mix import Mix
from trainer.stream.passes import Stretch

Item = TypeVar("Item")

# Enough to ride out the opening of a few large shards.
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


class Loader:
    def __init__(self, mix: Mix, seed: int, rows: range, threads: int, pin: bool = False) -> None:
        """`rows` are this rank's share of each batch."""
        self._mix, self._seed, self._rows, self._threads, self._pin = mix, seed, rows, threads, pin
        self.lexicon = Lexicon(mix.sources[0].dataset.read_assets())
        self._planes = core.PlanePool()
        _ = self.lexicon.tables

    def batches(self, steps: Iterable[int]) -> Generator[Batch, None, None]:
        ahead = min(max(_ROWS_AHEAD // len(self._rows), 2 * self._threads), _MAX_BATCHES_AHEAD)
        return prefetched(lambda pool: self._submit_all(pool, steps), self._threads, ahead)

    def held_out(self, rows: int, step: int) -> Batch:
        """Up to this many, in equal shares from the shards that each dataset has at this step."""
        parts = [Rows.padding(0)]
        for source, depth in zip(self._mix.sources, self._mix.depths(step), strict=True):
            wanted = -(-rows // len(self._mix.sources))
            for shard in source.shards_at(depth).shards:
                if wanted == 0:
                    break
                parts.append(held_out_rows(self.lexicon, source.dataset, shard)[:wanted])
                wanted -= len(parts[-1])
        batch = self._assemble(parts)
        # Ordered by the low digits of the id, so that any slice draws on every dataset.
        mixed = batch[(batch.game_id % 1009).argsort(stable=True)]
        return mixed[mixed.weight > 0][:rows]

    def _submit_all(
        self, pool: ThreadPoolExecutor, steps: Iterable[int]
    ) -> Iterator[Future[Batch]]:
        # `opened` has a shard only while a lane holds it, which bounds memory. A lane holds the one
        # that it is in, and the one that it began in, where the lane before will end. The pool
        # starts tasks in order, so a batch never waits on a shard that has no thread.
        current: dict[tuple[int, int], Future[Rows]] = {}
        began_in: dict[tuple[int, int], Future[Rows]] = {}
        opened: WeakValueDictionary[object, Future[Rows]] = WeakValueDictionary()

        def rows_for(lane: int, index: int, stretch: Stretch) -> Future[Rows]:
            if stretch.shard is None:
                return pool.submit(Rows.padding, stretch.stop)
            key = index, stretch.shard, stretch.draw
            if (rows := opened.get(key)) is None:
                where = self.lexicon, self._mix.sources[index].dataset, stretch.shard
                rows = opened[key] = pool.submit(training_rows, *where, self._seed, stretch.draw)
                if stretch.start > 0 and (lane - 1, index) in current:
                    began_in[lane, index] = rows
            current[lane, index] = rows
            return rows

        for step in steps:
            stretches = self._mix.stretches(step, self._rows.start, self._rows.stop)
            yield pool.submit(self._build, [(rows_for(*where), where[-1]) for where in stretches])

    def _build(self, parts: list[tuple[Future[Rows], Stretch]]) -> Batch:
        rows = [whole.result()[stretch.start : stretch.stop] for whole, stretch in parts]
        batch = self._assemble(rows)
        return batch.pin_memory() if self._pin else batch

    def _assemble(self, parts: list[Rows]) -> Batch:
        chosen = [(part.examples, part.choices) for part in parts]
        return to_batch(example_rows(self.lexicon, chosen, self._planes))


def rank_rows(batch_size: int, rank: int, ranks: int) -> range:
    return range(batch_size * rank // ranks, batch_size * (rank + 1) // ranks)
