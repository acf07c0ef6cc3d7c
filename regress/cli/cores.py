"""How many cores this process may really use."""

import math
import os


def usable_cores(root: str = "/") -> int:
    """The affinity mask knows nothing of a container's quota, which is in its control group or in one above it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for entry in _words(f"{root}proc/self/cgroup"):
        _, controllers, path = (*entry.split(":", 2), "", "")[:3]
        steps = path.rstrip("/").split("/")
        for group in ("/".join(steps[:end]) for end in range(1, len(steps) + 1)):
            quota = []
            if not controllers:  # version 2
                quota = _words(f"{root}sys/fs/cgroup{group}/cpu.max")
            elif "cpu" in controllers.split(","):
                quota = _words(*(f"{root}sys/fs/cgroup/cpu{group}/cpu.cfs_{name}_us" for name in ("quota", "period")))
            if len(quota) == 2 and all(map(str.isdecimal, quota)):  # else it is "max" or -1
                cores = min(cores, math.ceil(int(quota[0]) / int(quota[1])))
    return max(cores, 1)


def _words(*paths: str) -> list[str]:
    words = []
    for path in paths:
        try:
            with open(path, errors="surrogateescape") as file:
                words += file.read().split()
        except OSError:
            return []
    return words
