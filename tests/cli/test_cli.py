"""Every flag of the command line, and every way in which a run can fail."""

import os
import re
import resource
import shlex
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from support.toolchain import GCC, ROOT, STENCILCC, run

KERNEL = """\
#pragma stencil kernel
void scale(int n, const double* in, double* out) {
  for (int i = 0; i < n; ++i) out[i] = 2 * in[i];
}
"""
TEMPLATE = """\
#pragma stencil kernel
template <class Real>
void smooth(int nj, int ni, Real* a) {
  for (int j = 1; j < nj; ++j)
    for (int i = 0; i < ni; ++i) a[j * ni + i] += a[(j - 1) * ni + i];
}
template void smooth(int, int, float*);
template void smooth(int, int, double*);
"""
REMARK = re.compile(r"kernel\.cpp:(\d+):(\d+): remark: .+ \[(\w+)\]")
not_root = pytest.mark.skipif(os.geteuid() == 0, reason="root may read and write any file")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, which holds kernel.cpp."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STENCILCC_PIPELINE", raising=False)
    write("kernel.cpp", KERNEL)


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def printed(*arguments, **options):
    """The standard output of a run that succeeds and has nothing to say."""
    result = run(STENCILCC, *arguments, **options)
    assert result.stderr == ""
    return result.stdout


def failure(status, *arguments, **options):
    """The standard error of a run that fails and prints nothing else."""
    result = run(STENCILCC, *arguments, check=False, **options)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    return result.stderr


def files():
    return sorted(path.name for path in Path().iterdir())


class TestQuestions:
    def test_help_and_the_manual_name_the_same_flags(self):
        def flags(text):
            return set(re.findall(r"(?<![\w-])--[A-Za-z][\w-]*", text))

        manual = (Path(__file__).parents[2] / "docs/command-line.md").read_text()
        table = "\n".join(line for line in manual.splitlines() if line.startswith("| `-"))
        assert flags(printed("--help")) == flags(table)

    def test_version(self):
        assert re.fullmatch(r"stencilcc \d+\.\d+\.\d+\n", printed("--version"))

    def test_list_targets(self):
        assert re.search(r"^openmp +\w", printed("--list-targets"), re.M)

    def test_every_listed_pass_and_option_is_accepted(self):
        items = []
        for line in printed("--list-passes").splitlines():
            if name := re.fullmatch(r"(\w+) \((?:gtir|oir|transformation)\)", line):
                items.append(name[1])
                current = name[1]
            elif option := re.match(r"    (\w+): (-?\d+) \(", line):
                items.append(f"{current}: {{{option[1]}: {option[2]}}}")
        assert items
        lists = [f"absent{n}: [{item}]" for n, item in enumerate(items)]
        write("all.yaml", f"version: 1\nkernels: {{{', '.join(lists)}}}")
        assert printed("kernel.cpp", "--pipeline", "all.yaml")

    def test_cflags_and_libs(self):
        cflags, libs = printed("--cflags"), printed("--libs")
        include, *others = shlex.split(cflags)
        assert (Path(include.removeprefix("-I")) / "stencil").is_dir()
        assert others == ["-fopenmp"], "no other flag may reach the user's own functions"
        assert "-ffp-contract=off" in printed("--cflags=kernels").split()
        assert len(printed("--cflags=host").split()) == 1
        assert "-fopenmp" in libs.split()
        assert printed("--libs", "--cflags") == f"{cflags.strip()} {libs}"

    def test_data_is_found_beside_the_real_program(self):
        prefix = Path("it's here").absolute()
        (prefix / "bin").mkdir(parents=True)
        Path("link").symlink_to(shutil.copy(STENCILCC, prefix / "bin"))
        assert "directory is missing" in run("./link", "--cflags", check=False).stderr
        shutil.copytree(STENCILCC.resolve().parents[1] / "share", prefix / "share")
        (prefix / "lib").symlink_to(STENCILCC.resolve().parents[1] / "lib")
        include = shlex.split(run("./link", "--cflags").stdout)[0]
        assert include == f"-I{prefix.resolve()}/share/stencilcc/include"
        assert run("./link", "kernel.cpp").stdout == printed("kernel.cpp")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "no input file"),
        ("-- kernel.cpp", "no input file"),
        ("kernel.cpp other.cpp", "both 'kernel.cpp' and 'other.cpp'"),
        ("kernel.cpp --cflags", "take no input file"),
        ("kernel.cpp -o", "-o"),
        ("kernel.cpp -o ''", "-o: the value is empty"),
        ("kernel.cpp -o a -o b", "-o"),
        ("kernel.cpp -I", "-I"),
        ("-std= kernel.cpp", "a value must follow '-std='"),
        ("--emit= kernel.cpp", "a value must follow '--emit='"),
        ("kernel.cpp -O3", "unknown option '-O3'; flags for Clang go after '--'"),
        ("kernel.cpp -Wall", "unknown option '-Wall'"),
        ("kernel.cpp --explian", "unknown option '--explian'; did you mean '--explain'?"),
        ("kernel.cpp --target OpenMP", "unknown target 'OpenMP'; did you mean 'openmp'?"),
        ("--cflags --target fpga", "unknown target 'fpga'"),
        ("kernel.cpp --emit llvm", "unknown stage 'llvm'; choose from 'defir', 'gtir', 'oir'"),
        ("kernel.cpp --explain=gtr", "unknown stage 'gtr'; did you mean 'gtir'?"),
        ("kernel.cpp --pipeline non", "unknown pipeline 'non'; did you mean 'none'?"),
    ],
)
def test_wrong_usage(arguments, message):
    stderr = failure(2, *shlex.split(arguments))
    assert stderr.startswith("stencilcc: error: ")
    assert message in stderr
    assert files() == ["kernel.cpp"]


