"""Finding GridTools, choosing its backend, and what the output checks when it runs."""

import shlex
from pathlib import Path

import pytest

from support import gridtools
from support.toolchain import GCC, STENCILCC, TEST_ENVIRONMENT, run

INPUTS = Path(__file__).parent / "inputs"
needs_gridtools = pytest.mark.skipif(bool(gridtools.absence()), reason=gridtools.absence())


def installation(prefix, version):
    (prefix / "include/gridtools/stencil").mkdir(parents=True)
    (prefix / "include/gridtools/stencil/cartesian.hpp").touch()
    (prefix / "lib/cmake/GridTools").mkdir(parents=True)
    (prefix / "lib/cmake/GridTools/GridToolsConfigVersion.cmake").write_text(
        f'set(PACKAGE_VERSION "{version}")\n'
    )
    return prefix / "include"


def cflags_with(folder, *flags):
    command = [STENCILCC, *gridtools.TARGET, "--cflags", *flags]
    return run(*command, env={"GRIDTOOLS_INCLUDE_DIR": str(folder)}, check=False)


def test_the_variable_names_the_headers(tmp_path):
    headers = installation(tmp_path / "my tools", "2.10.0")
    flags = shlex.split(cflags_with(headers).stdout)
    assert flags[flags.index("-isystem") + 1] == str(headers)
    assert "-fopenmp" in flags
    assert "-fmad=false" in shlex.split(cflags_with(headers, "-DSTENCIL_BACKEND=gpu").stdout)


@pytest.mark.parametrize(("version", "cause"), [(None, "no GridTools in"), ("2.0.0", "too old")])
def test_a_missing_or_old_gridtools_is_named_with_the_cure(version, cause, tmp_path):
    result = cflags_with(installation(tmp_path, version) if version else tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
    assert "pip install 'gridtools-cpp>=2.3.9'" in result.stderr


def test_translating_needs_no_gridtools(tmp_path):
    command = [STENCILCC, INPUTS / "guards.cpp", *gridtools.TARGET, "-o", tmp_path / "output.cpp"]
    run(*command, env={"GRIDTOOLS_INCLUDE_DIR": str(tmp_path)})
    assert "GT_FUNCTION static void apply" in (tmp_path / "output.cpp").read_text()


@pytest.fixture
def guards(tmp_path):
    output = tmp_path / "guards.cpp"
    run(STENCILCC, INPUTS / "guards.cpp", *gridtools.TARGET, "-DN=3", "-Ddim=2", "-o", output)
    return output


@needs_gridtools
@pytest.mark.parametrize(
    ("backend", "cause"),
    [("cpu", "must be cpu_ifirst, cpu_kfirst, naive or gpu"), ("gpu", "needs a CUDA compiler")],
)
def test_a_wrong_backend_does_not_compile(backend, cause, guards):
    flags = [*gridtools.flags_for("naive"), "-USTENCIL_BACKEND", f"-DSTENCIL_BACKEND={backend}"]
    result = run(*GCC.command(guards), *flags, "-E", guards, "-o", "/dev/null", check=False)
    assert cause in result.stderr


@needs_gridtools
def test_the_gpu_backend_checks_where_the_arrays_are(guards, tmp_path):
    # Sizes of those names would break GridTools' headers.
    gridtools.build_gpu_for_stand_in(guards, "-O0", "-DN=3", "-Ddim=2", into=tmp_path / "guards")

    def outcome(way):
        result = run(tmp_path / "guards", way, env=TEST_ENVIRONMENT, check=False)
        return result.stdout, result.stderr

    assert outcome("managed") == ("7\n", "")
    assert outcome("device") == ("7\n", "")
    printed, warning = outcome("host")
    assert printed == "7\n"
    assert "the GPU cannot reach all of" in warning
    printed, warning = outcome("tall")
    assert printed == "7\n"
    assert "its domain is too large for GridTools" in warning
    printed, error = outcome("overlap on the device")
    assert printed == ""
    assert "add must run code on the host" in error
    printed, error = outcome("other device")
    assert printed == ""
    assert "the GPU cannot reach all of" in error
