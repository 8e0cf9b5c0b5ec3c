"""Schedules, storages and a transformation from plug-ins, run against the source."""

import re
from collections import Counter
from pathlib import Path

import pytest

from support.plugins import INCLUDE, INPUTS, built, expected, printed
from support.programs import FOLDER
from support.projects import write
from support.toolchain import EXAMPLES, run

pytestmark = pytest.mark.xdist_group("plugins")

MAPS = INPUTS / "maps.c"


@pytest.fixture
def translate(stencilcc):
    def call(*choices, source=MAPS, pipeline="none", flags=()):
        applied = [f"--apply={choice}" for choice in choices]
        output = Path("out").with_suffix(source.suffix)
        arguments = [source, INCLUDE, "--pipeline", pipeline, *applied, *flags, "-Werror"]
        stencilcc("backwards fuse_for_cache probes", *arguments, "-o", output)
        return output.read_text()

    return call


def test_the_backwards_example_is_short():
    assert len((EXAMPLES / "plugins/backwards.cpp").read_text().splitlines()) < 60


@pytest.mark.parametrize(("pipeline", "flags"), [("none", []), ("openmp", ["--verify"])])
def test_maps_give_the_same_bits_backwards(translate, pipeline, flags):
    text = translate("Backwards(apply=repeatedly)", pipeline=pipeline, flags=flags)
    assert text.count("_trip-- > 0") >= 8
    assert printed(built("out.c")) == expected(MAPS)


def test_a_strided_map_does_run_backwards(translate):
    """The promise is false, so the order shows."""
    source = write(
        "order.cpp",
        """
        #include <cstdio>
        #include <stencil/stencil.h>
        #pragma stencil kernel
        void last(const int* slot, int* seen) {
        #pragma stencil map
          for (auto [i] : stencil::map({3, 20, 4})) seen[slot[i]] = seen[slot[i]] * 100 + i;
        }
        int main() {
          int slot[20] = {}, seen = 0;
          last(slot, &seen);
          std::printf("%d", seen);
        }
        """,
    )
    translate("Backwards", source=source)
    assert printed(built("out.cpp")) == "1915110703"


def test_a_map_may_overwrite_its_start(translate):
    source = write(
        "start.c",
        """
        #include "case.h"
        #pragma stencil kernel
        void from(int n, const int* start, int* a) {
        #pragma stencil map
          for (int i = start[0]; i < n; ++i) a[i] += i;
        }
        int main(void) {
          int a[8] = {0, 0, 0, 0, 0, 2};
          from(8, a + 5, a);
          SHOW(a, 8);
        }
        """,
    )
    assert "i_trip" in translate("Backwards", source=source)
    assert printed(built("out.c")) == expected(source)


@pytest.mark.parametrize("schedule", ["Backwards", "Dynamic"])
def test_a_loop_with_a_dependence_is_refused(stencilcc, schedule):
    choice = f"--apply={schedule}(kernel=running_sum)"
    result = stencilcc("backwards probes", MAPS, INCLUDE, "--pipeline=none", choice, check=False)
    assert result.returncode == 1
    assert "the store to a[i] (line 28) may meet the read of a[i - 1]" in result.stderr


def test_a_schedule_that_a_rewrite_makes_illegal_is_dropped(stencilcc):
    source = write(
        "two.c",
        """
        #pragma stencil kernel
        void two(int n, double* a, double* b) {
          for (int i = 1; i < n; ++i) a[i] *= 2;
          for (int i = 1; i < n; ++i) b[i] += b[i - 1];
        }
        """,
    )
    choices = ["--pipeline=none", "--apply=Backwards", "--apply=StateFusion"]
    result = stencilcc("backwards", source, *choices)
    assert "the i loop cannot have the schedule Backwards" in result.stderr
    assert "_trip" not in result.stdout


def test_a_schedule_stays_with_its_loop_through_tiling(translate):
    text = translate("Backwards(kernel=rows)", "StripMining(kernel=rows, tile_size=3)")
    assert re.search(r"j_tile \+= 3\) {\s+for \(long j_trip", text)
    assert printed(built("out.c")) == expected(MAPS)


