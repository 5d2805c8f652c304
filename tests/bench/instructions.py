"""Counts the instructions that a row takes on arm64 and on x86-64, from qemu's log of each block
that it runs. `make check-neon` runs it.

Usage: instructions.py ARM_ROOT ARM_FEED OWN_FEED
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable

from workload import Job

LEARNED, COUNTED = 200_000, 4096
CASES = [("a table into `normal`, 2 fields", Job(fields=2), False),
         ("JSON into the same", Job(fields=2), True),
         ("`regression`, 4 fields", Job("regression", fields=4), False),
         ("`logistic`, 3 fields", Job("logistic"), False),
         ("`mixture`, 2 fields, 3 components", Job("mixture", fields=2), False)]
INSTRUCTION = re.compile(rb"0x\w+:  .*\S  +[a-z]")
# An arm64 sum or product of doubles, and whether it takes two at once.
ARITHMETIC = re.compile(rb"\bf(?:add|sub|mul|mla|mls|n?madd|n?msub) +(?:d\d|(v\d+\.2d))")


def tally(log: Iterable[bytes]) -> Counter[str]:
    """What ran from the first line to the save. A block is listed just before its first run."""
    blocks: dict[bytes, Counter[str]] = {}
    listed, runs, feeding = Counter[str](), Counter[bytes](), False
    for line in log:
        if line.startswith(b"Trace"):
            if listed:
                blocks[line], listed = listed, Counter()
                feeding |= line.endswith(b" stream_feed\n")
                feeding &= not line.endswith(b" node_save\n")
            runs[line] += feeding
        elif INSTRUCTION.match(line):
            listed["all"] += 1
            if found := ARITHMETIC.search(line):
                listed["vector" if found[1] else "scalar"] += 1
    return Counter({kind: sum(kinds[kind] * runs[block] for block, kinds in blocks.items())
                    for kind in ("all", "vector", "scalar")})


def count(job: Job, as_json: bool, own: str, *emulated: str) -> Counter[str]:
    """The model learns at full speed first, and the emulated program goes on from its state."""
    def lines(rows: int, draw: int) -> bytes:
        table = job.table(rows, draw)
        return table.json() if as_json else table.csv()

    config = json.dumps({"node": "a", "models": job.configured()})
    with tempfile.NamedTemporaryFile() as state, tempfile.TemporaryFile() as rows:
        subprocess.run([own, config, state.name, state.name], input=lines(LEARNED, 0), check=True)
        rows.write(lines(COUNTED, 1))
        rows.seek(0)
        with tempfile.TemporaryFile() as log:
            subprocess.run([*emulated, config, state.name, state.name], stdin=rows, stderr=log,
                           env={"QEMU_LOG": "in_asm,exec,nochain"}, check=True)
            log.seek(0)
            return tally(log)


def main() -> None:
    root, arm_feed, own = sys.argv[1:]
    print("| A row of | arm64 | Sums and products in NEON | x86-64 with AVX2 |\n|---|---|---|---|")
    for name, job, as_json in CASES:
        arm = count(job, as_json, own, "qemu-aarch64", "-L", root, arm_feed)
        x86 = count(job, as_json, own, "qemu-x86_64", "-cpu", "max", own)
        share = 2 * arm["vector"] / (2 * arm["vector"] + arm["scalar"])
        print(f"| {name} | {arm['all'] / COUNTED:,.0f} | {share:.0%} | "
              f"{x86['all'] / COUNTED:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
