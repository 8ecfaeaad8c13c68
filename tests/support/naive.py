"""The rules again, as directly as they can be written, sharing no code with the engine.

A board is a dict from (row, column) to a tile's name; a lower-case name is a blank.
"""

import math
import re
from collections import Counter
from itertools import combinations, product

import numpy as np

LAYOUT = """
T..d...T...d..T
.D...t...t...D.
..D...d.d...D..
d..D...d...D..d
....D.....D....
.t...t...t...t.
..d...d.d...d..
T..d...D...d..T
..d...d.d...d..
.t...t...t...t.
....D.....D....
d..D...d...D..d
..D...d.d...D..
.D...t...t...D.
T..d...T...d..T
""".split()  # noqa: SIM905
ACROSS, DOWN = (0, 1), (1, 0)
ALL_SQUARES = list(product(range(15), repeat=2))


def split(text):
    return re.findall(r"\[.*?\]|.", text)


def on_rack(tile):
    return "?" if tile.islower() else tile


def step(square, direction, distance=1):
    return square[0] + direction[0] * distance, square[1] + direction[1] * distance


def placed_by(move):
    """The tiles that a move such as `8D WO.d` puts down, by square."""
    if move.startswith(("exch", "pass")):
        return {}
    place, word = move.split()
    first = int(re.search(r"\d+", place)[0]) - 1, ord(re.search("[A-O]", place)[0]) - ord("A")
    direction = ACROSS if place[0].isdigit() else DOWN
    return {step(first, direction, i): tile for i, tile in enumerate(split(word)) if tile != "."}


def board_of(position, tiles):
    filled = zip(ALL_SQUARES, position.board, strict=True)
    return {square: tiles.spell([code]) for square, code in filled if code}


def run_through(board, square, direction):
    while step(square, direction, -1) in board:
        square = step(square, direction, -1)
    run = []
    while square in board:
        run.append(square)
        square = step(square, direction)
    return run


class Rules:
    def __init__(self, lexicon):
        self.tiles = lexicon.tiles
        self.kinds = {kind.name: kind for kind in lexicon.tiles.kinds}
        self.words = {tuple(self.tiles.spell([code]) for code in word) for word in lexicon.words()}

    def points(self, tiles):
        return sum(self.kinds[on_rack(tile)].score for tile in tiles)

    def score(self, board, placed):
        """None unless the tiles, which lie in one unbroken line, are a legal play."""
        after = board | placed
        runs = {tuple(run_through(after, sq, way)) for sq in placed for way in (ACROSS, DOWN)}
        runs = [run for run in runs if len(run) > 1]
        joined = any(sq in board for run in runs for sq in run) if board else (7, 7) in placed
        if not joined or any(
            tuple(after[s].upper() for s in run) not in self.words for run in runs
        ):
            return None
        total = 50 * (len(placed) == 7)
        for run in runs:
            marks = [LAYOUT[row][column] if (row, column) in placed else "." for row, column in run]
            letters = sum(
                self.points([after[square]]) * {"d": 2, "t": 3}.get(mark, 1)
                for square, mark in zip(run, marks, strict=True)
            )
            total += letters * math.prod({"D": 2, "T": 3}.get(mark, 1) for mark in marks)
        return total

    def placements(self, board, rack):
        """Lays every word on every square. Maps each set of (square, tile) pairs to its score."""
        found = {}
        for direction, line in product([ACROSS, DOWN] if board else [ACROSS], range(15)):
            squares = [step(step((0, 0), direction[::-1], line), direction, i) for i in range(15)]
            at_hand = Counter(rack + [board[sq].upper() for sq in squares if sq in board])
            for word in self.words:
                lacking = sum(max(word.count(tile) - at_hand[tile], 0) for tile in set(word))
                if lacking > rack.count("?"):
                    continue
                for start in range(16 - len(word)):
                    spelled = dict(zip(squares[start:], word, strict=False))
                    if all(board.get(sq, tile).upper() == tile for sq, tile in spelled.items()):
                        new = {sq: tile for sq, tile in spelled.items() if sq not in board}
                        found |= self._with_blanks(board, new, rack)
        return found

    def _with_blanks(self, board, new, rack):
        if not new or self.score(board, new) is None:
            return {}
        found = {}
        for count in range(rack.count("?") + 1):
            for blanks in combinations(new, count):
                placed = {sq: tile.lower() if sq in blanks else tile for sq, tile in new.items()}
                if Counter(map(on_rack, placed.values())) <= Counter(rack):
                    found[frozenset(placed.items())] = self.score(board, placed)
        return found


def moves_of(game):
    """A stored game's moves, as text."""
    turns = zip(game["kind"], game["place"], game["tiles"], strict=True)
    return [
        {"place": f"{place} {tiles}", "exchange": f"exch {tiles}", "pass": "pass"}[kind]
        for kind, place, tiles in turns
    ]


