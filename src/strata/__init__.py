"""Strata's lab: builds kernels with the engine, boots them and compares reclaim engines."""

from typing import TYPE_CHECKING

from strata import aliases

aliases.install()

# Hidden from mypy, which so refuses an old path in our own code.
if not TYPE_CHECKING:
    __getattr__ = aliases.attribute
