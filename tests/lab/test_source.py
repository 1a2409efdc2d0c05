"""The path for distributions other than Debian, against a mirror on the loopback address."""

import functools
import hashlib
import http.server
import io
import os
import tarfile
import threading

import pytest

from strata.kbuild import source
from strata.kbuild.source import debian
from strata.system import cache, host
from strata.system.errors import StrataError


@pytest.fixture
def mirror(tmp_path, empty_cache, monkeypatch):
    root = tmp_path / "mirror"
    for folder in ("v6.x", "v7.x"):
        (root / folder).mkdir(parents=True)
        (root / folder / "sha256sums.asc").write_text("-----BEGIN PGP SIGNED MESSAGE-----\n\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=root)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("STRATA_KERNEL_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(host, "is_debian", lambda: False)
        yield root
        server.shutdown()


def publish(mirror, version):
    path = mirror / f"v{version[0]}.x" / f"linux-{version}.tar.xz"
    with tarfile.open(path, "w:xz") as archive:
        member = tarfile.TarInfo(f"linux-{version}/README")
        member.size = len(version)
        archive.addfile(member, io.BytesIO(version.encode()))
    with path.with_name("sha256sums.asc").open("a") as sums:
        sums.write(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n")
    return path


def fetched(linux):
    return (source.get(linux, print).tree / "README").read_text()


def test_takes_the_newest_release_and_keeps_it(mirror):
    paths = [publish(mirror, version) for version in ("7.3", "7.3.10", "7.3.9", "7.30.1")]
    assert fetched("7.3") == "7.3.10"
    for path in paths:
        path.unlink()
    assert fetched("7.3") == "7.3.10"


def test_default_is_the_newest_series_to_be_had(mirror):
    publish(mirror, "6.12.5")
    assert fetched(None) == "6.12.5"
    with pytest.raises(StrataError, match=r"no source for Linux 7\.3"):
        fetched("7.3")
    publish(mirror, "7.3.1")
    assert fetched(None) == "7.3.1"


def test_a_release_is_pinned_and_named(mirror):
    for version in ("7.3", "7.3.1", "7.3.10"):
        publish(mirror, version)
    assert [fetched(each) for each in ("7.3.1", "7.3.0", "7.3")] == ["7.3.1", "7.3", "7.3.10"]
    assert source.get("7.3.1", print).origin.startswith("linux-7.3.1.tar.xz of kernel.org, SHA")
    with pytest.raises(StrataError, match=r"no source for Linux 7\.3\.2"):
        fetched("7.3.2")


@pytest.mark.parametrize("suite_is_gone", [False, True])
def test_what_debian_has_dropped_comes_from_the_other_archive(mirror, monkeypatch, suite_is_gone):
    def dropped(*arguments):
        if suite_is_gone:
            raise debian.NoSuiteError("cannot read the suite")

    monkeypatch.setattr(host, "is_debian", lambda: True)
    monkeypatch.setattr(debian, "fetch", dropped)
    publish(mirror, "7.3.1")
    assert fetched("7.3") == "7.3.1"


def test_a_series_that_is_left_only_as_a_source_package(tmp_path, monkeypatch):
    versions = ("6.18.9-1~bpo13+1", "6.18.15-1~bpo13+1", "6.19.6-2~bpo13+1", "6.180.1-1")
    programs = {
        "apt-cache": 'case "$*" in *" linux") printf "linux | %s | Sources\\n" $VERSIONS; esac',
        "apt-get": 'for last; do :; done; [ $last = update ] || : >"${last%%-*}.orig.tar.xz"',
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    monkeypatch.setenv("VERSIONS", " ".join(versions))
    monkeypatch.setattr(debian, "mirror", lambda log: "file:/nowhere")

    def origin(wanted):
        found = debian.fetch(wanted, tmp_path, tmp_path / "log")
        return found and found[1].partition(" of Debian's linux ")[2]

    assert [*map(origin, ("6.18", "6.18.9", "6.18.1"))] == [versions[1], versions[0], None]


def test_wrong_checksum_leaves_nothing_behind(mirror):
    path = publish(mirror, "7.3.1")
    good = path.read_bytes()
    path.write_bytes(good[:-9])
    with pytest.raises(StrataError, match="checksum"):
        fetched("7.3")
    assert not [entry for entry in cache.directory("sources").iterdir() if entry.is_dir()]
    path.write_bytes(good)
    assert fetched("7.3") == "7.3.1"


def test_failed_download_names_the_address(mirror):
    publish(mirror, "7.3.1").unlink()
    with pytest.raises(StrataError, match=r"cannot download .*linux-7\.3\.1.*404"):
        fetched(None)