def final_scores(rules, game):
    """Scores a stored game from its moves alone."""
    board, scores = {}, [0, 0]
    for turn, move in enumerate(moves_of(game)):
        if placed := placed_by(move):
            scores[turn % 2] += rules.score(board, placed)
            board |= placed
    left = [split(game["first_leftover"]), split(game["second_leftover"])]
    for seat in (0, 1):
        if not left[seat]:
            scores[seat] += 2 * rules.points(left[1 - seat])
        elif left[1 - seat]:
            scores[seat] -= rules.points(left[seat])
    return scores


def targets(rules, game):
    """The targets of each eligible turn of a stored game, by turn."""
    placed = [placed_by(move) for move in moves_of(game)]
    squares = [sorted(15 * row + column for row, column in tiles) for tiles in placed] + [[]]
    finals = final_scores(rules, game)
    result = {}
    for turn in range(max(game["opening_plies"] - 1, 0), len(placed) - 1):
        if rules.tiles.total - 14 - sum(map(len, placed[:turn])) <= 0:
            break
        seat, so_far = turn % 2, game["score"][: turn + 1]
        final = finals[seat] - finals[1 - seat]
        spread_after = sum(so_far[seat::2]) - sum(so_far[1 - seat :: 2])
        result[turn] = {
            "wdl": (final > 0) - (final < 0),
            "spread": math.tanh((final - spread_after) / 130),
            "opp_bingo": len(placed[turn + 1]) == 7,
            "opp_score": min(game["score"][turn + 1], 300) / 300,
            "opp_next": squares[turn + 1],
            "self_next": squares[turn + 2],
            "opp_win": squares[turn + 1] if final < 0 else [],
            "self_win": squares[turn + 2] if final > 0 else [],
        }
    return result


def features(rules, leave_values, game, turn):
    """The planes and scalars of a stored game's turn, after its move and before the draw."""
    names = list(rules.kinds)
    letters, moves = names[1:], moves_of(game)
    board = {}
    for move in moves[:turn]:
        board |= placed_by(move)
    rack = split(game["rack"][turn])
    unseen = Counter({name: kind.copies for name, kind in rules.kinds.items()})
    unseen.subtract([*map(on_rack, board.values()), *rack])
    placed, last = placed_by(moves[turn]), placed_by(moves[turn - 1]) if turn else {}
    used = [on_rack(tile) for tile in split(game["tiles"][turn]) if tile != "."]
    leave = Counter(rack) - Counter(used)
    board |= placed

    def fitting(square, direction):
        run = run_through(board | {square: ""}, square, direction)
        if len(run) == 1:
            return [True] * len(letters)
        spelled = [[board.get(sq, letter).upper() for sq in run] for letter in letters]
        return [tuple(word) in rules.words for word in spelled]

    squares = []
    for square in ALL_SQUARES:
        tile = board.get(square, "")
        planes = [tile.upper() == letter for letter in letters] + [tile.islower()]
        if tile:
            planes += [False] * (2 * len(letters) + 4)
        else:
            planes += fitting(square, ACROSS) + fitting(square, DOWN)
            planes += [LAYOUT[square[0]][square[1]] == mark for mark in "dtDT"]
        squares.append([*planes, square in placed, square in last])

    def shares(tiles):
        vowels = sum(count for name, count in tiles.items() if rules.kinds[name].vowel)
        return [vowels / tiles.total(), 1 - vowels / tiles.total()] if tiles.total() else [0, 0]

    dearest = sorted(letters, key=lambda name: (-rules.kinds[name].score, names.index(name)))[:5]
    is_english = "".join(letters) == "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    power = list("?JQSXZ") if is_english else ["?", *sorted(dearest, key=names.index)]
    bingos = [len(placed_by(move)) == 7 for move in moves[:turn][::-1][::2]]
    exchanged = split(game["tiles"][turn - 1]) if turn and moves[turn - 1][0] == "e" else []
    scores = game["score"][: turn + 1][::-1]
    leave_value = leave_values.get(bytes(sorted(map(names.index, leave.elements()))), 0)
    scalars = [
        *(leave[name] / 7 for name in names),
        *(unseen[name] / unseen.total() for name in names),
        math.tanh((scores[1] - 45) / 40) if turn else 0,
        len(last) / 7,
        len(exchanged) / 7,
        *(unseen[name] / rules.kinds[name].copies for name in power),
        *shares(unseen),
        *shares(leave),
        [*bingos, True].index(True) / 25,
        math.tanh((scores[0] - 45) / 40),
        math.tanh((leave_value - 10) / 20),
        unseen.total() / 100,
        math.tanh((sum(scores[::2]) - sum(scores[1::2])) / 130),
    ]
    return np.array(squares, np.uint8).T.reshape(-1, 15, 15), np.array(scalars)


def transpose(planes):
    letters = (len(planes) - 7) // 3
    tiles, across, down, rest = np.split(planes, [letters + 1, 2 * letters + 1, 3 * letters + 1])
    return np.concatenate([tiles, down, across, rest]).transpose(0, 2, 1)


def leave_values(lexicon):
    leaves = lexicon.tiles.native.leaves()
    values = np.frombuffer(lexicon.assets["leaves"].data[-4 * len(leaves) :], "<f4")
    return {b"": 0.0} | dict(zip(leaves, values.tolist(), strict=True))
