"""The benchmark's variants must agree, and its harness must notice when they do not."""

from dataclasses import replace

import pytest

from bench import report
from bench.build import Build
from bench.measure import measure
from bench.variants import PLAIN
from bench.workloads import WORKLOADS
from support.toolchain import GCC


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return Build(GCC, "native", tmp_path_factory.mktemp("bench"))


def small(workload):
    return replace(workload, shape=(11, 21, 37)[-len(workload.shape) :])


@pytest.mark.parametrize("name", WORKLOADS)
def test_variants_agree(name, build):
    result = measure(small(WORKLOADS[name]), build, repetitions=1)
    assert result.wrong == []
    assert report.run_times([result]).endswith("| identical |")


def test_other_results_are_noticed(build):
    mismatched = replace(small(WORKLOADS["hdiff"]), kernel="add_square")
    result = measure(mismatched, build, repetitions=1)
    assert result.wrong == [PLAIN]
    assert report.run_times([result]).endswith(f"| DIFFERENT: {PLAIN} |")