class TestInput:
    def test_missing(self):
        assert failure(1, "absent.c") == (
            "absent.c: error: cannot read the file: No such file or directory\n"
        )

    def test_directory(self):
        assert failure(1, ".") == ".: error: cannot read the file: Is a directory\n"

    @not_root
    def test_unreadable(self):
        Path("kernel.cpp").chmod(0)
        assert "cannot read the file: Permission denied" in failure(1, "kernel.cpp")

    @pytest.mark.parametrize("text", ["", "int x;\n"])
    def test_no_kernel(self, text):
        assert re.search("error: .*kernel", failure(1, write("plain.c", text)))

    def test_a_named_function_without_loops_is_a_warning(self):
        source = write("mixed.c", KERNEL + "void inject(double* a) { a[0] += 1; }\n")
        result = run(STENCILCC, source, "--kernel", "inject")
        assert "warning: 'inject' has no loop nest" in result.stderr
        assert "scale_tuned" in result.stdout

    @pytest.mark.parametrize(
        ("start", "newline"), [("", "\r\n"), ("\ufeff", "\n"), ("\ufeff", "\r\n")]
    )
    def test_line_ends_and_byte_order_mark_are_kept(self, start, newline):
        expected = start + printed("kernel.cpp").replace("\n", newline)
        write("kernel.cpp", start + KERNEL.replace("\n", newline))
        printed("kernel.cpp", "-o", "out.cpp")
        assert Path("out.cpp").read_bytes() == expected.encode()

    def test_odd_characters_in_paths(self):
        write("my headers, 100%/factor.h", "#define FACTOR 2\n")
        text = '#include "factor.h"\n' + KERNEL.replace("2 *", "FACTOR *")
        source = write("my modèle/a b.cpp", text)
        output = Path("my headers, 100%/out put%.cpp")
        printed(source, "-I", output.parent, "-o", output)
        assert "FACTOR * in[i]" in output.read_text()


