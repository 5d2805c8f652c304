"""Measures diffestd beside its peers, and at ten times the usual size. `make bench` runs it.

Usage: bench.py [NAME...]
A name is `targets`, `scaling`, `features`, `waits`, or the start of the names below.
Exits 1 if a target is missed.
"""

import os
import platform
import re
import sys
from pathlib import Path

import features
import rig
import scaling
import targets
import waits
import workload

GROUPS = ("targets", "scaling", "features", "waits")
MEASURES = ["row", "get", "regroup", "why", "predict", "score", "metrics", "save", "start", "stall"]
TARGET_LINE = "{:56} {:>14}  {:27} {:>13}  {:18} {}"
SCALING_LINE = "{:33} {:>17}" + " {:>9}" * len(MEASURES)
WAYS = features.PER_ROW + features.PER_CALL
FEATURE_LINE = "{:14} {:>6}" + " {:>8}" * len(WAYS)
WAIT_LINE = "{:16}" + " {:>8}" * (len(waits.KINDS) + 1) + "  {}"


def show(line: str, *cells: str) -> None:
    print(line.format(*cells).rstrip(), flush=True)


def show_target(row: targets.Row) -> None:
    verdict = {True: "met", False: "MISSED", None: "no peer" if row.target else ""}[row.met]
    show(TARGET_LINE, row.work, row.ours, row.peer, row.ratio, row.target, verdict)


def show_case(case: scaling.Case) -> None:
    small, large, flagged = case.run()
    sizes = (case.name, getattr(case.small, case.size), small), ("", case.large, large)
    for name, size, times in sizes:
        cells = [rig.duration(times[key]) + ("!" if key in flagged and not name else " ")
                 if key in times else "" for key in MEASURES]
        show(SCALING_LINE, name, f"{size:,} {case.size}" if times else "absent", *cells)


def show_feature(feature: features.Feature) -> None:
    for name, units in zip((feature.name, ""), features.SIZES):
        times = features.measure(feature, units)
        cells = [rig.duration(times[key]) if key in times else "" for key in WAYS]
        show(FEATURE_LINE, name, f"{units:,}", *cells)


def show_waits(setup: waits.Setup) -> bool:
    """Returns whether the targets are met."""
    longest, peak = waits.measure(setup)
    met = max(longest.values())[0] <= waits.TARGET and peak <= (setup.most_megabytes or peak)
    seconds, phases = zip(*longest.values())
    show(WAIT_LINE, setup.name, *map(rig.duration, seconds), f"{peak:.0f} MB",
         "met" if met else "MISSED")
    show(WAIT_LINE, "", *phases, "", "")
    return met


def main() -> None:
    wanted = tuple(sys.argv[1:]) or GROUPS
    names = [part.__name__ for part in targets.PARTS] + [case.name for case in scaling.cases()]
    names += [feature.name for feature in features.features()]
    names += [setup.name for setup in waits.setups()]
    if not all(word in GROUPS or any(name.startswith(word) for name in names) for word in wanted):
        sys.exit(f"{__doc__}\n{' '.join(names)}")

    def chosen(group: str, name: str) -> bool:
        """A whole name means that one alone."""
        return any(word in (group, name) or (word not in names and name.startswith(word))
                   for word in wanted)

    processor = re.findall(r"(?:model name|Model)\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{''.join(processor[:1])}, {platform.machine()}, {os.cpu_count()} cores; "
          f"load {os.getloadavg()[0]:.1f}; SEED={workload.SEED}")
    missed = False
    if parts := [part for part in targets.PARTS if chosen("targets", part.__name__)]:
        show("\n" + TARGET_LINE, "Work", "diffestd", "Peer", "Ratio", "Target", "")
        for row in (row for part in parts for row in part()):
            show_target(row)
            missed |= row.met is not None and not row.met
    if cases := [case for case in scaling.cases() if chosen("scaling", case.name)]:
        print("\nCPU time. ! marks what grew faster than its job, or held the loop over "
              f"{rig.duration(scaling.LONG_STALL)}.")
        show(SCALING_LINE, "Case", "Size", *(f"{key} " for key in MEASURES))
        for case in cases:
            show_case(case)
    if picked := [feature for feature in features.features() if chosen("features", feature.name)]:
        print(f"\nCPU time for a reading, and from `{features.PER_CALL[0]}` on for a call.")
        show(FEATURE_LINE, "Feature", "Units", *WAYS)
        for feature in picked:
            show_feature(feature)
    if setups := [setup for setup in waits.setups() if chosen("waits", setup.name)]:
        print("\nThe longest wait of each request, in CPU time, and what the daemon was dealing "
              f"with. The target is {rig.duration(waits.TARGET)}.")
        show(WAIT_LINE, "Setup", *waits.KINDS, "peak", "")
        missed |= not all([show_waits(setup) for setup in setups])
    print(f"\nLoad at the end: {os.getloadavg()[0]:.1f}")
    sys.exit(missed)


if __name__ == "__main__":
    main()
