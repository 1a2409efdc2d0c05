"""What `strata build --deb` makes of a config. tests/system builds and boots the packages."""

import gzip
import re
import subprocess

import pytest
from command import assert_refused, strata

from strata.kbuild import deb, installable, named_files, rpm
from strata.system import host
from strata.system.errors import StrataError

CONFIG = '# Linux/x86 6.1.0 Kernel Configuration\nCONFIG_64BIT=y\nCONFIG_CMDLINE="a # b"\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config", CONFIG.encode()),
        ("config", CONFIG.replace("\n", " \r\n").encode("utf-8-sig")),
        ("config.gz", gzip.compress(CONFIG.encode())),
    ],
    ids=["clean", "from-windows", "packed"],
)
def test_a_config_as_it_is_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert installable.read_config(tmp_path / name) == {
        "CONFIG_64BIT": "y",
        "CONFIG_CMDLINE": '"a # b"',
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config", b"# CONFIG_64BIT is not set\n", "32-bit"),
        ("config", b"# Linux/i386 6.1.0 Kernel Configuration\nCONFIG_SMP=y\n", "32-bit"),
        ("config", CONFIG.replace("x86", "arm64").encode(), "for arm64"),
        ("config", b"# nothing\n", "sets no options"),
        ("config", b"CONFIG_SMP=y\nsmp on\n", "line 2"),
        ("config.gz", gzip.compress(CONFIG.encode(), mtime=0)[:-9], "cannot unpack"),
        ("config.gz", gzip.compress(b"\n" * 2**22, mtime=0), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_config_that_is_refused_before_any_download(tmp_path, empty_cache, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert_refused(strata("build", "--deb", "--config", tmp_path / name), cause)
    assert not empty_cache.exists()


def test_options_that_do_not_go_together():
    assert_refused(strata("build", "--deb", "--debug"), "--debug")
    assert_refused(strata("build", "--deb", "--rpm"), "not both")
    assert_refused(strata("build", "--config", "config"), "--deb")


def test_only_keys_that_are_not_there_are_left_out(linux, tmp_path):
    (tmp_path / "mine.pem").touch()
    config = {
        "CONFIG_MODULE_SIG_KEY": '"certs/signing_key.pem"',
        "CONFIG_SYSTEM_TRUSTED_KEYS": f'"{tmp_path}/mine.pem"',
        "CONFIG_SYSTEM_REVOCATION_KEYS": '"debian/theirs.pem"',
    }
    assert installable.absent_keys(config, linux) == ["CONFIG_SYSTEM_REVOCATION_KEYS"]


def test_a_distributions_own_files_are_left_out(tmp_path):
    kept = {"CONFIG_SMP": "y", "CONFIG_SYSTEM_TRUSTED_KEYS": "n", "CONFIG_INITRAMFS_SOURCE": '""'}
    theirs = {"CONFIG_EFI_SBAT_FILE": '"kernel.sbat"', "CONFIG_LOGO_LINUX_MONO_FILE": '"hat.pbm"'}
    assert named_files.absent(kept | theirs, tmp_path) == list(theirs)
    assert named_files.settled(kept | theirs, tmp_path) == kept


def test_a_file_in_the_tree_is_found_from_the_objects_directory(tmp_path):
    (tmp_path / "kernel.sbat").touch()
    settled = named_files.settled({"CONFIG_EFI_SBAT_FILE": '"kernel.sbat"'}, tmp_path)
    assert settled == {"CONFIG_EFI_SBAT_FILE": f'"{tmp_path}/kernel.sbat"'}


def test_a_file_that_the_machine_needs_is_not_left_out(tmp_path):
    (tmp_path / "blobs").mkdir()
    (tmp_path / "blobs/a.bin").touch()
    config = {"CONFIG_EXTRA_FIRMWARE": '"a.bin b.bin"', "CONFIG_EXTRA_FIRMWARE_DIR": '"blobs"'}
    with pytest.raises(StrataError, match=r"CONFIG_EXTRA_FIRMWARE: cannot read .*blobs/b\.bin"):
        named_files.absent(config, tmp_path)
    (tmp_path / "blobs/b.bin").touch()
    assert named_files.settled(config, tmp_path) == config


def test_every_option_that_asks_for_a_file_is_known(linux):
    folders = ["arch/x86", "block", "certs", "crypto", "drivers", "fs", "init", "kernel", "lib"]
    folders += ["mm", "net", "security", "sound", "usr"]
    command = ["grep", "-rhE", "--include=Kconfig*", r'^config |^\s+string "', *folders]
    prompts = re.findall(
        r"config (\w+)\n\s+string (.*)", subprocess.check_output(command, cwd=linux.tree, text=True)
    )
    asks = re.compile(r"(?i)\bfile|path|directory|blobs|X\.509|preloaded|whitelist|policy").search
    read_at_run_time = {"DEFAULT_INIT", "MODPROBE_PATH", "UEVENT_HELPER_PATH", "IMA_X509_PATH"}
    read_at_run_time |= {"EVM_X509_PATH", "STATIC_USERMODEHELPER_PATH"}
    names = {name for name, prompt in prompts if asks(prompt) and "TOMOYO" not in name}
    known = {*named_files.DISPENSABLE, *named_files.ESSENTIAL, "CONFIG_EXTRA_FIRMWARE_DIR"}
    assert "MODULE_SIG_KEY" in names
    assert {f"CONFIG_{name}" for name in names - read_at_run_time} <= known


@pytest.mark.parametrize(
    ("option", "value", "tool"),
    [
        ("BUILTIN_MODULE_RANGES", "y", "gawk"),
        ("KERNEL_BZIP2", "y", "bzip2"),
        ("INITRAMFS_COMPRESSION_LZ4", "y", "lz4"),
        ("DRM_MSM", "m", "python3"),
    ],
)
def test_a_tool_that_the_build_calls_late_is_asked_for_first(option, value, tool):
    added = set(rpm.needs({f"CONFIG_{option}": value})) - set(rpm.needs({}))
    assert [need.name for need in added] == [tool]


def test_a_config_asks_for_the_tools_that_it_needs():
    assert host.PAHOLE in deb.needs({"CONFIG_DEBUG_INFO_BTF": "y"})
    assert host.PAHOLE not in deb.needs({"CONFIG_DEBUG_INFO_BTF": "n"})