class TestSourceFlags:
    @pytest.mark.parametrize(
        "arguments",
        [
            "kernel.cpp -Iinc -DA -DB=1,2",
            "-I inc -D A -D B=1,2 kernel.cpp",
            "-I absent -Iinc -UA -DA -DC -DB=1,2 -U C kernel.cpp",
            "kernel.cpp -DC -- -isystem inc -DA -DB=1,2 -UC -O3",
        ],
    )
    def test_preprocessor(self, arguments):
        header = "#if !A || C\n#error\n#endif\nconstexpr int b[]{B};\nstatic_assert(b[1] == 2);\n"
        write("inc/check.h", header)
        write("kernel.cpp", "#include <check.h>\n" + KERNEL)
        assert "'check.h' file not found" in failure(1, "kernel.cpp")
        assert "void scale" in printed(*arguments.split())

    @pytest.mark.parametrize(
        ("name", "flags", "condition"),
        [
            ("k.c", "", "__STDC_VERSION__ == 201710L && !__STRICT_ANSI__"),
            ("k.c", "-std=c11", "__STDC_VERSION__ == 201112L && __STRICT_ANSI__"),
            ("k.cpp", "", "__cplusplus == 202002L && !__STRICT_ANSI__"),
            ("k.cpp", "-std=c++11 -std=c++17", "__cplusplus == 201703L"),
            ("k.cpp", "--std c++14", "__cplusplus == 201402L"),
        ],
    )
    def test_standard(self, name, flags, condition):
        write(name, f"#if !({condition})\n#error\n#endif\n{KERNEL}")
        assert "void scale" in printed(*flags.split(), name)

    @pytest.mark.parametrize("flags", ["-std=c++99", "-- -fno-such-flag"])
    def test_flag_that_clang_rejects(self, flags):
        assert "error: " in failure(1, "kernel.cpp", *flags.split())

    def test_our_headers_are_found(self):
        header = re.search(r"#include <.*>\n", printed("kernel.cpp"))[0]
        assert "void scale" in printed(write("kernel.cpp", header + KERNEL))

    def test_werror(self):
        opaque = "  for (int i = 0; i < n; ++i) out[i] = opaque(i);\n}"
        write("kernel.cpp", "double opaque(int);\n" + KERNEL.replace("}", opaque))
        assert re.search(r"kernel.cpp:5:\d+: warning: ", run(STENCILCC, "kernel.cpp").stderr)
        assert re.search(r"kernel.cpp:5:\d+: error: ", failure(1, "-Werror", "kernel.cpp"))


class TestHeaders:
    @pytest.mark.parametrize("name", ["kernel.h", "kernel.hh", "kernel.hpp"])
    def test_is_cplusplus(self, name):
        assert "omp parallel" in printed(write(name, "#pragma once\n" + TEMPLATE + KERNEL))

    def test_standard_makes_it_c(self):
        write("kernel.h", KERNEL.replace("double* out", "double* restrict out"))
        assert "omp parallel" in printed("kernel.h", "-std=c11")

    def test_may_be_included_by_its_own_includes(self):
        write("other.h", '#pragma once\n#include "kernel.h"\n')
        text = '#pragma once\n#include "other.h"\n' + KERNEL
        assert "omp parallel" in printed(write("kernel.h", text))

    def test_kernel_may_be_called_stencil(self):
        write("kernel.cpp", TEMPLATE.replace("smooth", "stencil"))
        printed("kernel.cpp", "-o", "out.cpp")
        run("g++", "-fsyntax-only", *shlex.split(printed("--cflags")), "out.cpp")


