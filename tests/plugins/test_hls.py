"""The hls example's output, run as plain C++. No synthesis tool sees it."""

import re
from pathlib import Path

import pytest

from support.plugins import INCLUDE, INPUTS, built, expected, printed
from support.programs import FOLDER
from support.projects import write
from support.toolchain import EXAMPLES, GCC, SANITIZE, cflags, run

pytestmark = pytest.mark.xdist_group("plugins")

STENCILS = INPUTS / "stencils.cpp"
PLAIN = "-Wno-unknown-pragmas"


@pytest.fixture
def translate(stencilcc):
    def call(source, *flags, check=True):
        arguments = [source, INCLUDE, "--target=hls", "-Werror", "--explain=all", *flags]
        return stencilcc("hls", *arguments, "-o", "out.cpp", check=check).stderr

    return call


def with_buffers(row, plane):
    step = f"SlidingWindows: {{max_row: {row}, max_plane: {plane}}}"
    return f"--pipeline={write('sizes.yaml', f'{{version: 1, extends: hls, oir: [{step}]}}')}"


def test_stencils_give_the_same_bits(translate):
    remarks = translate(STENCILS)
    windows = set(re.findall(r"(\w+) slides through a window of (\w+)", remarks))
    assert windows >= {("a", "3x3"), ("a", "3x5"), ("w", "1x4"), ("u", "4x4"), ("v", "2x1")}
    assert windows >= {("now", "3x3x3"), ("a", "3")}
    assert re.search(r"no window on a along i: the store to a\[i\].* a\[i - 1\]", remarks)
    assert printed(built("out.cpp", PLAIN)) == expected(STENCILS)


def test_the_original_runs_where_the_buffers_are_too_small(translate):
    translate(STENCILS, with_buffers(row=11, plane=76))
    result = run(built("out.cpp", PLAIN, strict=False))
    assert result.stdout == expected(STENCILS)
    assert "cross runs its original code: a row has more than the 11 elements" in result.stderr
    assert "heat runs its original code: a plane has more than the 76 elements" in result.stderr


@pytest.mark.parametrize(
    "name", ["core/hdiff_lambdas.cpp", "core/hdiff_scratch.c", "stages/windows.cpp"]
)
def test_programs_give_the_same_bits(translate, name):
    source = FOLDER / name
    translate(source)
    if source.suffix == ".cpp":
        program = built("out.cpp", PLAIN)
    else:
        run(*GCC.command(Path("out.cpp")), *cflags(), *SANITIZE, "-c", "out.cpp")
        program = built("out.host.c", "out.o", "-lstdc++")
    assert printed(program) == expected(source)


def test_each_element_is_read_once(translate):
    """The top function gets a pointer that counts."""
    translate(EXAMPLES / "hdiff.cpp")
    top = Path("out.cpp").read_text().partition("\n// Lines")[0]
    assert top.count("const double* in,") == 1
    write(
        "counted.cpp",
        "int reads[7 * 9];\nstruct Counter { double operator[](int n) { return ++reads[n]; } };\n"
        + top.replace("const double* in,", "Counter in,")
        + """
        #include <cstdio>
        int main() {
          double coeff[7 * 9] = {}, out[7 * 9];
          hdiff_top(1, 7, 9, Counter(), coeff, out);
          for (int n = 0; n < 7 * 9; ++n) std::printf("%d%s", reads[n], n % 9 == 8 ? " " : "");
        }
        """,
    )
    edge = ["001111100", "011111110"]
    assert printed(built("counted.cpp", PLAIN)).split() == [*edge, *["1" * 9] * 3, *edge[::-1]]


def test_the_pragmas(translate):
    source = write(
        "kernels.cpp",
        """
        #pragma stencil kernel
        void gather(int n, const int* from, const double* a, double* b, double& most) {
          for (int i = 0; i < n; ++i) b[i] = a[from[i]];
        }
        #pragma stencil kernel
        double blur(int nj, int ni, const double* in, double* out) {
          double sum = 0;
          for (int j = 1; j < nj; ++j)
            for (int i = 0; i < ni; ++i)
              sum += out[j * ni + i] = in[j * ni + i] + in[(j - 1) * ni + i];
          return sum;
        }
        """,
    )
    assert "b and a share a port" in translate(source)
    text = Path("out.cpp").read_text().replace(" = ", "=")
    masters = dict(re.findall(r"mode=m_axi port=(\w+) offset=slave bundle=(\w+)", text))
    assert masters["a"] == masters["b"] and masters["in"] != masters["out"]
    assert "mode=s_axilite port=sum" in text and "sum" not in masters
    assert text.count("mode=s_axilite port=return") == 2
    assert re.findall(r"for \(\w+ (\w+).*\n#pragma HLS pipeline II=1", text) == ["i", "i"]
    assert "#pragma HLS array_partition variable=in_window type=complete dim=0" in text


def test_it_calls_no_catalog(translate):
    source = write(
        "dot.c",
        """
        #pragma stencil kernel use(cblas_ddot)
        double dot(int n, double* a) {
          double s = 0;
          for (int i = 0; i < n; ++i) s += a[i] * a[i];
          return s;
        }
        """,
    )
    errors = translate(source, "--kernel-ext=cblas", check=False)
    assert re.search("error: use.*this target calls no catalog kernels", errors)


@pytest.mark.parametrize(
    ("element", "statement", "flags", "cause"),
    [
        ("long double", "a[i] *= 2", [], "it has a 'long double'"),
        ("double _Complex", "a[i] += a[i]", [], "it has complex numbers"),
        ("struct item", "a[i].x *= 2", [], "is in an array of structs"),
        ("double", "a[i] = __builtin_pow(a[i], 3)", [], "the clause 'vector_math' allows that"),
        ("double", "a[i] *= 2", ["--pipeline=openmp"], "this loop has a schedule for a CPU"),
    ],
)
def test_refusals(translate, element, statement, flags, cause):
    source = write(
        "bad.c",
        f"""
        struct item {{ double x, y; }};
        #pragma stencil kernel
        void bad(int n, {element}* a) {{ for (int i = 0; i < n; ++i) {statement}; }}
        """,
    )
    errors = translate(source, *flags, check=False)
    assert re.search(rf"bad.c:4:\d+: error: 'bad' cannot move to an FPGA: .*{cause}", errors)
    assert not Path("out.cpp").exists()
