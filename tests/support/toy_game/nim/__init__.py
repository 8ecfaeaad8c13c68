"""A third game, from outside the package. Take 1 to 3 stones; whoever takes the last wins."""

from engine.options import count
from rackmill.game import Game
from rackmill.options import GenOptions, MatchOptions


class NimGen(GenOptions):
    stones: int | None = count("In the pile. Default: 21.")


class NimMatch(MatchOptions):
    stones: int | None = count("In the pile. Default: 21.")


NIM = Game("nim", "Nim", engine_version=1, package="nim", job_options=(NimGen, NimMatch))