class TestNamedKernels:
    PLAIN = """\
namespace ocean {
struct Model {
  void step(int n, double* a) { for (int i = 0; i < n; ++i) a[i] *= 2; }
  void step(int n, float* b, float* work) { for (int i = 0; i < n; ++i) b[i] = work[i] = 1; }
  void step();
};
void Model::step() {}
}
void step(int n, int* a) { for (int i = 0; i < n; ++i) a[i] = 0; }
double total(int n, const double* a) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += a[i];
  return sum;
}
"""

    @pytest.fixture(autouse=True)
    def source(self, folder):
        write("kernel.cpp", self.PLAIN)

    @pytest.mark.parametrize(
        ("name", "count"),
        [("step", 3), ("Model::step", 2), ("ocean::Model::step", 2), ("::step", 1)],
    )
    def test_names(self, name, count):
        assert printed("--kernel", name, "kernel.cpp").count("STENCIL_ENTER") == count

    def test_clauses(self):
        assert "omp parallel" not in printed("kernel.cpp", "--kernel", "total")
        assert "omp parallel" in printed("kernel.cpp", "--kernel", "total reduction(+: sum)")

    def test_clause_may_suit_one_overload(self):
        printed("kernel.cpp", "--kernel", "step scratch(work)")

    def test_adds_to_a_pragma(self):
        pragma = "#pragma stencil kernel reduction(+: sum)\ndouble total"
        write("kernel.cpp", self.PLAIN.replace("double total", pragma))
        assert printed("kernel.cpp", "--kernel", "total") == printed("kernel.cpp")

    def test_file(self):
        write("list", "\ufeff# Hot spots\r\n\r\n  total reduction(+:sum)  # Safe\r\n::step")
        flags = ["--kernel", "total reduction(+: sum)", "--kernel", "::step"]
        assert printed("kernel.cpp", "--kernels", "list") == printed("kernel.cpp", *flags)

    @pytest.mark.parametrize(
        ("request_", "text"),
        [
            ("totl", "no function named 'totl'; did you mean 'total'?"),
            ("sea::total", "did you mean 'total'?"),
            ("elsewhere", "no function named 'elsewhere'"),
            ("total scrach(a)", "did you mean 'scratch'?"),
            ("total scratch(a", "malformed clause"),
            ("step scratch(sum)", "'sum' names no parameter"),
        ],
    )
    def test_faults(self, request_, text):
        assert text in failure(1, "kernel.cpp", "--kernel", request_)
        write("list", f"::step\n{request_}\n")
        assert failure(1, "kernel.cpp", "--kernels", "list").startswith("list:2:1: error: ")

    def test_missing_file(self):
        assert failure(1, "kernel.cpp", "--kernels", "list").startswith("list: error: cannot read")

    def test_output_is_not_the_list(self):
        failure(2, "kernel.cpp", "--kernels", write("list", "total"), "-o", "list")


