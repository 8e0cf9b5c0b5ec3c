"""A short campaign with a fixed seed, and checks that the fuzzer can find and shrink a fault."""

import re

import pytest

from fuzz.choices import REWRITES, SCHEDULES, Choices
from fuzz.generator import generate_batches
from fuzz.kernel import kernel_text, program_text
from fuzz.layouts import LayoutGenerator
from fuzz.runner import Setup, check, findings
from fuzz.schedules import Schedules
from fuzz.shrinker import shrink
from support import cuda, gridtools
from support.toolchain import STENCILCC, run

SEED = 1
BATCHES = generate_batches(SEED, count=48)


@pytest.mark.parametrize("number", range(3))
def test_translations_give_the_same_bits(number):
    failure = check(BATCHES[number], Setup(build="quick" if number else "checked"))
    assert failure is None, f"{failure.detail}\nTo shrink it: ./dev fuzz --seed {SEED} --count 48"


@pytest.mark.parametrize("number", range(2))
def test_respelled_kernels_give_the_same_bits(number):
    failure = check(generate_batches(SEED, count=24, respelled=True)[number], Setup(build="quick"))
    assert failure is None, f"{failure.detail}\nTo shrink it: ./dev fuzz --respell --seed {SEED}"


@pytest.mark.parametrize(
    "batch", BATCHES[: 2 if cuda.THOROUGH else 1], ids=lambda batch: batch[0].name
)
def test_cuda_translations_give_the_same_bits(batch):
    failure = check(batch, Setup(build="quick", target="cuda"))
    assert failure is None, (
        f"{failure.detail}\nTo shrink it: ./dev fuzz --target cuda --seed {SEED}"
    )


@pytest.mark.parametrize(
    ("batch", "target", "base"),
    [
        (BATCHES[0], "openmp", "none"),
        (BATCHES[1], "openmp", "openmp"),
        (BATCHES[2], "cuda", "none"),
    ],
)
def test_random_transformations_give_the_same_bits(batch, target, base):
    choices = Choices(SEED, 20, base)
    failure = check(batch, Setup(build="quick", target=target, choices=choices))
    assert failure is None, f"{failure.kind}\n{failure.detail}"
    assert choices.applied.total() > 2 * len(batch)


def test_random_schedules_give_the_same_bits():
    schedules = Schedules(SEED)
    assert len({str(schedules.items(kernel.name)) for kernel in BATCHES[2]}) == len(BATCHES[2])
    failure = check(BATCHES[2], Setup(build="quick", schedules=schedules))
    assert failure is None, f"{failure.kind}\n{failure.detail}"


def test_the_fuzzer_knows_every_transformation():
    listed = re.findall(r"(\w+) \(transformation\)", run(STENCILCC, "--list-passes").stdout)
    assert set(listed) == {*REWRITES, *SCHEDULES["openmp"], *SCHEDULES["cuda"]}


@pytest.mark.skipif(bool(gridtools.absence()), reason=gridtools.absence())
def test_gridtools_translations_give_the_same_bits():
    backends = gridtools.CPU_BACKENDS[: 2 if gridtools.THOROUGH else 1]
    failure = check(BATCHES[0][:4], Setup(build="quick", target="gridtools", backends=backends))
    assert failure is None, (
        f"{failure.detail}\nTo shrink it: ./dev fuzz --target gridtools --seed {SEED}"
    )


def test_mpi_translations_give_the_same_bits():
    setup = Setup(build="quick", target="mpi", choices=Choices(SEED, 4, "mpi"))
    failure = check(BATCHES[1][:6], setup)
    assert failure is None, f"{failure.kind}\n{failure.detail}"
    assert len(setup.unsplit) <= 3


def test_mpi_translations_of_other_layouts_give_the_same_bits():
    setup = Setup(build="quick", target="mpi", grids=((6, "3x2"),))
    failure = check(generate_batches(SEED, count=4, kind=LayoutGenerator)[0], setup)
    assert failure is None, f"{failure.kind}\n{failure.detail}"
    assert len(setup.unsplit) <= 1


def test_a_seed_always_gives_the_same_programs():
    again = generate_batches(SEED, count=48)
    assert list(map(program_text, again)) == list(map(program_text, BATCHES))


def test_a_wrong_translation_is_traced_to_its_kernel(tmp_path, monkeypatch):
    batch = BATCHES[0][:3]
    faulty = tmp_path / "faulty"
    faulty.write_text(
        "#!/bin/sh\n"
        r"""sed -E '/#pragma/d; / kernel1\(.*\{/,/^}/s/\b0\.([0-9])/1.\1/g' "$1" > "$3" """
    )
    faulty.chmod(0o755)
    monkeypatch.setattr("fuzz.runner.STENCILCC", faulty)
    found = [(each.kernels, each.failure.kind) for each in findings(batch)]
    assert found == [([batch[1]], "wrong bits")]


def test_shrinking_leaves_only_what_fails():
    def fails(kernel):
        return "sqrt" in kernel_text(kernel)

    kernels = [kernel for batch in BATCHES for kernel in batch if fails(kernel)]
    largest = max(kernels, key=lambda kernel: len(kernel_text(kernel)))
    small = shrink(largest, fails, seconds=float("inf"))
    assert kernel_text(small).count("sqrt") == 1
    assert len(kernel_text(small)) < len(kernel_text(largest)) / 3
