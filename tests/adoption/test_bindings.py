"""The C, Fortran and Python bindings."""

import importlib.util
import shutil
import sys
from pathlib import Path

import numpy
import pytest

from support.cuda import ORDERS, TARGET, build_for_stand_in
from support.projects import KERNEL, write
from support.toolchain import CLANG, EXAMPLES, ROOT, TEST_ENVIRONMENT, cflags, run

INPUTS = Path(__file__).parent / "inputs"
TOO_SMALL = "smooth: in has 12 elements, but the kernel touches 0 to 15"
pytestmark = pytest.mark.xdist_group("bindings")


def imported(path):
    specification = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def built(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    flags = ["--compile-flags", "-O1 -Wall -Wextra -Wshadow -Werror -DSTENCIL_STRICT", "-Werror"]
    run(prefix / "bin/stencilcc", INPUTS / "kernels.cpp", "--shared", "--bindings=fortran,python",
        *flags, cwd=folder, env={"STENCILCC_CACHE": str(folder / "cache")})  # fmt: skip
    return folder


@pytest.fixture(scope="module")
def kernels(built):
    return imported(built / "kernels_bindings.py")


@pytest.fixture
def stencilcc(prefix):
    return imported(prefix / "share/stencilcc/python/stencilcc/__init__.py")


def test_the_examples(example, prefix):
    example("bindings")
    run("stencilcc", "smooth.cpp", "--shared", "--bindings", "fortran")
    link = ["-L.", "-lsmooth", "-Wl,-rpath,$ORIGIN", "-Wall", "-Wextra", "-Werror"]
    run("gcc", "-std=c99", "-pedantic", "main.c", *link, "-o", "c")
    assert run("./c").stdout == f"8.0 2.0\n{TOO_SMALL}\n"
    run("gfortran", "-std=f2018", "smooth_bindings.f90", "main.f90", *link, "-o", "fortran")
    assert run("./fortran").stdout == "8.0 2.0\ntoo small\n"
    env = {"PYTHONPATH": str(prefix / "share/stencilcc/python")}
    assert run(sys.executable, "main.py", env=env).stdout == f"8.0 2.0\n{TOO_SMALL}\n"


def test_fortran(built):
    text = (built / "kernels_bindings.f90").read_text()
    assert "intent(in), target :: size(:, :)" in text, "it is not const, but is only read"
    assert "intent(inout), target :: out(:, :)" in text
    run("gfortran", "-std=f2018", "-O2", "-fcheck=all", built / "kernels_bindings.f90",
        INPUTS / "calls.f90", built / "libkernels.so", "-o", "calls")  # fmt: skip
    result = run("./calls", check=False)
    expected = "0. -16. -18. -20. -22. 0. T T 0.5 2.0 1.5 3.0 T 7 2. 2. 1. 1. 1. 1. 0. 7. 8. 0. T"
    assert result.stdout.split() == expected.split()
    assert (result.returncode, "risky: no such room" in result.stderr) == (1, True)


def test_the_python_module_is_typed(built):
    write("use.py", "import numpy.typing, kernels_bindings as k\n"
          "reveal_type(k.count(numpy.zeros(1, numpy.bool_), True, None, 0))\n"
          "def call(a: numpy.typing.NDArray[numpy.float32]) -> None: k.risky(1, 1, a)\n",
    )  # fmt: skip
    shutil.copy(built / "kernels_bindings.py", ".")
    cache = ROOT / "build/mypy-bindings"
    found = run(
        sys.executable, "-m", "mypy", "--strict", "--cache-dir", cache, "use.py", check=False
    )
    assert "tuple[int, bool]" in found.stdout.replace("builtins.", "")
    assert [line.split(":")[:2] for line in found.stdout.splitlines() if "error:" in line] == [
        ["use.py", "3"]
    ]


@pytest.mark.parametrize(
    ("name", "by"),
    [("float32", 0.5), ("longdouble", 0.5), ("int8", -3), ("uint16", 65000), ("int64", -(2**60)),
     ("complex64", 1 + 2j), ("complex128", numpy.complex64(1 - 2j))],
)  # fmt: skip
def test_each_element_type(name, by, kernels):
    array = numpy.arange(4).astype(name)
    assert getattr(kernels, f"shift_{name}")(3, by, array) == by
    assert list(array) == [by, by + 1, by + 2, 3]


def test_spans_references_null_pointers_and_swaps(kernels):
    flags = numpy.array([True, False, True])
    assert kernels.count(flags, True, None, 0) == (2, False)
    assert kernels.count(flags, False, numpy.array([1, 5, 1], "i4"), total=1) == (6, True)
    a, b, sizes = numpy.zeros(2), numpy.zeros(2), numpy.ones((2, 3))
    sizes.flags.writeable = False
    kernels.step(2, 3, sizes, a, lambda_=b)
    assert [*a, *b] == [2, 2, 3, 3]
    with pytest.raises(kernels.SizeError, match="status"):
        kernels.step(2, 3, sizes, a[:1], b)
    with pytest.raises(kernels.RankError):
        kernels.step(2, 3, sizes.ravel(), a, b)


def test_flat_arrays_and_padded_views(kernels):
    field = numpy.arange(24.0).reshape(4, 6)
    whole, part = numpy.zeros((4, 6)), numpy.zeros((4, 6))
    kernels.blur(4, 6, 6, 1, field.ravel(), whole)
    assert (whole[1:3] == -(field[:2] + field[2:])).all()
    kernels.blur(4, 4, 6, 1, field[:, 1:5], part[:, 1:5])
    whole[:, [0, 5]] = 0
    assert (part == whole).all()
    kernels.blur(2, 99, 99, 0, numpy.zeros(0), numpy.zeros((0, 3)))


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("sizes", "field", "error", "text"),
    [
        ((4, 6, 6), numpy.ones((4, 6, 1)), "RankError", "in must have rank 2, not 3"),
        ((4, 6, 6), numpy.ones((1,) * 12), "RankError", "not 12"),
        ((4, 6, 6), numpy.ones((4, 6), "f4"), "ElementTypeError", "must hold float64, not float32"),
        ((4, 6, 6), numpy.ones((4, 6), ">f8"), "ElementTypeError", "not another type"),
        ((4, 6, 6), [1.0] * 24, "ElementTypeError", "not list"),
        ((4, 6, 6), None, "ElementTypeError", "in must be an array"),
        ((4.0, 6, 6), numpy.ones((4, 6)), "ElementTypeError", "nj must be a number that int32"),
        ((2**32 + 4, 6, 6), numpy.ones((4, 6)), "ElementTypeError", "nj must be"),
        (
            (4, 6, 6),
            numpy.ones((4, 6), order="F"),
            "LayoutError",
            "stride of 4 elements along axis 1",
        ),
        ((4, 6, 6), numpy.ones((6, 4)), "LayoutError", "but the kernel's is 6"),
        ((4, 6, 6), numpy.ones((4, 6))[::-1], "LayoutError", "stride of -6"),
        ((4, 6, 6), numpy.ones(48)[::2], "LayoutError", "must be contiguous"),
        ((4, 6, 6), numpy.zeros(193, "u1")[1:].view("f8"), "LayoutError", "not aligned"),
        (
            (4, 6, 6),
            numpy.ones(23),
            "SizeError",
            "in has 23 elements, but the kernel touches 0 to 23",
        ),
        ((4, 6, 6), numpy.ones((4, 6))[:, :5], "SizeError", "5 points along axis 1"),
        ((4, 6, -6), numpy.ones(24), "SizeError", "touches -18 to 5"),
        ((2**16 + 1, 1, 2**16), numpy.ones(24), "SizeError", "0 to 4294967296"),
    ],
)
def test_a_fault_is_refused_before_anything_is_stored(sizes, field, error, text, kernels):
    out = numpy.zeros(24)
    with pytest.raises(getattr(kernels, error), match=text):
        kernels.blur(*sizes, 0, field, out)
    assert not out.any()