class TestOutput:
    def test_builds_and_is_the_same_wherever_it_goes(self):
        assert printed("kernel.cpp", "-oout.cpp", "--target", "openmp") == ""
        assert files() == ["kernel.cpp", "out.cpp"]
        for arguments in ([], ["-o", "-"], ["-o", "/dev/stdout"]):
            assert printed("kernel.cpp", *arguments) == Path("out.cpp").read_text()
        run(*GCC.command(Path("out.cpp")), *shlex.split(printed("--cflags")), "-c", "out.cpp")

    def test_permissions(self):
        subprocess.run([STENCILCC, "kernel.cpp", "-o", "out"], umask=0o027, check=True)
        assert stat.S_IMODE(Path("out").stat().st_mode) == 0o640
        Path("out").chmod(0o604)
        printed("kernel.cpp", "-o", "out")
        assert stat.S_IMODE(Path("out").stat().st_mode) == 0o604

    @pytest.mark.parametrize("exists", [True, False])
    def test_writes_through_links(self, exists):
        real = write("sub/real.cpp", "earlier")
        if not exists:
            real.unlink()
        Path("sub/near").symlink_to("real.cpp")
        Path("far").symlink_to("sub/near")
        printed("kernel.cpp", "-o", "far")
        assert real.read_text() == printed("kernel.cpp")
        assert Path("far").is_symlink()

    def test_a_pipe_is_not_replaced(self):
        os.mkfifo("pipe")
        with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
            printed("kernel.cpp", "-o", "pipe")
            assert pipe.read() == printed("kernel.cpp")

    def test_redirected_standard_output_is_not_replaced(self):
        with write("log", "earlier\n").open("a") as log:
            subprocess.run([STENCILCC, "kernel.cpp", "-o", "/dev/stdout"], stdout=log, check=True)
        assert Path("log").read_text() == "earlier\n" + printed("kernel.cpp")

    @pytest.mark.parametrize("output", ["kernel.cpp", "./kernel.cpp", "soft", "hard", "mine.yaml"])
    def test_is_never_an_input(self, output):
        Path("soft").symlink_to("kernel.cpp")
        Path("hard").hardlink_to("kernel.cpp")
        write("mine.yaml", "version: 1")
        before = Path(output).read_text()
        stderr = failure(2, "kernel.cpp", "--pipeline", "mine.yaml", "-o", output)
        assert "would overwrite the input" in stderr
        assert Path(output).read_text() == before

    @pytest.mark.parametrize(
        ("output", "cause"),
        [
            ("absent/out.cpp", "No such file or directory"),
            (".", "Is a directory"),
            ("kernel.cpp/out.cpp", "Not a directory"),
            ("cycle", "Too many levels of symbolic links"),
        ],
    )
    def test_cannot_be_written(self, output, cause):
        Path("cycle").symlink_to("cycle")
        stderr = failure(1, "kernel.cpp", "-o", output)
        assert stderr == f"{output}: error: cannot write the output: {cause}\n"

    @not_root
    def test_a_read_only_file_stays(self):
        write("out", "earlier").chmod(0o444)
        assert "Permission denied" in failure(1, "kernel.cpp", "-o", "out")
        assert Path("out").read_text() == "earlier"

    def test_a_fault_in_the_input_leaves_it_alone(self):
        write("kernel.cpp", KERNEL + "oops")
        write("old", "earlier")
        for output in ("old", "new"):
            assert "kernel.cpp:5:1: error: " in failure(1, "kernel.cpp", "-o", output)
        assert Path("old").read_text() == "earlier"
        assert files() == ["kernel.cpp", "old"]

    def test_a_write_that_fails_half_way_leaves_it_alone(self):
        def limit_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

        write("out", "earlier")
        command = [STENCILCC, "kernel.cpp", "-o", "out"]
        result = subprocess.run(command, preexec_fn=limit_size, capture_output=True, check=False)
        assert result.returncode == 1
        assert result.stderr == b"out: error: cannot write the output: File too large\n"
        assert Path("out").read_text() == "earlier"
        assert files() == ["kernel.cpp", "out"]

    @pytest.mark.parametrize("arguments", ["kernel.cpp > /dev/full", "--cflags >&-"])
    def test_standard_output_cannot_be_written(self, arguments):
        result = run("sh", "-c", f'"$0" {arguments}', STENCILCC, check=False)
        assert result.returncode == 1
        assert result.stderr.startswith("<stdout>: error: cannot write the output: ")


class TestPipeline:
    def test_flag_then_environment_then_target(self):
        tuned = printed("kernel.cpp")
        plain = printed("kernel.cpp", "--pipeline", "none")
        assert "#pragma omp" in tuned
        assert "#pragma omp" not in plain
        assert printed("kernel.cpp", env={"STENCILCC_PIPELINE": ""}) == tuned
        assert printed("kernel.cpp", env={"STENCILCC_PIPELINE": "none"}) == plain
        assert printed("kernel.cpp", "--pipeline=openmp", env={"STENCILCC_PIPELINE": "x"}) == tuned

    def test_file(self):
        write("mine", "\ufeffversion: 1\r\noir: []\r\n")
        assert printed("kernel.cpp", "--pipeline", "./mine") == printed(
            "kernel.cpp", "--pipeline", "none"
        )
        assert "write './mine'" in failure(2, "kernel.cpp", "--pipeline", "mine")

    def test_missing_file(self):
        assert failure(1, "kernel.cpp", "--pipeline", "absent.yaml") == (
            "absent.yaml: error: cannot read the pipeline: No such file or directory\n"
        )

    def test_fault_is_reported_at_its_place(self):
        name = printed("--list-passes").split()[0]
        write("bad.yaml", f"version: 1\noir:\n  - {name}x\n")
        assert failure(1, "kernel.cpp", "--pipeline", "bad.yaml") == (
            f"bad.yaml:3:5: error: unknown pass '{name}x'; did you mean '{name}'?\n"
        )


