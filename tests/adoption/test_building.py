"""--run, --build, --shared and their cache."""

import os
import subprocess
from pathlib import Path

import pytest

from support.projects import KERNEL, MAIN, edit, tuned_output, write
from support.toolchain import run


@pytest.fixture
def builds():
    """Sets up a program, and a compiler in $CC that counts its links."""
    write("factor.h", "#ifndef FACTOR\n#define FACTOR 2\n#endif\n")
    write("model.c", f'#include "factor.h"\n{KERNEL}{MAIN}')
    compiler = write(
        "cc", '#!/bin/sh\ncase "$*" in *product*) echo >> links;; esac\nexec gcc "$@"\n'
    )
    compiler.chmod(0o755)
    write("links", "")
    os.environ["CC"] = "./cc"
    yield lambda: len(Path("links").read_text())
    del os.environ["CC"]


def test_the_example(example):
    example("model")
    command = ["stencilcc", "diffuse.c", "--run", "--link-flags", "main.c"]
    assert tuned_output(*command, "--args", "1") == "0.400000\n"
    edit("main.c", "%.6f", "%.2f")
    assert tuned_output(*command) == "0.04\n"


def test_it_builds_again_only_when_an_input_changes(builds, prefix):
    command = ["stencilcc", "model.c", "--run", "--pipeline", "./own.yaml"]
    write("own.yaml", (prefix / "share/stencilcc/pipelines/openmp.yaml").read_text())
    assert (tuned_output(*command), builds()) == ("2\n", 1)
    edit("factor.h", "2", "2")
    assert (run(*command).stdout, builds()) == ("2\n", 1)
    edit("factor.h", "2", "3")
    assert (run(*command).stdout, builds()) == ("3\n", 2)
    edit("factor.h", "3", "2")
    assert (run(*command).stdout, builds()) == ("2\n", 2)
    assert (run(*command, "--compile-flags", "-std=c11 -DFACTOR=4").stdout, builds()) == ("4\n", 3)
    for count, (file, old, new) in enumerate(
        [
            ("own.yaml", "version: 1", "version: 1 "),
            ("cc", "exec", "exec "),
            ("model.c", "%g", "%g "),
        ],
        4,
    ):
        edit(file, old, new)
        run(*command)
        assert builds() == count


def test_a_library_among_the_link_flags_counts(builds):
    edit("model.c", "a[0]);", "a[0] + offset());")
    write("factor.h", "#define FACTOR 2\nint offset(void);\n")
    for offset in (10, 20):
        run("gcc", "-c", write("offset.c", f"int offset(void) {{ return {offset}; }}"))
        run("ar", "rcs", "liboffset.a", "offset.o")
        assert (
            run("stencilcc", "model.c", "--run", "--link-flags", "-L. -loffset").stdout
            == f"{offset + 2}\n"
        )


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        (
            "offset.cpp",
            '#include <string>\nextern "C" int offset() { return std::stoi("10"); }',
            "",
        ),
        ("offset.f90", "integer function offset() bind(c)\noffset = 10\nend\n", ""),
        ("flags", "-Doffset()=10", "@"),
    ],
)
def test_other_inputs_among_the_flags_count(name, text, flags):
    declared = "#ifndef offset\nint offset(void);\n#endif\n"
    write("model.c", declared + KERNEL + MAIN.replace("a[0]);", "a[0] + offset());"))
    command = ["stencilcc", "model.c", "-DFACTOR=2", "--run", "--link-flags", flags + name]
    for offset in ("10", "20"):
        write(name, text.replace("10", offset))
        assert run(*command).stdout == f"{int(offset) + 2}\n"


def test_many_at_once_build_once(builds):
    command = ["stencilcc", "model.c", "--run"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(6)]
    assert [process.communicate()[0] for process in processes] == ["2\n"] * 6
    assert builds() == 1


def test_run_only_needs_no_compiler_and_refuses_what_is_stale(builds, prefix):
    command = [prefix / "bin/stencilcc", "model.c", "--run-only"]
    bare = {"PATH": "", "CC": ""}
    assert "the cache has no build" in run(*command, env=bare, check=False).stderr
    assert run("stencilcc", "model.c", "--build", "-o", "model").stdout == ""
    assert run("./model").stdout == "2\n"
    Path("cc").unlink()
    assert run(*command, env=bare).stdout == "2\n"
    edit("factor.h", "2", "3")
    result = run(*command, env=bare, check=False)
    assert (result.returncode, result.stdout) == (1, "")


@pytest.mark.parametrize(("flags", "used"), [("", "-arch=native"), ("-arch sm_90", "-arch sm_90")])
def test_nvcc_is_told_the_architecture(flags, used):
    write("model.c", f"#define FACTOR 2\n{KERNEL}{MAIN}")
    write("nvcc", '#!/bin/sh\necho "$*" > command\nexit 1\n').chmod(0o755)
    run("stencilcc", "model.c", "--target=cuda", "--build", "--compiler=./nvcc",
        "--compile-flags", flags, check=False)  # fmt: skip
    command = Path("command").read_text()
    assert (used in command, command.count("-arch")) == (True, 1)


def test_the_log_and_the_exit_status(builds):
    edit("model.c", "a[0]);", "a[0]); int unused; return 9;")
    command = ["stencilcc", "model.c", "--run", "--compile-flags"]
    quiet, loud = (run(*command, "-Wall", *more, check=False) for more in ([], ["--show-log"]))
    assert (quiet.returncode, quiet.stderr) == (9, "")
    assert "model.c:9" in loud.stderr
    failed = run(*command, "-Wall -Werror", check=False)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "model.c:9" in failed.stderr
    assert "the build failed" in failed.stderr
    assert list(Path(os.environ["STENCILCC_CACHE"]).glob("*/work*")) == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--compiler gcc", "needs --shared, --build or --run"),
        ("--shared --run", "cannot be combined"),
        ("--build --args 1", "--args needs --run"),
        ("--build -o model.c", "would overwrite the input"),
        ("--bindings c", "-o is needed"),
        ("--bindings pyhton -o out.c", "did you mean 'python'"),
        ("-MD", "needs -o"),
        ("--launch gcc", "cannot be combined"),
        ("--parse-as", "a compiler must follow"),
    ],
)
def test_wrong_usage(flags, cause):
    write("model.c", KERNEL)
    result = run("stencilcc", "model.c", *flags.split(), check=False)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
