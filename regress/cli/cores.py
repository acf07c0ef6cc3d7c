"""How many cores this process may really use."""

import math
import os
from collections.abc import Iterator


def usable_cores(root: str = "/") -> int:
    """Return the cores of the affinity mask, or fewer if a container's quota allows fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min([cores or 1, *_quotas(root)]))


def _quotas(root: str) -> Iterator[int]:
    """Yield the quota, in cores, of each Linux control group that has one and holds this process."""
    for entry in _words(f"{root}proc/self/cgroup"):  # such as 0::/a/b, or in version 1, 3:cpu,cpuacct:/a/b
        if entry.count(":") < 2:
            continue
        _, controllers, path = entry.split(":", 2)
        for group in _with_ancestors(path):
            if not controllers:
                limit = _words(f"{root}sys/fs/cgroup{group}/cpu.max")
            elif "cpu" in controllers.split(","):
                folder = f"{root}sys/fs/cgroup/cpu{group}"
                limit = _words(f"{folder}/cpu.cfs_quota_us") + _words(f"{folder}/cpu.cfs_period_us")
            else:
                continue
            if len(limit) == 2 and all(word.isdecimal() for word in limit):  # No quota is written as max or -1.
                quota, period = map(int, limit)
                yield math.ceil(quota / period)


def _with_ancestors(path: str) -> list[str]:
    """Return a group's path after those of the groups above it.

    >>> _with_ancestors("/a/b")
    ['', '/a', '/a/b']
    """
    steps = path.rstrip("/").split("/")
    return ["/".join(steps[:end]) for end in range(1, len(steps) + 1)]


def _words(path: str) -> list[str]:
    """Return the words in a file, or none if it cannot be read."""
    try:
        with open(path, errors="surrogateescape") as file:
            return file.read().split()
    except OSError:
        return []