def test_a_read_only_output_and_exceptions(kernels):
    array = numpy.zeros(3)
    with pytest.raises(kernels.ElementTypeError, match="float32 can hold"):
        kernels.shift_float32(0, 1e300, numpy.zeros(1, "f4"))
    references = sys.getrefcount(array)
    with pytest.raises(kernels.ReadOnlyError, match="a is stored to"):
        kernels.risky(1, 3, read_only(numpy.zeros(3)))
    with pytest.raises(kernels.KernelError, match="no such room"):
        kernels.risky(-1, 3, array)
    with pytest.raises(MemoryError):
        kernels.risky(2**58, 3, array)
    kernels.risky(1, 3, array)
    assert sys.getrefcount(array) == references


def test_what_cannot_be_bound_or_checked_is_said():
    write("odd.cpp", """\
        #include <vector>
        void exchange(double*);
        struct { int n; } cells;
        void set_cells();
        #pragma stencil kernel
        void gather(int n, const int* from, const double* in, double* __restrict out) {
          for (int i = 0; i < n; ++i) out[i] = in[from[i]];
        }
        #pragma stencil kernel
        void send(int n, double* halo, double* late) {
          for (int i = 0; i < n; ++i) halo[i] = 0;
          exchange(halo);
          set_cells();
          for (int i = 0; i < cells.n; ++i) late[i] = 0;
        }
        #pragma stencil kernel
        void clear(std::vector<double>& a) { for (double& x : a) x = 0; }
        """)  # fmt: skip
    command = ["stencilcc", "odd.cpp", "--bindings", "c", "-o", "out.cpp"]
    assert run(*command, "-Werror", check=False).returncode == 1
    assert [path.name for path in Path().iterdir()] == ["odd.cpp"]
    warnings = [line.split("warning: ")[1] for line in run(*command).stderr.splitlines()]
    assert [text.split(":")[0].split()[-1] for text in warnings] == [
        "bindings",
        "'in'",
        "'halo'",
        "'late'",
    ]


