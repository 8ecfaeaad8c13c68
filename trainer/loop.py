"""The training loop, the same on every rank however the ranks were started."""

import ctypes
import math
import re
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any

import torch

from engine.errors import RackmillError
from engine.hashing import mixed_key
from trainer.checkpoints import Checkpoint, save_checkpoint
from trainer.learner import Learner, to_arrays
from trainer.monitor import Interval, Monitor
from trainer.objective import Evaluation
from trainer.optimizers import learning_rate
from trainer.problem import RowExtras, distiller_of
from trainer.run import Run
from trainer.seeding import seeded
from trainer.stream.loader import Loader, rank_rows
from trainer.stream.rows import Tensors
from trainer.task import Reporter, Status, Task
from trainer.team import Team

_EVALUATION_STEPS = 500
_EARLY_EVALUATIONS = (100, 250)
_REPORT_STEPS = 20  # reading the losses waits for the GPU, so it is done only this often
_HELD_OUT_BATCHES = 16
_MAX_HELD_OUT_ROWS = 8192
_MAX_STREAM_THREADS = 8  # with more, the one training thread would be the bottleneck
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
# CUDA, cuBLAS, the compiler and the CPU's allocator each raise an error of their own.
_OUT_OF_MEMORY = re.compile("out of memory|ALLOC_FAILED|can't allocate memory")


def train_rank(task: Task, team: Team, report: Reporter) -> None:
    """Trains from the run's latest checkpoint to its end. Only rank 0 reports and writes."""
    if sys.platform == "linux" and team.device.type == "cpu":
        _keep_freed_memory()
    try:
        with _stream_threads(task, team) as threads:
            _Loop(task, team, report if team.is_rank_zero else lambda _: None, threads).run()
    except (MemoryError, RuntimeError) as error:
        if not isinstance(error, MemoryError) and not _OUT_OF_MEMORY.search(str(error)):
            raise
        raise RackmillError(
            f"the {team.device.type} ran out of memory; run the same command with "
            f"--accumulate {2 * task.tuning.accumulate} to go on from the last checkpoint"
        ) from None


def _keep_freed_memory() -> None:
    """Has malloc reuse a step's tensors. Fresh pages from the system can take a third of a step."""
    for setting, size in ((_M_TRIM_THRESHOLD, 512 * 2**20), (_M_MMAP_THRESHOLD, 32 * 2**20)):
        ctypes.CDLL(None).mallopt(setting, size)


@contextmanager
def _stream_threads(task: Task, team: Team) -> Iterator[int]:
    """Yields the loader's thread count. If loading is the bottleneck, it takes torch's cores."""
    on_gpu, cores = team.device.type == "cuda", torch.get_num_threads()
    if on_gpu or task.teacher or not task.problem.has_costly_rows:
        yield 4 if on_gpu else 1
        return
    torch.set_num_threads(1)
    try:
        yield min(cores, _MAX_STREAM_THREADS)
    finally:
        torch.set_num_threads(cores)