def test_a_schedule_with_its_own_rule_and_an_inner_default(translate):
    kernels = ("running_sum", "rows")
    text = translate(*(f"InOrder(kernel={name})" for name in kernels), pipeline="openmp")
    assert text.count("  in_order();") == 2 and text.count("void in_order(") == 1
    assert "#pragma omp" not in text.partition("int running_sum_tuned")[2]
    assert "#pragma omp" in translate(pipeline="openmp").partition("int running_sum_tuned")[2]
    assert "in_order" not in translate()


def test_a_schedule_with_threads_hands_down_vectors_and_a_storage(translate):
    text = translate("Dynamic(kernel=rows)")
    assert "schedule(dynamic)" in text and "#pragma omp simd" in text
    assert re.search(r"sizeof\(double\),\s+stencil_threads\(\),\s+traced_allocate", text)
    result = run(built("out.c"), env={"OMP_NUM_THREADS": "3", "PROBE_TRACE": "1"})
    assert result.stdout == expected(MAPS) and "allocate" in result.stderr


def test_later_passes_leave_a_loop_with_its_own_threads_alone(translate):
    text = translate("Dynamic(apply=everywhere)", pipeline="openmp")
    assert text.count("schedule(dynamic)") == text.count("omp parallel") >= 5
    assert printed(built("out.c")) == expected(MAPS)


def test_threads_are_not_started_within_threads(stencilcc):
    choices = ["--apply=LoopToMap(kernel=rows)", "--apply=Dynamic(kernel=rows, loop=i)"]
    result = stencilcc("probes", MAPS, INCLUDE, "--pipeline=none", *choices, check=False)
    assert result.returncode == 1 and "a loop around it has threads" in result.stderr


def test_a_storage_allocates_copies_and_releases(translate):
    translate("Traced(array=row)")
    result = run(built("out.c"), env={"PROBE_TRACE": "1"})
    assert result.stdout == expected(MAPS)
    calls = Counter(result.stderr.split())
    assert calls["allocate"] == calls["release"] == result.stdout.count("c[")
    sizes = [int(size) // 8 for size in re.findall(r"^a\[(\d+)\]", result.stdout, re.M)]
    assert calls["in"] == calls["out"] == sum(size // 4 for size in sizes)


def test_the_original_runs_when_an_allocation_fails(translate):
    translate("InLocalStorage(kernel=rows, array=a)", "Traced(apply=everywhere)")
    result = run(built("out.c", strict=False), env={"PROBE_TRACE": "1", "PROBE_REFUSE": "2"})
    assert result.stdout == expected(MAPS)
    assert result.stderr.startswith(
        "allocate\n"
        "stencilcc: warning: rows runs its original code: there is no memory for its work space\n"
        "release\n"
    )


def test_a_copy_that_shares_a_loops_threads_stays_a_loop(translate):
    source = write(
        "copy.c",
        """
        #pragma stencil kernel
        void turn(int n, double a[n][n]) {
          double held[n][n];
          for (int j = 0; j < n; ++j)
            for (int i = 0; i < n; ++i) held[j][i] = a[j][i];
          for (int j = 0; j < n; ++j)
            for (int i = 0; i < n; ++i) a[j][i] = held[i][j];
        }
        """,
    )
    assert "traced_in(&held" in translate("Traced", source=source)
    text = translate("Traced", "MapCollapse", source=source)
    assert "collapse(2)" in text and "traced_in(&held" not in text


def test_another_target_names_the_schedule(stencilcc):
    result = stencilcc(
        "backwards", MAPS, INCLUDE, "--target=cuda", "--apply=Backwards", "-o", "o.cu", check=False
    )
    assert result.returncode == 1 and "Backwards" in result.stderr


def test_fuse_for_cache_makes_one_tiled_nest(translate):
    source = FOLDER / "core/hdiff_scratch.c"
    text = translate("FuseForCache(cache_kib=1)", source=source)
    tuned = text[: text.index("STENCIL_END")]
    # Five rows of the input, and one each of two other fields.
    assert f"i_tile += {1024 // (7 * 8) // 8 * 8})" in tuned and tuned.count("for (") == 4
    assert printed(built("out.c")) == expected(source)


def test_fuse_for_cache_is_refused_where_its_parts_are(stencilcc):
    choices = ["--pipeline=none", "--apply=FuseForCache"]
    result = stencilcc("fuse_for_cache", EXAMPLES / "jacobi.c", *choices, check=False)
    assert result.returncode == 1 and "may meet" in result.stderr
