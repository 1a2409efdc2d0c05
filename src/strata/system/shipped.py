"""Where the engine's source and the guest's are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel has them inside the package, and a checkout beside src/.
_HOME = _PACKAGE if (_PACKAGE / "kernel").is_dir() else _PACKAGE.parents[1]

KERNEL = _HOME / "kernel"
GUEST = _HOME / "guest"
