"""Reading a workload's own figures from what it printed and reported."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from strata.workloads.schema import Metric


@dataclass
class Readings:
    figures: dict[str, float] = field(default_factory=dict)
    # From patterns with two groups: a name, and then its number.
    details: dict[str, float] = field(default_factory=dict)


def read(metrics: Mapping[str, Metric], output: str) -> Readings:
    """Raises ValueError if a figure is missing, or the client counted errors."""
    readings = Readings()
    for name, metric in metrics.items():
        if metric.pattern is None:
            continue
        matches = list(re.finditer(metric.pattern, output, re.MULTILINE))
        numbers = [number(f"metrics.{name}", match.groups()[-1]) for match in matches]
        if name == "errors":
            if any(numbers):
                raise ValueError(f"the client saw {sum(numbers):,.0f} errors")
        elif not matches:
            raise ValueError(f"metrics.{name}: the pattern matches nothing in the output")
        elif matches[0].re.groups == 2:
            readings.details |= {match[1]: n for match, n in zip(matches, numbers, strict=True)}
        else:
            readings.figures[name] = sum(numbers) if metric.take == "sum" else numbers[-1]
    return readings


def number(origin: str, text: str | None) -> float:
    # Commas may only group thousands: 1,5 could be one and a half.
    grouped = text and re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?", text)
    try:
        value = float((text or "").replace(",", "") if grouped else text or "")
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{origin}: expected a number, not {text!r}")
    return value
