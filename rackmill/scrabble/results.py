"""The results of a match of Scrabble."""

from dataclasses import dataclass

import pyarrow as pa

from rackmill.results import MatchResult
from schemas.scrabble.results import RESULTS
from workers.scrabble.games import result_rows as result_rows

results_format = RESULTS


@dataclass(frozen=True, kw_only=True)
class ScrabbleMatchResult(MatchResult):
    spread: float  # these three are means per game
    mean_scores: tuple[float, float]
    bingos: tuple[float, float]

    def figures(self) -> dict[str, str]:
        return {
            "spread": f"{self.spread:+.1f}",
            "mean score": "{:.1f} to {:.1f}".format(*self.mean_scores),
            "bingos": "{:.2f} to {:.2f}".format(*self.bingos),
        }


def describe(result: MatchResult, rows: pa.Table) -> ScrabbleMatchResult:
    def means(name: str) -> tuple[float, float]:
        ours, theirs = (float(rows[n].to_numpy().mean()) for n in (name, f"opponent_{name}"))
        return ours, theirs

    spread = float((rows["score"].to_numpy() - rows["opponent_score"].to_numpy()).mean())
    return ScrabbleMatchResult(
        **vars(result), spread=spread, mean_scores=means("score"), bingos=means("bingos")
    )
