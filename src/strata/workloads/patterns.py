"""The built-in access patterns. Each is made for a cgroup of 64 MiB, or 16,384 pages."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Pages = NDArray[np.int64]

DEFAULT_SKEW = 0.9


def _zipf(random: np.random.Generator, scale: float, skew: float = DEFAULT_SKEW) -> Pages:
    pages = round(100_000 * scale)
    weights = np.arange(1, pages + 1) ** -skew
    ranks = random.choice(pages, round(600_000 * scale), p=weights / weights.sum())
    # Popular pages are not neighbours.
    return random.permutation(pages)[ranks]


def _loop(random: np.random.Generator, scale: float) -> Pages:
    return np.tile(np.arange(round(20_480 * scale)), 10)


def _scan(random: np.random.Generator, scale: float) -> Pages:
    hot, reads, scanned = (round(count * scale) for count in (9_000, 36_000, 25_000))
    rounds = (
        (random.integers(hot, size=reads), hot + turn * scanned + np.arange(scanned))
        for turn in range(5)
    )
    return np.concatenate([part for parts in rounds for part in parts])


def _shift(random: np.random.Generator, scale: float) -> Pages:
    hot, reads = round(12_000 * scale), round(100_000 * scale)
    return np.concatenate([turn * hot + random.integers(hot, size=reads) for turn in range(5)])


PATTERNS: dict[str, Callable[[np.random.Generator, float], Pages]] = {
    "zipf": _zipf,
    "loop": _loop,
    "scan": _scan,
    "shift": _shift,
}


def generate(name: str, seed: int, scale: float = 1, skew: float = DEFAULT_SKEW) -> Pages:
    random = np.random.default_rng(seed)
    return _zipf(random, scale, skew) if name == "zipf" else PATTERNS[name](random, scale)
