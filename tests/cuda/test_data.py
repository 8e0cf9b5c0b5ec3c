"""Where the CUDA output finds its arrays, what it copies, and how it fails."""

import re

import pytest

from support.cuda import NVCC, TARGET, build_for_stand_in, build_with_nvcc
from support.programs import FOLDER
from support.toolchain import GCC, ROOT, STENCILCC, TEST_ENVIRONMENT, run

SOURCE = ROOT / "tests/cuda/inputs/model.cpp"
BYTES = 40 * 50 * 8
# The tests share one build, which each process would otherwise make for itself.
pytestmark = pytest.mark.xdist_group("model")


class Model:
    def __init__(self, folder):
        self.output, self.binary = folder / "model.cu", folder / "model"
        run(STENCILCC, SOURCE, *TARGET, "-Werror", f"-I{FOLDER}", "-o", self.output)
        build_for_stand_in(self.output, f"-I{FOLDER}", into=self.binary)
        includes = (f"-I{FOLDER}", f"-I{ROOT}/share/include")
        self.source = GCC.build_source(SOURCE, *includes, into=folder / "source")

    def start(self, place, task, **env):
        return run(self.binary, place, task, check=False, env={**TEST_ENVIRONMENT, **env})

    def check(self, place, task, **env):
        """Compares it with the source. Returns its messages."""
        result = self.start(place, task, **env)
        assert result.returncode == 0, result.stderr
        assert result.stdout == run(self.source, place, task).stdout
        return result.stderr

    def counts(self, place, task):
        messages = self.check(place, task, STAND_IN_COUNTS="1")
        assert messages.startswith("stand-in:"), messages
        return {name: int(n) for n, name in re.findall(r"(\d+) ([a-z ]+)", messages)}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Model(tmp_path_factory.mktemp("model"))


@pytest.mark.parametrize("place", ["host", "device", "managed", "resident"])
def test_steps_add_launches_but_no_copy_or_wait(model, place):
    few, many = model.counts(place, "2"), model.counts(place, "9")
    assert many.pop("launches") > few.pop("launches")
    assert many == few


def test_a_long_time_loop_is_replayed_as_a_graph(model):
    few, many = model.counts("device", "200"), model.counts("device", "400")
    assert many["graphs"] > few["graphs"] > 0
    assert many["launches"] < few["launches"] + 50
    assert many["waits"] == few["waits"]


@pytest.mark.parametrize("place", ["device", "resident"])
def test_arrays_on_the_device_are_copied_only_by_the_user(model, place):
    counts = model.counts(place, "3")
    assert (counts["bytes up"], counts["bytes down"]) == (2 * BYTES, 2 * BYTES)


def test_only_what_is_read_goes_up_and_what_is_written_comes_down(model):
    counts = model.counts("host", "shift")
    assert (counts["bytes up"], counts["bytes down"]) == (BYTES - 8, BYTES - 8)


def test_a_part_of_a_resident_array_is_updated(model):
    assert model.counts("resident", "halo")["bytes up"] == 2 * BYTES + 50 * 8


@pytest.mark.parametrize("place", ["host", "managed", "resident"])
def test_the_original_code_sees_and_leaves_current_values(model, place):
    assert "shift runs its original code: out overlaps in" in model.check(place, "overlap")


def test_the_original_code_is_not_run_on_device_pointers(model):
    result = model.start("device", "overlap")
    assert result.returncode != 0
    assert "shift: its original code cannot run" in result.stderr
    assert "Sanitizer" not in result.stderr


def test_the_host_does_not_read_a_scalar_through_a_device_pointer(model):
    result = model.start("device", "factor")
    assert result.returncode != 0
    assert "scale: the host must read" in result.stderr
    assert "Sanitizer" not in result.stderr


def test_a_scalar_in_a_resident_array_is_current(model):
    model.check("resident", "factor")
    model.check("resident", "count")


def test_a_host_read_of_a_vector_that_no_nest_uses_is_warned_of(model):
    assert "from.data() is on the device" in model.check("host", "last")


@pytest.mark.parametrize("part", ["start", "end"])
def test_an_array_that_is_kept_in_part_is_noticed(model, part):
    assert "than is kept on the device" in model.check(part, "2")


@pytest.mark.parametrize("place", ["host", "device", "resident"])
def test_a_result_is_stored_through_a_pointer_after_the_loop(model, place):
    assert model.check(place, "peak") == ""


def test_indices_pass_two_to_the_31(model):
    assert model.check("host", "far") == ""


def test_a_statement_on_the_host_is_warned_of_only_for_an_array_on_the_device(model):
    assert model.check("host", "report") == ""
    for place in ("resident", "device"):
        assert "a is on the device, but line 51" in model.start(place, "report").stderr


@pytest.mark.parametrize("task", ["3", "shift"])
def test_memory_that_cannot_be_pinned_is_copied(model, task):
    if run(model.source, "secret", task, check=False).returncode == 77:
        pytest.skip("this system has no memfd_secret")
    assert model.check("secret", task) == ""


@pytest.mark.parametrize("place", ["pinned", "half-pinned"])
@pytest.mark.parametrize("task", ["3", "shift"])
def test_pinned_memory_is_copied(model, place, task):
    assert model.check(place, task) == ""


@pytest.mark.parametrize("place", ["host", "resident"])
def test_a_device_without_pools_runs_the_kernels(model, place):
    assert model.check(place, "3", STAND_IN_POOLS="0") == ""


@pytest.mark.parametrize("place", ["device", "resident"])
@pytest.mark.parametrize("gpus", ["110", "001", "010p", "011p"])
def test_a_call_follows_its_arrays_to_their_gpu(model, place, gpus):
    assert model.check(place, "3", GPUS=gpus) == ""


@pytest.mark.parametrize("gpus", ["110", "111"])
def test_a_resident_array_comes_home_while_another_gpu_is_current(model, gpus):
    assert model.check("resident", "switch", GPUS=gpus) == ""


def test_arrays_on_two_gpus_without_peer_access_are_named(model):
    cause = "next is on another GPU than now"
    assert cause in model.check("resident", "3", GPUS="010")
    result = model.start("device", "3", GPUS="010")
    assert result.returncode != 0
    assert cause in result.stderr
    assert "Sanitizer" not in result.stderr


def test_without_a_device_it_says_so_and_runs_the_original(model):
    assert "there is no CUDA device: no CUDA" in model.check("resident", "3", STAND_IN_BYTES="0")


def test_without_room_it_says_so_and_runs_the_original(model):
    assert "smooth runs its original code: there is no room" in model.check(
        "host", "3", STAND_IN_BYTES=str(BYTES + 4096)
    )


@pytest.mark.skipif(NVCC is None, reason="nvcc is not installed, so no output is built with it")
def test_the_real_library_reports_a_missing_device(model, tmp_path):
    binary = tmp_path / "model"
    build_with_nvcc(model.output, f"-I{FOLDER}", into=binary, architectures=["-arch=sm_80"])
    result = run(binary, "resident", "3", env={"CUDA_VISIBLE_DEVICES": ""})
    assert "there is no CUDA device" in result.stderr
    assert result.stdout == run(model.source, "resident", "3").stdout
