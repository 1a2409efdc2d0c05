"""A BPF program's say in heat. Only the debug kernel has BPF."""

import re

import pytest

from soak import bpf, rounds
from tests.guest.harness import Guests

pytestmark = pytest.mark.debug

HEADERS = bpf.EXAMPLE.read_text().partition("struct {")[0]

# Two pods of one container each. Either's set would fit, and the two do not.
TWO_PODS = """
    cp /job/*.o /run; make_cgroup node 12M
    for pod in a b; do plain_disk $pod 8; make_cgroup node/$pod; make_cgroup node/$pod/app; done
    exec 4</dev/a 5</dev/b
    register() { host bpftool struct_ops register /run/$1.o >&2; }
    unregister() { host bpftool struct_ops unregister name $1 >&2; }
    contest() {
        for round in 1 2 3 4 5 6; do
            [ $round != 4 ] || { a=$(pages_read a); b=$(pages_read b); }
            for pod in a b; do
                inside node/$pod/app workset open /dev/$pod 8M seed $((n += 1)) random 1500
            done
        done
        report $1.a $(($(pages_read a) - a)); report $1.b $(($(pages_read b) - b))
        echo $1 $(cat $CGROUPS/node/a/app/memory.strata_heat)
    }
"""


@pytest.fixture
def guest(debug_kernel, tmp_path_factory):
    return Guests(debug_kernel, tmp_path_factory).script


def program(level="return given;", decay="return given;", before=""):
    source = HEADERS + before
    for name, body in (("level", level), ("decay", decay)):
        source += f"""
            SEC("struct_ops/{name}")
            int BPF_PROG(its_{name}, struct strata_heat_figures *figures, int given) {{ {body} }}
        """
    members = ".level = (void *)its_level, .decay = (void *)its_decay"
    return bpf.compiled(source + f'SEC(".struct_ops") struct strata_heat_ops it = {{ {members} }};')


def test_a_critical_pod_pays_last_until_the_program_is_unloaded(guest):
    figures = guest(
        TWO_PODS
        + """
        contest before
        register example; id=$(stat -c %i $CGROUPS/node/a)
        host bpftool map update name critical \
            key $(for n in $(seq 0 7); do echo $((id >> 8 * n & 255)); done) value 1
        contest loaded
        unregister pay_last; contest settling; contest after
        """,
        files={"example.o": bpf.compiled(bpf.EXAMPLE.read_text())},
    )
    print(figures)
    assert figures["loaded.a"] < figures["before.a"] / 3
    assert figures["loaded.b"] > figures["before.b"]
    for phase in ("before", "after"):
        assert 1 / 2 < figures[f"{phase}.a"] / figures[f"{phase}.b"] < 2


def test_a_program_sets_the_decay(guest):
    said = guest(
        TWO_PODS + "contest before; register forgetful; contest loaded",
        files={"forgetful.o": program(decay="return ~0;")},
    ).stdout
    before, loaded = map(int, re.findall(r"evicted=(\d+)", said))
    assert 0 < loaded < before / 4


def test_no_answer_keeps_memory_from_reclaim(guest):
    programs = {
        "hot.o": program("return 1;", "return 0;"),
        "wild.o": program("return bpf_get_prandom_u32() % 7 - 3;", "return bpf_get_prandom_u32();"),
    }
    figures = guest(
        TWO_PODS
        + """
        make_cgroup node/greedy
        for name in hot wild; do
            register $name; contest $name
            inside node/greedy workset anon 10M touch 0 10M
            report $name.left $(($(usage node/a) + $(usage node/b)))
            unregister it
        done
        """,
        files=programs,
    )
    assert max(figures["hot.left"], figures["wild.left"]) < 2 * 2**20


def test_a_program_that_could_stall_or_write_is_refused(guest):
    spin = "for (int i = 0; i < {}; i++) given += bpf_get_prandom_u32(); return given;"
    nothing = "static long nothing(__u32 index, void *data) { return 0; }"
    programs = {
        "short": program(spin.format(100)),
        "long": program(spin.format(2000)),
        "looping": program("return bpf_loop(1 << 23, nothing, 0, 0);", before=nothing),
        "calling": program("return any(given);", before="__noinline int any(int n) { return -n; }"),
        "signalling": program("return bpf_send_signal(9);"),
        "writing": program("figures->size = 0; return given;"),
    }
    figures = guest(
        f"""{TWO_PODS}
        for name in {" ".join(programs)}; do
            if register $name; then
                register $name || echo only one
                unregister it; echo $name
            fi
        done
        report told $(dmesg | grep -c 'strata: a heat program may')
        """,
        files={f"{name}.o": content for name, content in programs.items()},
    )
    assert figures.stdout.splitlines() == ["only one", "short"]
    assert figures["told"] >= 2


def test_the_soak_unloads_a_program_whatever_its_name(guest):
    said = guest(
        """
        cp /job/other.o /run; mkdir /programs
        printf '#!/bin/sh\\n. /lib.sh; host bpftool "$@"' >/programs/bpftool
        chmod +x /programs/bpftool
        host bpftool struct_ops register /run/other.o; host bpftool struct_ops list
        timeout 60 sh -ec '. /job/steps.sh; unload_heat_program'
        echo unloaded; host bpftool struct_ops list
        """,
        files={"other.o": program(), "steps.sh": (rounds.HERE / "steps.sh").read_bytes()},
    ).stdout
    assert re.fullmatch(r"\d+: it +strata_heat_ops *\nunloaded\n", said)