class TestEmit:
    @pytest.mark.parametrize("stage", ["defir", "gtir", "oir"])
    def test_stops_at_the_stage(self, stage):
        text = printed("kernel.cpp", "--emit", stage)
        assert f"\n\nstencil_ir 2\n{stage} scale " in text
        assert "out[i] = 2 * in[i]" in text
        assert ("# parallel" in text) == (stage != "defir")
        assert (" threads" in text) == ("\n  assume " in text) == (stage == "oir")
        printed("kernel.cpp", f"--emit={stage}", "-o", "out")
        assert Path("out").read_text() == text

    def test_each_instance_of_a_template(self):
        text = printed(write("kernel.cpp", TEMPLATE), "--emit", "defir")
        assert re.findall(r"^# where .*(float|double)", text, re.M) == ["float", "double"]


class TestExplain:
    def remarks(self, *flags):
        result = run(STENCILCC, *flags, "kernel.cpp")
        assert result.stdout == printed("kernel.cpp")
        return result.stderr.splitlines()

    def test_is_by_kernel_in_source_order_and_says_nothing_twice(self):
        write("kernel.cpp", KERNEL + TEMPLATE)
        lines = self.remarks("--explain=all")
        assert len(set(lines)) == len(lines)
        assert [line for line in lines if not REMARK.fullmatch(line)] == [
            "kernel.cpp: In kernel 'scale':",
            "kernel.cpp: In kernel 'smooth':",
        ]
        places = [(int(m[1]), int(m[2])) for m in map(REMARK.fullmatch, lines) if m]
        assert places == sorted(places)
        assert {3, 8} <= {line for line, _ in places}

    def test_one_stage(self):
        write("kernel.cpp", TEMPLATE)
        every, gtir, oir = (
            set(filter(REMARK.fullmatch, self.remarks(flag)))
            for flag in ("--explain=all", "--explain=gtir", "--explain=oir")
        )
        assert oir - gtir
        assert gtir | oir == every

    def test_nothing_to_report(self):
        assert "no pass has anything to report" in self.remarks("--explain=defir")[1]


def test_the_portable_pipeline_follows_the_default():
    def steps(name):
        text = (ROOT / f"share/pipelines/{name}.yaml").read_text()
        return [line.strip() for line in text.splitlines() if not line.strip().startswith("#")]

    extensions = ("- VectorizeLanes", "- VectorMath", "- CacheLines")
    assert steps("portable") == [step for step in steps("openmp") if step not in extensions]


def test_a_c_source_for_cuda_gives_two_files_and_so_needs_an_output(tmp_path):
    (tmp_path / "model.c").write_text(KERNEL)
    command = [STENCILCC, "model.c", "--target", "cuda"]
    refused = run(*command, cwd=tmp_path, check=False)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "gives two files, so -o is needed" in refused.stderr
    run(*command, "-o", "model.cu", cwd=tmp_path)
    assert "__global__" in (tmp_path / "model.cu").read_text()
    assert "void scale(" in (tmp_path / "model.host.c").read_text()


def test_neither_of_two_files_is_written_if_one_cannot_be(tmp_path):
    (tmp_path / "model.c").write_text(KERNEL)
    (tmp_path / "model.cu").mkdir()
    result = run(STENCILCC, "model.c", "--target=cuda", "-o", "model.cu", cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert not [path for path in tmp_path.iterdir() if "host" in path.name or path.name[0] == "."]


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--target=cuda", "--tune"], 2, "--target cuda has no --tune"),
        (["--target=cuda", "--pipeline=openmp"], 1, "is only for a CPU"),
        (["--pipeline=cuda"], 1, "is only for a GPU"),
    ],
)
def test_what_is_for_another_target_is_refused(flags, status, cause, tmp_path):
    (tmp_path / "model.cpp").write_text(KERNEL)
    result = run(STENCILCC, "model.cpp", *flags, cwd=tmp_path, check=False)
    assert result.returncode == status
    assert cause in result.stderr


def test_a_short_loop_in_a_nest_that_stays_gets_no_kernel():
    source = ROOT / "tests/diagnostics/short_loops_in_a_nest_that_stays.c"
    output = run(STENCILCC, source).stdout
    assert "unseen(state)" in output and "_tuned" not in output
