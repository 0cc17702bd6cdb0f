"""Prints the best cut of petersen.gset, once it has seen that qog comes from the given folder."""

import sys
from pathlib import Path

import qog

with qog.connect() as server:
    print(server.load("petersen.gset", format="gset").solve().objective)

mapped = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
used = [qog.__file__, *(path for path in mapped if "/libqog" in path)]
if len(used) < 3 or not all(Path(path).is_relative_to(sys.argv[1]) for path in used):
    print(f"but from {used}")
