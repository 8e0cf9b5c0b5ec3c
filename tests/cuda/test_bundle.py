"""The folder for a machine with a GPU, as far as it can be tried without one."""

import re

import pytest

from gpu_bundle.write import FILES, WORKLOADS, write_bundle
from support import gridtools
from support.cuda import NVCC, build_for_stand_in
from support.programs import FOLDER, Program
from support.toolchain import TEST_ENVIRONMENT, run

needs_nvcc = pytest.mark.skipif(NVCC is None, reason="nvcc is not installed")
EXACT = Program(FOLDER / "core/thomas_columns.c")
CLOSE = Program(FOLDER / "existing/globals_and_small_arrays.cpp")


def test_only_a_case_that_calls_pow_has_a_tolerance(tmp_path):
    write_bundle(tmp_path, [EXACT, CLOSE])
    assert re.findall(r"_TOLERANCE = (.*)", (tmp_path / "cases.mk").read_text()) == ["0", "1e-6"]


@pytest.mark.parametrize("with_peer", [False, *([True] if gridtools.THOROUGH else [])])
def test_the_benchmark_gets_the_same_results_from_each_version(with_peer, tmp_path):
    write_bundle(tmp_path, [])
    whole = tmp_path / "whole.cu"
    parts = [*sorted((tmp_path / "kernels").glob("*.cu")), "bench.cu", "gridtools.cu"]
    whole.write_text("".join(f'#include "{part}"\n' for part in parts))
    whole.with_suffix(".host.c").write_text('#include "kernels/naive_hdiff.host.c"\n')
    build = gridtools.build_gpu_for_stand_in if with_peer else build_for_stand_in
    build(whole, "-DSTENCIL_STRICT", into=tmp_path / "bench")
    table = run(tmp_path / "bench", "9", "7", "5", "1", env=TEST_ENVIRONMENT).stdout
    assert table.count("identical") == len(WORKLOADS)
    assert table.count("x | identical") == with_peer * len(WORKLOADS)


@needs_nvcc
@pytest.mark.skipif(not gridtools.THOROUGH, reason="GRIDTOOLS_TESTS=all asks for this slow build")
def test_make_builds_the_benchmark(tmp_path):
    write_bundle(tmp_path, [])
    assert "warning" not in run("make", "ARCH=sm_90", "bin/bench", cwd=tmp_path).stderr


@needs_nvcc
def test_make_builds_a_case_and_checks_it_only_on_a_device(tmp_path):
    write_bundle(tmp_path, [CLOSE])
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    result = run("make", "ARCH=sm_80", cwd=tmp_path, env=hidden, check=False)
    assert result.returncode != 0
    assert "There is no GPU" in result.stderr
    result = run("make", "ARCH=sm_80", "checked", cwd=tmp_path, env=hidden, check=False)
    assert "there is no CUDA device" in result.stderr
    assert not list(tmp_path.glob("results/*.checked"))
    for name, text in {"a": "x 1.0", "near": "x 1.0000001", "short": "x"}.items():
        (tmp_path / name).write_text(text)
    agree = [
        run("bin/compare", "a", other, tolerance, cwd=tmp_path, check=False).returncode == 0
        for other, tolerance in (("a", "0"), ("near", "1e-6"), ("near", "0"), ("short", "1e-6"))
    ]
    assert agree == [True, True, False, False]


# It makes a program of a source that is a shell script.
SCRIPT_COMPILER = """\
for word; do
  case $word in *.cu) source=$word ;; esac
  [ "$last" = -o ] && output=$word
  last=$word
done
grep -q broken $source && exit 1
(echo '#!/bin/sh'; cat $source) > $output && chmod +x $output
"""


def test_make_runs_the_benchmark_first_and_goes_on_after_failures(tmp_path):
    cases = {"broken": "broken", "wrong": "echo 2", "endless": "exec sleep 60", "right": "echo 1"}
    files = {
        "compiler": SCRIPT_COMPILER,
        "compare.cu": '[ $1 = --device ] || cmp "$1" "$2"',
        "bench.cu": "ls results | grep -v bench; echo timed",
        "gridtools.cu": "",
        "cases.mk": f"CASES = {' '.join(cases)}",
        **{f"cases/{name}.cu": text for name, text in cases.items()},
        **{f"cases/{name}.expected": "1\n" for name in cases},
    }
    (tmp_path / "cases").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = ["make", "NVCC=sh compiler", "SECONDS=2"]
    (tmp_path / "Makefile").symlink_to(FILES / "Makefile")
    result = run(*command, cwd=tmp_path, check=False)
    assert result.returncode != 0
    assert (tmp_path / "results/bench.md").read_text() == "timed\n"
    assert re.findall(r"Not passed: results/(\w+)", result.stdout) == ["broken", "wrong", "endless"]
    assert "2 of 5 passed." in result.stdout
