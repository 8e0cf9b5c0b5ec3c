"""stencilcc --launch, in front of gcc, Clang and a wrapper."""

import os
from pathlib import Path

import pytest

from support.projects import KERNEL, MAIN, edit, tuned_output, write
from support.toolchain import CLANG, GCC, run


def launch(*command, options=(), **how):
    return run("stencilcc", *options, "--launch", *command, **how)


def script(name, text):
    path = write(name, f"#!/bin/sh\n{text}\n").absolute()
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("compiler", [GCC.c, CLANG.c])
def test_a_makefile_that_knows_nothing_of_it(compiler, example):
    example("model")
    make = ("make", "-j4", f"CC=stencilcc --launch {compiler}")
    assert run(*make).stderr == ""
    assert tuned_output("./model") == "0.040439\n"
    assert Path("diffuse.d").read_text().replace("\\\n", "").split() == [
        "diffuse.o:",
        "diffuse.c",
        "diffuse.h",
    ]
    assert "stencilcc" not in run(*make).stdout
    edit("diffuse.h", "0.1", "0.0")
    run(*make)
    assert tuned_output("./model") == "1.000000\n"


def test_cmake(example):
    example("model")
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(model C)\n"
          "add_library(physics diffuse.c)\nadd_executable(model main.c)\n"
          "target_link_libraries(model physics)\n")  # fmt: skip
    flags = [f"-DCMAKE_C_{step}_LAUNCHER=stencilcc;--launch" for step in ("COMPILER", "LINKER")]
    run("cmake", "-B", "build", "-G", "Ninja", *flags)
    run("ninja", "-C", "build")
    assert tuned_output("build/model") == "0.040439\n"
    assert "no work to do" in run("ninja", "-C", "build").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "--version",
        "-c main.c -o main.o -DA=b -x c",
        "-E kernel.c",
        "main.c -lm",
        "-MM kernel.c",
        "missing.c",
    ],
)
def test_all_else_passes_through_untouched(arguments):
    write("main.c", "// A stencil, out of scope.\n" + MAIN)
    write("kernel.c", KERNEL)
    result = launch(script("cc", 'echo "$@"; exit 7'), *arguments.split(), check=False)
    assert (result.returncode, result.stdout, result.stderr) == (7, arguments + "\n", "")


def test_kernels_in_headers():
    template = KERNEL.replace(
        "void scale(int n, double*", "template <class T> void scale(int n, T*"
    )
    write("physics/kernels.h", f'#pragma once\n#include "detail/factor.h"\n{template}')
    write("physics/detail/factor.h", "#define FACTOR 2\n")
    write("physics/all.h", '#define NAME "kernels.h"\n#include NAME\n')
    write("src/local.h", '#include "../physics/kernels.h"\n')
    write("src/factor.h", "#error\n")
    text = 'const char* text = R"(\n#include "local.h"\n)";\n'
    main = MAIN.replace("void scale(int n, double* a);", text).replace(
        "a[0]);", 'a[0]); printf("%s%s:%d", text, __FILE__, __LINE__);'
    )
    write("src/main.cpp", f'#include <all.h>\n#include "local.h"\n{main}')
    write("src/unused.cpp", "#include <all.h>\n")
    flags = ["-Wall", "-Werror", "-g", "-Iphysics", "-MMD"]
    assert launch("g++", *flags, "-c", "src/main.cpp", "src/unused.cpp").stderr == ""
    launch("g++", "main.o", "unused.o", "-o", "model")
    assert tuned_output("./model") == '2\n\n#include "local.h"\nsrc/main.cpp:9'
    named = {
        os.path.normpath(word) for word in Path("main.d").read_text().split()[1:] if word != "\\"
    }
    assert named == {
        "src/main.cpp",
        "src/local.h",
        "physics/all.h",
        "physics/kernels.h",
        "physics/detail/factor.h",
    }
    first = Path("main.o").read_bytes()
    launch("g++", *flags, "-c", "src/main.cpp")
    assert Path("main.o").read_bytes() == first


def test_a_header_that_is_read_twice_is_left_with_a_warning():
    write("twice.h", KERNEL.replace("scale", "NAME"))
    write("kernel.c", '#define FACTOR 2\n#define NAME one\n#include "twice.h"\n#undef NAME\n'
          '#define NAME two\n#include "twice.h"\n')  # fmt: skip
    assert "included more than once" in launch("gcc", "-c", "kernel.c").stderr


