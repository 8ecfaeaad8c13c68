import pytest

import rackmill
from tests.chess.support import club_games


@pytest.fixture(scope="session")
def club_pgn(tmp_path_factory):
    path = tmp_path_factory.mktemp("club") / "club.pgn"
    path.write_text(club_games(600))
    return path


@pytest.fixture(scope="session")
def club(club_pgn):
    """Three shards, which no test may change."""
    out = club_pgn.with_name("games")
    rackmill.import_games(club_pgn, out, shard_games=200, local=True)
    return out
