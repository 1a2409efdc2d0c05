"""A short run of each real application. `make smoke` runs these."""

import shutil

import pytest

from strata import workloads

pytestmark = pytest.mark.smoke

HOLD_SNAPSHOT = """
(mariadb --no-defaults --socket=socket -e 'START TRANSACTION WITH CONSISTENT SNAPSHOT;
    DO SLEEP(3600)' &)
"""


@pytest.mark.parametrize(
    ("request_", "operations"),
    [
        ("mongodb:records=5000,operations=200", 200),
        ("mysql:rows=20000,transactions=20", 20),
        ("postgresql:accounts=1,events=2000,lookups=2000,pause=0.1", 2000),
        ("rocksdb:keys=10000,reads=400", 400),
        ("sqlite:rows=2000,logs=2,lookups=20000,pause=0.01", 20000),
        ("sessions:sessions=1000,rows=1000,requests=200", 200),
        ("stress-ng:limit=32M,workers=2,seconds=1", None),
        ("log:lag=16M", 16),
        ("node:servers=2,buffer=64K,seconds=1", None),
        ("memcached:limit=16M,gets=20000", None),
        ("compile:objects=2,jobs=2", 2),
        ("app-switch:memory=128M,apps=6,code=8M,heap=12M,rounds=1", 6),
        ("fio:via=io_uring,access=uniform,size=48M,limit=24M,reads=2000", 2000),
        ("fio:via=mmap,skew=1.2,size=48M,limit=24M,reads=2000", 2000),
    ],
)
def test_application(workload, request_, operations):
    result = workload(request_)
    assert result.throughput > 0
    assert operations in (None, result.operations)
    assert all(result.extra[title] > 0 for title in result.extra if "P99" in title)


def test_mysql_fits_its_disk_when_the_purge_falls_behind(workload, tmp_path):
    # A busy host does this by chance. An open snapshot does it for certain.
    folder = shutil.copytree(workloads.only("mysql").directory, tmp_path / "applications")
    file = folder / "mysql.toml"
    before, after = file.read_text().split("\nscripts=")
    file.write_text(f"{before}{HOLD_SNAPSHOT}scripts={after}")
    assert workload(f"{file}:cache=kernel,limit=128M,transactions=10").operations == 10