def test_several_sources_a_wrapper_and_gcc_only_flags():
    write("hidden/factor.h", "#define FACTOR HIDDEN\n")
    write("hidden/inner.h", "static " + KERNEL.split("\n", 1)[1].replace("scale", "inner"))
    wrapper = script("wrapped cc", f'exec gcc "-I{Path.cwd()}/hidden" -DHIDDEN=5 "$@"')
    branches = "#if defined __clang__ || __GNUC__ < 5\n  a[0] = 0;\n#endif\n  for"
    write(
        "kernel.c", "#include <factor.h>\n#include <math.h>\n" + KERNEL.replace("  for", branches)
    )
    write("main.c", "#ifdef _OPENMP\n#error\n#endif\n" + MAIN)
    write("flags", "-fconserve-stack -Wlogical-op -fipa-pta -DSTENCIL_STRICT")
    assert launch(wrapper, "@flags", "main.c", "kernel.c", "-lm", "-MD", "-o", "model").stderr == ""
    assert tuned_output("./model") == "5\n"
    assert Path("model.d").read_text().replace("\\\n", "").split()[:2] == ["model:", "kernel.c"]


def test_named_kernels_and_a_forced_header():
    write("forced.h", "#define FACTOR 4\n" + KERNEL.split("\n", 1)[1])
    write("main.c", MAIN)
    write("other.c", "int other;\n")
    options = ["--kernel", "scale", "--kernel", "elsewhere"]
    launch("gcc", "-c", "other.c", options=options)
    launch("gcc", "-include", "forced.h", "main.c", "other.o", "-o", "model", options=options)
    assert tuned_output("./model") == "4\n"


def test_faults(tmp_path):
    temporary = tmp_path / "tmp"
    temporary.mkdir()

    def outcome(text, *flags, options=()):
        write("kernel.c", text)
        result = launch("gcc", "-DFACTOR=2", *flags, "-c", "kernel.c", options=options,
                        check=False, env={"TMPDIR": str(temporary)})  # fmt: skip
        assert list(temporary.iterdir()) == []
        return result.returncode, result.stderr

    status, log = outcome(KERNEL.replace("kernel", "kernal"))
    assert (status, "did you mean 'kernel'" in log, Path("kernel.o").exists()) == (1, True, False)
    status, log = outcome(KERNEL + "static int unused;\n", "-Wall", "-Werror")
    assert (status, "kernel.c:5:12: error" in log) == (1, True)
    nested = KERNEL + "int outer(void) { int inner(void) { return 1; } return inner(); }\n"
    status, log = outcome(nested)
    assert (
        status,
        "warning: this file is not translated, as Clang cannot parse it: kernel.c:5" in log,
    ) == (0, True)
    assert outcome(nested, options=["-Werror"])[0] == 1
    assert "needs C99" in outcome(KERNEL, "-std=gnu89")[1]
    assert "cannot run 'no-such-cc'" in launch("no-such-cc", "-c", "kernel.c", check=False).stderr


def test_the_compilers_own_macros_hold_after_a_system_header():
    helper = "static double twice(double x) {{ return {} * x; }}"
    branches = f"#ifdef __OPTIMIZE__\n{helper.format(2)}\n#else\n{helper.format(3)}\n#endif\n"
    kernel = KERNEL.replace("*= FACTOR", "= twice(a[i])")
    write("model.c", f"#include <math.h>\n{branches}{kernel}{MAIN}")
    launch("gcc", "-O1", "-DSTENCIL_STRICT", "model.c", "-o", "model")
    assert tuned_output("./model") == "2\n"


def test_include_next_and_a_branch_that_only_gcc_takes():
    write("base/kernels.h", "#define FACTOR 7\n")
    write("site/kernels.h", f"#pragma once\n#include_next <kernels.h>\n{KERNEL}")
    write("again.h", "#if __has_attribute(access)\n#include <kernels.h>\n#endif\n")
    write("model.c", f'#include <kernels.h>\n#include "again.h"\n{MAIN}')
    launch("gcc", "-Isite", "-Ibase", "model.c", "-o", "model")
    assert tuned_output("./model") == "7\n"


@pytest.mark.parametrize("compiler", [GCC.c, CLANG.c, GCC.cxx])
def test_strict_warnings_and_a_flag_with_an_unknown_value(compiler):
    write("kernel.c", KERNEL.replace("a[i] *=", "a[i] = a[i + n] *"))
    style = "-Wold-style-cast" if compiler == GCC.cxx else "-Wdeclaration-after-statement"
    flags = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", style, "-Werror"]
    launch(compiler, *flags, "-DFACTOR=2", "-isysroot", "/", "-c", "kernel.c", "-o", "kernel.o")
    assert b"STENCIL_ORIGINAL" in Path("kernel.o").read_bytes()


def test_the_users_flags_overrule_ours_and_side_files_stay():
    write("model.c", f"#ifdef __NO_MATH_ERRNO__\n#error\n#endif\n{KERNEL}{MAIN}")
    launch("gcc", "-DFACTOR=2", "-fmath-errno", "--coverage", "model.c", "-o", "model")
    run("./model")
    names = {path.name for path in Path().iterdir()}
    assert names == {"model", "model.c", "model-model.gcno", "model-model.gcda"}
