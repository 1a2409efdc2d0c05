"""The packages, on a Debian that the test makes. Making it takes root."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from command import strata

from strata.kbuild.source import debian
from strata.system import cache, host
from strata.system.process import new_log, run_logged

pytestmark = pytest.mark.system

HERE = Path(__file__).parent
PACKAGES = "systemd-sysv,udev,initramfs-tools,stress-ng,linux-perf,bpftrace"
UNIT = """
[Unit]
After=multi-user.target
SuccessAction=poweroff
FailureAction=poweroff
[Service]
ExecStart=/bin/bash /pressure.sh
StandardOutput=file:/dev/ttyS1
StandardError=file:/dev/console
"""


@pytest.fixture(scope="module")
def packages(kernel, tmp_path_factory):
    out = tmp_path_factory.mktemp("packages")
    labs = kernel.image.with_name("config").read_text().splitlines(True)
    stock = "".join(line for line in labs if "CONFIG_STRATA" not in line)
    (out / "config").write_text(stock + (HERE / "reduced.config").read_text())
    run = strata("build", "--deb", "--config", out / "config", "--out", out)
    assert run.returncode == 0, run.stderr
    assert "sudo apt install" in run.stderr
    assert "Leaving out CONFIG_SYSTEM_TRUSTED_KEYS" in run.stderr
    return [Path(line) for line in run.stdout.splitlines()]


def bootstrap(into):
    host.require([host.Need("mmdebstrap", ("mmdebstrap",) * 3)])
    log = new_log(cache.directory("logs") / "debian-root.log")
    command = ["mmdebstrap", "--variant=apt", f"--include={PACKAGES}", "bookworm", into / "root"]
    run_logged([*command, f"deb {debian.mirror(log)} bookworm main"], log, "no Debian")


@pytest.fixture(scope="module")
def installed(packages, tmp_path_factory):
    """A root directory with the packages installed, and its image beside it."""
    base = cache.entry(cache.directory("packages") / f"root-{cache.digest([PACKAGES])}", bootstrap)
    root = tmp_path_factory.mktemp("debian") / "root"
    subprocess.run(["cp", "-a", base / "root", root], check=True)
    for file in (*packages, HERE / "pressure.sh"):
        shutil.copy(file, root)
    (root / "etc/systemd/system/pressure.service").write_text(UNIT)
    (root / "etc/initramfs-tools/conf.d/quick").write_text("COMPRESS=gzip\nCOMPRESSLEVEL=1\n")
    install = ["chroot", root, "dpkg", "--install", *(each.name for each in packages)]
    subprocess.run(install, check=True)
    subprocess.run(["mkfs.ext4", "-q", "-d", root, root.with_name("disk"), "2G"], check=True)
    return root


def boot(root, out, *arguments):
    (image,), (initrd,) = (root.glob(f"boot/{name}-*") for name in ("vmlinuz", "initrd.img"))
    words = "root=/dev/vda rw console=ttyS0 panic=-1 no_timer_check systemd.wants=pressure.service"
    command = [
        *("qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot", "-m", "384M"),
        *("-kernel", image, "-initrd", initrd, "-append", " ".join([words, *arguments])),
        *("-drive", f"if=virtio,format=raw,snapshot=on,file={root.with_name('disk')}"),
        *("-drive", "if=virtio,driver=null-co,size=1G,read-zeroes=on,snapshot=on"),
        *("-serial", "file:console", "-serial", "file:figures"),
    ]
    subprocess.run(command, cwd=out, check=True, timeout=1800)
    console = (out / "console").read_text(errors="replace")
    lines = (line.strip().partition(" ") for line in (out / "figures").read_text().splitlines())
    figures = {name: value.strip() for name, _, value in lines}
    print(figures)

    assert not re.search(r"WARNING:|BUG:|Oops", console)
    assert figures["status"] == "0", console[-3000:]
    assert figures["release"].endswith("-strata")
    assert (figures["init"], figures["package"]) == ("systemd", "installed")
    assert (figures["failed_units"], figures["oom_kill"]) == ("0", "0")
    assert int(figures["lru_gen"], 16) & 1
    assert min(int(figures[name]) for name in ("pswpout", "pgsteal_file", "pgsteal_kswapd")) > 5000
    return figures


def test_the_packages_replace_nothing_of_debians(packages):
    names = [path.name.partition("_")[0] for path in packages]
    assert [re.sub(r"-[\d.]+-", "-N-", name) for name in names] == [
        "linux-image-N-strata",
        "linux-headers-N-strata",
    ]


def test_it_boots_with_strata_on_and_can_be_traced(installed, tmp_path):
    figures = boot(installed, tmp_path)
    assert (figures["announced"], figures["files"]) == ("1", "2")
    assert int(figures["condemned"]) > 10_000

    for event in ("aging", "balance", "eviction", "admission", "heat"):
        assert figures[f"strata:strata_{event}:"].startswith("cgroup=")
    assert f"cgroup={figures['cgroup']} type=file dev=" in figures["big_evicted"]
    assert re.search(r"origin=(tier\d|protected|unread)$", figures["big_evicted"])
    assert int(figures[f"@[{figures['inode']}]:"]) > 1000


def test_with_strata_off_it_is_the_stock_kernel(installed, tmp_path):
    figures = boot(installed, tmp_path, "strata=off")
    assert (figures["announced"], figures["files"]) == ("0", "0")


def test_purging_leaves_no_kernel(installed, packages, tmp_path):
    subprocess.run(["cp", "-a", installed, tmp_path], check=True)
    names = [path.name.partition("_")[0] for path in packages]
    subprocess.run(["chroot", tmp_path / "root", "dpkg", "--purge", *names], check=True)
    assert list(installed.glob("boot/*strata*"))
    assert not list(tmp_path.glob("root/boot/*strata*"))
