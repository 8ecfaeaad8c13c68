import sys

import pytest

from workers.programs import Program

BUSY = """
import time
for line in open(0):
    while time.process_time() < float(line): pass
    print("used", time.process_time(), flush=True)
"""


def test_cpu_seconds_are_those_that_the_program_counts_itself():
    with Program("the busy one", [sys.executable, "-c", BUSY], timeout=60) as program:
        for seconds in (0.1, 0.3):
            program.send(str(seconds))
            (line,) = program.lines_until("used")
            assert program.cpu_seconds() == pytest.approx(float(line.split()[1]), abs=0.02)