class _Loop:
    def __init__(self, task: Task, team: Team, report: Reporter, stream_threads: int) -> None:
        self._task, self._team, self._report = task, team, report
        self._stream_threads = stream_threads
        self._plan = plan = task.record.plan
        if plan.batch_size < team.size:
            raise RackmillError(f"a batch of {plan.batch_size} is too few for {team.size} ranks")
        self._run = Run(task.out)
        self._learner = Learner(task, team)
        self._by_head = self._learner.objective.by_head
        self._step, self._seconds = 0, 0.0
        self._latest = Evaluation({}, {}, {})
        self._held_out: Tensors | None = None
        self._held_out_side: Tensors | None = None
        history = self._restore()

        if not team.agrees(plan.seed % 2**53, self._step):
            raise RackmillError(
                f"the ranks see different runs in {task.out}; put it on a shared disk"
            )

        on_gpu = team.device.type == "cuda"
        ranks = f"{team.size} {'GPU' if on_gpu else 'CPU worker'}{'s' if team.size > 1 else ''}"
        report(Status(f"on {ranks}; reading the first shards", self._progress(), is_news=True))
        rows = rank_rows(plan.batch_size, team.rank, team.size)
        mix = task.mix()
        teacher_reads = task.teacher.reads if task.teacher else ()
        extras = RowExtras(
            plan.phase_weights, teacher_reads, plan.shape, task.record.by_id, plan.with_bots
        )
        builder = task.problem.row_builder(mix.sources[0].dataset, extras)
        self._teacher = task.teacher.start(team.device.index) if task.teacher else None
        self._loader = Loader(builder, mix, plan.seed, rows, stream_threads, pin=on_gpu)
        self._side = (
            distiller_of(task.problem).side_stream(plan, task.sims, mix) if task.sims else None
        )
        self._monitor = (
            Monitor(self._run.store, self._step, history, report) if team.is_rank_zero else None
        )

    def run(self) -> None:
        try:
            with closing(self._inputs()) as inputs:
                if self._step == 0:
                    self._evaluate()
                self._report(Status("first step, and compiling if on", self._progress(), True))
                self._train(inputs)
            self._team.total(torch.zeros(1))  # no rank leaves before the last checkpoint is saved
        finally:
            if self._monitor:
                self._monitor.close()

    def _inputs(self) -> Generator[tuple[Tensors, Tensors | None], None, None]:
        steps, team = range(self._step, self._plan.steps or sys.maxsize), self._team
        side: Generator[Tensors | None, None, None] = (None for _ in steps)
        if self._side:
            side = self._side.batches(steps, team.rank, team.size, self._stream_threads)
        with closing(self._loader.batches(steps)) as batches, closing(side):
            for batch, some in zip(batches, side, strict=True):
                rows = self._taught(batch).to(team.device)
                yield rows, None if some is None else some.to(team.device)

    def _taught(self, batch: Tensors) -> Tensors:
        """Adds the teacher's outputs to a batch, if the run has a teacher.

        This runs on the training thread, since torch cannot compile while another runs a net.
        """
        if not (self._task.teacher and self._teacher and len(batch)):
            return batch
        inputs = [getattr(batch, name).numpy() for name in self._task.teacher.reads]
        return batch.with_fields(taught=torch.from_numpy(self._teacher(inputs)[0]))

    def _restore(self) -> dict[str, list[dict[str, Any]]]:
        """Loads the latest checkpoint, or else any initial weights. Returns the run's history."""
        if checkpoint := self._run.latest():
            self._learner.restore(checkpoint)
            self._step, self._seconds = checkpoint.step, checkpoint.seconds
            self._latest = Evaluation(checkpoint.losses, checkpoint.base_rates, {})
            self._report(Status(f"resuming at step {self._step:,}", self._progress(), True))
            return checkpoint.history
        if self._task.init:
            self._learner.net.with_weights(self._task.init)
        return {}

    def _seeded(self) -> AbstractContextManager[None]:
        """Seeds torch by the step and the rank, so that a resumed run draws the same dropout."""
        return seeded(mixed_key(self._plan.seed, self._step, self._team.rank), self._team.device)

    def _progress(self) -> float:
        if self._plan.minutes is not None:
            return min(self._seconds / (60 * self._plan.minutes), 1.0)
        return self._step / (self._plan.steps or 1)

    def _train(self, inputs: Iterator[tuple[Tensors, Tensors | None]]) -> None:
        figures: list[torch.Tensor] = []
        waited = 0.0
        clock_start: float | None = None
        reported = saved = time.monotonic()
        while self._progress() < 1:
            asked = time.monotonic()
            batch, side = next(inputs)
            waited += time.monotonic() - asked
            rate = learning_rate(self._plan, self._step, self._progress())
            with self._seeded():
                figures.append(self._learner.step(batch, rate, side))
            self._step += 1

            # The clock starts after the first step, so that compiling does not use up the minutes.
            is_first = clock_start is None
            clock_start = clock_start or time.monotonic() - self._seconds
            self._seconds = time.monotonic() - clock_start
            if self._plan.minutes is not None:
                self._seconds = self._team.from_rank_zero(torch.tensor(self._seconds)).item()

            finished = self._progress() >= 1
            if is_first or finished or self._step % _REPORT_STEPS == 0:
                self._account(figures, rate, waited, reported)
                figures, waited, reported = [], 0.0, time.monotonic()
                is_late = torch.tensor(int(time.time() >= self._task.deadline))
                if self._team.from_rank_zero(is_late) and not finished:
                    return self._save(finished)
            if finished or self._step % _EVALUATION_STEPS == 0 or self._step in _EARLY_EVALUATIONS:
                self._evaluate()
            if finished or time.monotonic() - saved >= self._task.tuning.checkpoint_seconds:
                self._save(finished)
                saved = time.monotonic()
        return None

    def _account(
        self, figures: list[torch.Tensor], rate: float, waited: float, since: float
    ) -> None:
        means = torch.stack(figures).mean(dim=0).cpu()
        seconds = time.monotonic() - since
        waiting = torch.tensor([waited / seconds / self._team.size])
        totals = self._team.total(torch.cat([means, waiting]))
        weight_norm = self._learner.weight_norm()
        if not (totals.isfinite().all() and math.isfinite(weight_norm)):
            raise RackmillError(
                f"the loss stopped being finite by step {self._step:,} of "
                f"{self._task.problem.describe(self._plan.shape)}; no such weights were "
                "saved, so start a new run with a lower --learning-rate, and --init from this one"
            )
        if self._monitor:
            interval = Interval(
                losses=self._by_head(totals[:-2]),
                gradient_norm=float(totals[-2]),
                weight_norm=weight_norm,
                learning_rate=rate,
                rows_per_second=len(figures) * self._plan.batch_size / seconds,
                data_wait=float(totals[-1]),
            )
            self._monitor.trained(self._step, self._progress(), self._seconds, interval)

    def _evaluate(self) -> None:
        if not self._task.evaluates:
            return
        wanted = min(_HELD_OUT_BATCHES * self._plan.batch_size, _MAX_HELD_OUT_ROWS)
        may_grow = self._plan.follow and len(self._held_out or ()) < wanted
        if self._team.is_rank_zero and (self._held_out is None or may_grow):
            self._held_out = self._taught(self._loader.held_out(wanted, self._step))
        if self._team.is_rank_zero and self._side and self._held_out_side is None:
            self._held_out_side = self._side.held_out(wanted)
        with self._seeded():
            self._learner.balance_heads(self._held_out, self._held_out_side)
        if self._monitor and self._held_out:
            with self._seeded():
                self._latest = self._learner.objective.evaluate(self._held_out, self._held_out_side)
            weights = self._by_head(self._learner.head_weights)
            self._monitor.evaluated(self._step, self._latest.losses, weights)
            self._monitor.history |= self._latest.exhibits
        self._learner.net.train()

    def _save(self, finished: bool) -> None:
        # Weights that are no longer finite are not saved; the next report stops every rank.
        if self._monitor and math.isfinite(self._learner.weight_norm()):
            checkpoint = Checkpoint(
                record=self._task.record,
                step=self._step,
                seconds=self._seconds,
                finished=finished,
                net=to_arrays(self._learner.net.state_dict()),
                optimizer=to_arrays(self._learner.optimizers.tensors()),
                head_weights=self._by_head(self._learner.head_weights),
                losses=self._latest.losses,
                base_rates=self._latest.base_rates,
                history=self._monitor.history,
            )
            self._monitor.publish()
            save_checkpoint(self._run.store, checkpoint)
