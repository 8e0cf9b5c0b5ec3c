"""The benchmark's variants must agree, and its harness must notice when they do not."""

import ctypes
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from bench import demo, report
from bench.build import Build
from bench.measure import Measurement, Samples, measure
from bench.page import write_page
from bench.sizes import Size, measure_sizes, shapes
from bench.variants import OURS, PLAIN, SOURCE, Variant, libraries
from bench.workloads import OTHERS, WORKLOADS, Workload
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


def test_the_demo_says_in_a_few_lines_what_was_done():
    said = demo.translation("Diffusion", WORKLOADS["hdiff"]).splitlines()
    assert said[0] == "Diffusion: stencilcc share/examples/hdiff.cpp"
    assert "line buffers" in said[1] and len(said) <= 5


def test_other_results_are_noticed(build, monkeypatch):
    monkeypatch.setattr(Workload, "baseline", WORKLOADS["add_square"].baseline)
    result = measure(small(WORKLOADS["hdiff"]), build, repetitions=1)
    assert result.wrong == [PLAIN]
    assert report.run_times([result]).endswith(f"| DIFFERENT: {PLAIN} |")


@pytest.mark.parametrize(
    ("error", "accepted"), [(1e-14, True), (1e-9, False), (float("nan"), False)]
)
def test_a_peer_may_differ_only_by_rounding(error, accepted, build):
    def peer(fields, build):
        def spoil():
            ctypes.c_double.from_buffer(fields.results[0]).value += error

        yield Variant(
            "peer", "", fields.bind(libraries(fields.workload, build)[PLAIN]), store=spoil
        )

    result = measure(small(WORKLOADS["add_square"]), build, repetitions=2, peers=[peer])
    assert result.fastest_peer.difference > 0
    assert result.wrong == ([] if accepted else ["peer"])


def made_up(workload, seconds):
    return Measurement(
        workload, "native", [Samples(*name.partition("/")[::2], [s]) for name, s in seconds.items()]
    )


def test_the_page_names_the_fastest_peer_and_the_mean(tmp_path):
    seconds = {SOURCE: 9, OURS: 1, "limit": 0.5, "A/slow": 7, "A/fast": 2, "B": 3}
    plain = [1, 1, 1, 4, 4, 4]
    results = [
        made_up(w, {**seconds, PLAIN: s}) for w, s in zip(OTHERS.values(), plain, strict=True)
    ]
    write_page(tmp_path, results, "A machine", "./dev bench")
    page = (tmp_path / "benchmark.md").read_text()
    assert f"| {report.ratio(2)} A | 2.00 | identical |" in page
    assert f"| geometric mean | native |  |  |  | {report.ratio(9)} | {report.ratio(2)} |" in page
    assert "A (fast)" in page and "A (slow)" not in page
    assert ElementTree.parse(tmp_path / "benchmark.svg").getroot().tag.endswith("svg")


def test_sizes_go_from_tiny_to_the_largest(build):
    assert shapes(WORKLOADS["heat"], 8)[-2:] == [(256, 256, 256), (512, 512, 512)]
    sizes = list(measure_sizes(WORKLOADS["vadv"], build, largest=0.001, repetitions=1))
    assert sizes[0].measurement.workload.shape == (8, 8, 8)
    assert report.size_times(sizes).count("| identical |") == len(sizes)


@pytest.mark.parametrize(
    ("better", "ours", "too_slow"),
    [(1e-6, 1.9e-6, False), (1e-3, 1.09e-3, False), (1e-5, 1.2e-5, True)],
)
def test_slower_means_by_both_margins(better, ours, too_slow):
    result = made_up(WORKLOADS["heat"], {SOURCE: 1, PLAIN: better, OURS: ours})
    assert Size(result, calls=1).too_slow == too_slow