@pytest.mark.parametrize("source", sorted(EXAMPLES.glob("*.c*")), ids=lambda path: path.name)
def test_each_example_has_checked_bindings(source):
    output = Path("output" + source.suffix)
    run(
        "stencilcc", source, "-Werror", "--pipeline", "none", "--bindings", "c,python", "-o", output
    )
    run(*CLANG.command(output), *cflags(), "-Wall", "-Wextra", "-Werror", "-fsyntax-only", output)


def test_load_builds_a_text_once(stencilcc, monkeypatch):
    options = {"language": "c", "defines": {"FACTOR": 3}}
    with pytest.raises(stencilcc.BuildError, match="the cache has no build"):
        stencilcc.load(KERNEL, **options, build=False)
    array = numpy.ones(2)
    stencilcc.load(KERNEL, **options).scale(2, array)
    with pytest.raises(stencilcc.BuildError, match="FACTOR"):
        stencilcc.load(KERNEL, language="c")
    monkeypatch.setenv("PATH", "")
    module = stencilcc.load(KERNEL, **options, build=False)
    module.scale(1, array)
    assert list(array) == [9, 3]
    device_array = type("Device", (), {"__cuda_array_interface__": {}})()
    with pytest.raises(module.ElementTypeError, match="needs --target cuda"):
        module.scale(1, device_array)


DEVICE_CALLS = """\
import ctypes, struct, sys, scale_bindings as kernels
gpu = int(sys.argv[1])
cuda = ctypes.CDLL("./libscale.so")
cuda.allocate.restype = ctypes.c_void_p
address = ctypes.c_void_p(cuda.allocate(gpu, struct.pack("3d", 1, 2, 3)))

class Device:
    def __init__(self, **changes):
        self.__cuda_array_interface__ = {"shape": (3,), "typestr": "<f8", "version": 3,
                                         "data": (address.value, False), **changes}

kernels.scale(3, Device(stream=1))
for changes in ({"shape": (2,)}, {"typestr": "<f4"}, {"strides": (16,)},
                {"data": (address.value, True)}):
    try:
        kernels.scale(3, Device(**changes))
    except Exception as error:
        print(type(error).__name__)
values = ctypes.create_string_buffer(24)
cuda.fetch(gpu, values, address)
print(*struct.unpack("3d", values))
"""


def test_device_arrays_on_the_stand_in():
    write("scale.cpp", KERNEL.replace("FACTOR", "2") + """
#ifdef STAND_IN
// Its values are still on their way, in a stream of their own. The first GPU stays the current one.
extern "C" void* allocate(int gpu, const void* values) {
  void *array = nullptr, *pinned = nullptr;
  cudaStream_t stream;
  cudaSetDevice(gpu);
  cudaMalloc(&array, 24);
  cudaMallocHost(&pinned, 24);
  __builtin_memcpy(pinned, values, 24);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMemcpyAsync(array, pinned, 24, cudaMemcpyHostToDevice, stream);
  cudaSetDevice(0);
  return array;
}
extern "C" void fetch(int gpu, void* to, void* from) {
  cudaSetDevice(gpu);
  cudaMemcpy(to, from, 24, cudaMemcpyDeviceToHost);
}
#endif
""")  # fmt: skip
    run("stencilcc", "scale.cpp", *TARGET, "--bindings", "python", "-o", "scale.cu")
    flags = ["-shared", "-fPIC", "-DSTAND_IN", "-DSTENCIL_STRICT"]
    build_for_stand_in(Path("scale.cu"), *flags, into=Path("libscale.so"))
    runtimes = [
        run("gcc", f"-print-file-name=lib{name}.so").stdout.strip() for name in ("asan", "stdc++")
    ]
    env = {**TEST_ENVIRONMENT, **ORDERS[0], "LD_PRELOAD": " ".join(runtimes)}
    for gpu in "01":
        printed = run(sys.executable, write("calls.py", DEVICE_CALLS), gpu, env=env).stdout
        assert printed.split() == [
            *("SizeError", "ElementTypeError", "LayoutError", "ReadOnlyError"),
            *("2.0", "4.0", "6.0"),
        ]


def test_the_names_for_gpus_on_ranks_do_not_clash_with_the_bindings():
    source = write("scale.cpp", KERNEL.replace("FACTOR", "2"))
    run("stencilcc", source, "--target", "cuda+mpi", "--bindings", "c,python", "-o", "scale.cu")
    library = Path("libscale.so")
    assert (
        build_for_stand_in(Path("scale.cu"), "-shared", "-fPIC", into=library, target="cuda+mpi")
        == ""
    )
