"""What `strata build --deb` makes of a config. tests/system builds and boots the packages."""

import gzip

import pytest
from command import assert_refused, strata

from strata.kbuild import deb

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
    assert deb.read_config(tmp_path / name) == {"CONFIG_64BIT": "y", "CONFIG_CMDLINE": '"a # b"'}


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
    assert deb.absent_keys(config, linux) == ["CONFIG_SYSTEM_REVOCATION_KEYS"]


def test_a_config_asks_for_the_tools_that_it_needs():
    assert deb.PAHOLE in deb.needs({"CONFIG_DEBUG_INFO_BTF": "y"})
    assert deb.PAHOLE not in deb.needs({"CONFIG_DEBUG_INFO_BTF": "n"})
