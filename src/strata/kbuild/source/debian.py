"""Debian's kernel source, fetched by an apt with lists of its own."""

import platform
import re
import tempfile
from pathlib import Path

from strata.kbuild.series import Series, named
from strata.system import apt
from strata.system.errors import StrataError
from strata.system.process import run_logged

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class NoSuiteError(StrataError):
    """The mirror does not answer for the series' suite, as after the suite is retired."""


def fetch(wanted: str, into: Path, log: Path) -> tuple[Path, str] | None:
    """Return the tarball and its origin, or None if the archive lacks the series or release."""
    series = named(wanted)
    package = f"linux-source-{series.name}"
    version = "" if wanted == series.name else f"{wanted.removesuffix('.0')}-"
    found = _take(series, package, version, f"usr/src/{package}.tar.xz", into, log)
    return found or _take_upstream(series, version or f"{series.name}.", into, log)


def extract(series: Series, package: str, member: str, into: Path, log: Path) -> Path | None:
    """Put one file of a package in `into`. Returns None if the series' suite lacks the package."""
    found = _take(series, package, "", member, into, log)
    return found[0] if found else None


def _take(
    series: Series, package: str, version_start: str, member: str, into: Path, log: Path
) -> tuple[Path, str] | None:
    with tempfile.TemporaryDirectory(dir=into) as name:
        scratch = Path(name)
        options = _update(series, "deb", scratch, log)
        if not (version := _newest(options, package, version_start, log)):
            return None
        download = ["apt-get", *options, "download", f"{package}={version}"]
        run_logged(download, log, f"cannot get {package}", cwd=scratch)
        (deb,) = scratch.glob("*.deb")
        run_logged(["dpkg-deb", "-x", deb, scratch], log, f"cannot unpack {deb.name}")
        file = (scratch / member).rename(into / Path(member).name)
        return file, f"{package} {version} of Debian"


def _take_upstream(
    series: Series, version_start: str, into: Path, log: Path
) -> tuple[Path, str] | None:
    """The source package outlives the binary one. Its tarball lacks Debian's patches."""
    with tempfile.TemporaryDirectory(dir=into) as name:
        scratch = Path(name)
        options = _update(series, "deb-src", scratch, log)
        if not (version := _newest(options, "linux", version_start, log)):
            return None
        download = ["apt-get", *options, "source", "--download-only", "--only-source"]
        run_logged([*download, f"linux={version}"], log, "cannot get the source", cwd=scratch)
        (tarball,) = scratch.glob("*.orig.tar.xz")
        return tarball.rename(into / tarball.name), f"{tarball.name} of Debian's linux {version}"


def _update(series: Series, kind: str, scratch: Path, log: Path) -> list[str]:
    """Returns the options for an apt that knows the series' suite."""
    target = "Packages" if kind == "deb" else "Sources"
    source = f"{mirror(log)} {series.debian_suite} main"
    options = apt.private(scratch, f"{kind} [signed-by={KEYRING} target={target}] {source}\n")
    update = ["apt-get", *options, "--error-on=any", "update"]
    try:
        run_logged(update, log, f"cannot read Debian's {series.debian_suite}")
    except StrataError as error:
        raise NoSuiteError(str(error)) from error
    return options


def _newest(options: list[str], package: str, version_start: str, log: Path) -> str | None:
    listed = run_logged(["apt-cache", *options, "madison", package], log, "apt-cache failed")
    versions = re.findall(rf"^ *{re.escape(package)} \| +(\S+)", listed, re.MULTILINE)
    return max(
        (each for each in versions if each.startswith(version_start)),
        key=lambda each: [*map(int, re.findall(r"\d+", each))],
        default=None,
    )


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
