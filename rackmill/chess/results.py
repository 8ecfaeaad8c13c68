"""The results of a match of chess."""

from collections import Counter
from dataclasses import dataclass

import pyarrow as pa

from rackmill.results import MatchResult
from schemas.chess.results import RESULTS
from workers.chess.games import result_rows as result_rows

results_format = RESULTS


@dataclass(frozen=True, kw_only=True)
class ChessMatchResult(MatchResult):
    endings: dict[str, int]  # how many games ended in each way

    def figures(self) -> dict[str, str]:
        def rating(difference: float | None) -> str:
            return "no limit" if difference is None else f"{difference:+.0f}"

        elo = f"{rating(self.elo)} (95%: {' to '.join(map(rating, self.elo_range))})"
        return {
            "games": f"{self.wins:,} won, {self.draws:,} drawn, {self.losses:,} lost",
            "endings": ", ".join(f"{name} {count:,}" for name, count in self.endings.items()),
            "Elo": "every game went one way" if self.elo is None else elo,
        }


def describe(result: MatchResult, rows: pa.Table) -> ChessMatchResult:
    endings = Counter(rows["ending"].to_pylist()).most_common()
    return ChessMatchResult(**vars(result), endings=dict(endings))
