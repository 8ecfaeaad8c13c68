"""The phases of a game, defined by the number of tiles that the mover cannot see."""

PHASES = {
    "opening": range(76, 200),
    "early": range(55, 76),
    "middle": range(30, 55),
    "late": range(8, 30),
    "endgame": range(8),
}
