"""What goes into a kernel besides its source."""

from dataclasses import dataclass
from pathlib import Path

from strata.system import cache, shipped
from strata.system.arch import X86_64, Arch


@dataclass(frozen=True)
class Patch:
    name: str
    content: bytes


@dataclass(frozen=True)
class Recipe:
    with_strata: bool = True
    # Applied in order, after Strata's own.
    patches: tuple[Patch, ...] = ()
    # A fragment that overrides the lab's config.
    config: str = ""
    # With the kernel's own checks, KUnit and fault injection.
    debug: bool = False
    # A whole config, to start from in place of the lab's.
    base: str | None = None
    arch: Arch = X86_64
    # Another version's kernel/ folder builds that version's engine.
    engine: Path = shipped.KERNEL

    @property
    def patch_hash(self) -> str:
        return cache.digest(patch.content for patch in self.patches) if self.patches else ""


WITH_STRATA = Recipe()
DEBUG = Recipe(debug=True)
