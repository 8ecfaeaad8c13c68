"""A training run's configuration, as stored in its folder and its checkpoints."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, TypeAlias

FIRST_PROBLEM = "transformer"  # the problem of a run that names none
TEACHER_HEAD, RANKING_HEAD = "teacher", "ranking"  # the heads that a teacher and sim labels add
RANKING_SHARE = 0.25
_ORIGIN = ("assets", "datasets", "held_out_by_id", "sources")

# The size of a net, as JSON. Only its problem knows what the keys mean.
Shape: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Distillation:
    labels: str  # the label set's identity
    positions: int  # how many positions were labelled when the run began
    loss: str
    a_step: int | None = None  # the labels in each step, if that does not follow the batch size


@dataclass(frozen=True)
class TrainingPlan:
    """Everything that decides the weights. A resumed run must have the same plan."""

    shape: Shape
    optimizer: str
    learning_rate: float
    warmup_steps: int
    batch_size: int
    seed: int
    steps: int | None  # exactly one of steps and minutes is set
    minutes: float | None
    weights: list[float]  # each dataset's weight in the mix
    follow: bool
    sims: Distillation | None = None
    teacher: str | None = None  # its identity
    head_shares: dict[str, float] = field(default_factory=dict)  # overrides of the defaults
    phase_weights: dict[str, float] = field(default_factory=dict)
    with_bots: bool = False

    def shares(self, heads: Mapping[str, float]) -> dict[str, float]:
        """Returns each trained head's gradient share, given the net's defaults in `heads`."""
        taught = {TEACHER_HEAD: 1.0} if self.teacher else {}
        ranked = {RANKING_HEAD: RANKING_SHARE} if self.sims else {}
        shares = {**taught, **heads, **ranked, **self.head_shares}
        return {head: share for head, share in shares.items() if share}


@dataclass(frozen=True)
class RunRecord:
    options: dict[str, Any]  # as the user chose them, with the defaults filled in
    plan: TrainingPlan  # stored under the key "recipe"
    datasets: list[str]  # their identities
    assets: dict[str, dict[str, str]]  # each role's asset name and identity
    parent: str | None  # the checksum of the checkpoint that it was fine-tuned from
    problem: str = FIRST_PROBLEM
    names: dict[str, str] = field(default_factory=dict)  # of its parent and teacher, by identity
    # The datasets that the run or its parents held out by game id. A run of version 1 has None,
    # since it held out all its datasets that way.
    held_out_by_id: list[str] | None = None
    sources: list[str] = field(default_factory=list)  # hashes of those datasets' imported files

    @property
    def by_id(self) -> list[str]:
        return datasets_held_out_by_id(self.origin)

    @property
    def origin(self) -> dict[str, Any]:
        """The net's provenance: its assets, its datasets and how their games were held out."""
        fields = self.to_fields()
        return {key: fields[key] for key in _ORIGIN if key in fields}

    @classmethod
    def from_fields(cls, *, recipe: dict[str, Any], **fields: Any) -> "RunRecord":
        sims = Distillation(**stored) if (stored := recipe.pop("sims", None)) else None
        return cls(plan=TrainingPlan(sims=sims, **recipe), **fields)

    def to_fields(self) -> dict[str, Any]:
        fields = {"recipe" if key == "plan" else key: value for key, value in asdict(self).items()}
        if self.problem == FIRST_PROBLEM:
            del fields["problem"]
        for name in ("teacher", "head_shares", "phase_weights", "with_bots"):
            if not fields["recipe"][name]:
                del fields["recipe"][name]
        if self.plan.sims and self.plan.sims.a_step is None:
            del fields["recipe"]["sims"]["a_step"]
        for name in ("names", "sources"):
            if not fields[name]:
                del fields[name]
        if self.held_out_by_id is None:
            del fields["held_out_by_id"]
        return fields


def datasets_held_out_by_id(origin: Mapping[str, Any]) -> list[str]:
    """Returns the datasets that a net held out by game id: all of them, for an older net."""
    return list(origin.get("held_out_by_id", origin.get("datasets", ())))
