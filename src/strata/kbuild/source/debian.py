"""Debian's linux-source package, fetched by an apt with lists of its own."""

import platform
import tempfile
from pathlib import Path

from strata.kbuild.series import Series
from strata.system import apt
from strata.system.errors import StrataError
from strata.system.process import run_logged

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def fetch(series: Series, into: Path, log: Path) -> Path | None:
    """Return the source tarball, or None if the archive lacks the series."""
    package = f"linux-source-{series.name}"
    return extract(series, package, f"usr/src/{package}.tar.xz", into, log)


def extract(series: Series, package: str, member: str, into: Path, log: Path) -> Path | None:
    """Put one file of a package in `into`. Returns None if the series' suite lacks the package."""
    with tempfile.TemporaryDirectory(dir=into) as name:
        scratch = Path(name)
        source = f"{mirror(log)} {series.debian_suite} main"
        options = apt.private(scratch, f"deb [signed-by={KEYRING} target=Packages] {source}\n")
        run_logged(
            ["apt-get", *options, "--error-on=any", "update"],
            log,
            f"cannot read Debian's {series.debian_suite}",
        )
        listed = run_logged(["apt-cache", *options, "pkgnames", package], log, "apt-cache failed")
        if package not in listed.split():
            return None
        run_logged(
            ["apt-get", *options, "download", package], log, f"cannot get {package}", cwd=scratch
        )
        (deb,) = scratch.glob("*.deb")
        run_logged(["dpkg-deb", "-x", deb, scratch], log, f"cannot unpack {deb.name}")
        return (scratch / member).rename(into / Path(member).name)


def mirror(log: Path) -> str:
    """The system's own mirror: the one that serves its release."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    fields = "$(REPO_URI) $(RELEASE) $(COMPONENT) $(ORIGIN)"
    # The origin is known only once the system's lists have been fetched.
    for flags in ([], ["--no-release-info"]):
        listing = ["apt-get", "indextargets", *flags, "--format", fields]
        for line in run_logged(listing, log, "cannot read apt's sources").splitlines():
            match line.split():
                case [uri, suite, "main", "Debian" | "$(ORIGIN)"] if suite in (
                    release,
                    *("oldstable", "stable", "testing", "unstable", "sid"),
                ):
                    return uri
    raise StrataError("apt's sources name no Debian mirror; pass a source tree to --linux", log)
