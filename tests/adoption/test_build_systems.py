"""The CMake function, the rules for make, -p, depfiles and line directives."""

import json
import os
import re
from pathlib import Path

import pytest

from support import gridtools, mpi
from support.cuda import NVCC
from support.programs import FOLDER, VALID
from support.projects import KERNEL, MAIN, edit, tuned_output, write
from support.toolchain import CLANG, GCC, cflags, run

HEAT = "0.040439\n"
GENERATORS = ("Ninja", "Unix Makefiles")


def configure(*flags, generator="Ninja"):
    run("cmake", "-B", "build", "-G", generator, *flags)


def build(*flags):
    """Returns how many files were translated."""
    return run("cmake", "--build", "build", "-j4", *flags).stdout.count("Translating")


def test_the_cmake_example_can_be_turned_off(example):
    example("model")
    configure()
    assert build() == 1
    assert tuned_output("build/model") == HEAT
    configure("-DSTENCILCC_ENABLE=OFF")
    assert build() == 0
    assert run("build/model").stdout == HEAT
    assert b"GOMP" not in Path("build/model").read_bytes()


@pytest.mark.parametrize("generator", GENERATORS)
def test_cmake_takes_the_targets_flags_and_rebuilds_what_it_must(generator, prefix):
    write("CMakeLists.txt", """\
        cmake_minimum_required(VERSION 3.21)
        project(model CXX)
        find_package(stencilcc REQUIRED)
        add_library(physics STATIC src/kernel.cpp other/kernel.cpp)
        stencilcc_translate(physics SOURCES src/kernel.cpp other/kernel.cpp PIPELINE own.yaml)
        add_library(constants INTERFACE)
        target_include_directories(constants INTERFACE "the constants")
        target_compile_features(constants INTERFACE cxx_std_20)
        target_link_libraries(physics constants)
        target_compile_definitions(physics PRIVATE "NAME=\\"a b\\"" $<$<CONFIG:Release>:TWO=${TWO}>)
        target_compile_options(physics PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fconserve-stack>
                               "SHELL:-D ONE=1")
        add_executable(model main.cpp)
        target_link_libraries(model physics)
        add_library(plain STATIC other/kernel.cpp)
        target_compile_definitions(plain PRIVATE ONE=1)
        """)  # fmt: skip
    write("the constants/three.h", "#define THREE 3\n")
    write("src/beside.h", "#include <three.h>\n#define FACTOR (TWO * THREE)\n")
    checks = "static_assert(__cplusplus == 202002 && sizeof NAME == 4 && NDEBUG);\n"
    write("src/kernel.cpp", f'#include "beside.h"\n{checks}{KERNEL}')
    write("other/kernel.cpp", KERNEL.replace("scale", "other").replace("FACTOR", "ONE"))
    write("main.cpp", MAIN)
    write("own.yaml", (prefix / "share/stencilcc/pipelines/openmp.yaml").read_text())
    configure("-DCMAKE_BUILD_TYPE=Release", "-DTWO=2", generator=generator)
    assert (build(), build()) == (2, 0)
    assert tuned_output("build/model") == "6\n"
    assert b"GOMP" not in Path("build/libplain.a").read_bytes()
    edit("main.cpp", "{1}", "{2}")
    configure(generator=generator)
    assert build() == 0
    edit("the constants/three.h", "3", "4")
    assert build() == 1
    assert tuned_output("build/model") == "16\n"
    edit("own.yaml", "version: 1", "version: 1 ")
    assert build() == 2
    configure("-DTWO=3", generator=generator)
    assert (build(), build()) == (2, 0)
    os.utime(prefix / "bin/stencilcc")
    assert build() == 2
    assert tuned_output("build/model") == "24\n"


def test_cmake_with_several_configurations_and_a_generated_header():
    write("CMakeLists.txt", """\
        cmake_minimum_required(VERSION 3.21)
        project(model C)
        find_package(stencilcc REQUIRED)
        add_custom_command(OUTPUT made.h COMMAND sleep 1 COMMAND ${CMAKE_COMMAND} -E touch made.h)
        add_executable(model main.c made.h)
        target_include_directories(model PRIVATE ${CMAKE_BINARY_DIR})
        target_compile_definitions(model PRIVATE FACTOR=$<IF:$<CONFIG:Debug>,2,3>)
        stencilcc_translate(model SOURCES kernel.c)
        set_source_files_properties(kernel.c PROPERTIES COMPILE_DEFINITIONS LATE=1)
        target_precompile_headers(model PRIVATE <stddef.h> early.h)
        """)  # fmt: skip
    write("early.h", "#define EARLY 1\n")
    write("kernel.c", f'#include "made.h"\nsize_t sum = EARLY + LATE;\n{KERNEL}')
    write("main.c", MAIN)
    configure(generator="Ninja Multi-Config")
    for name, expected in (("Debug", "2\n"), ("Release", "3\n")):
        build("--config", name)
        assert tuned_output(f"build/{name}/model") == expected


def test_every_route_builds_for_mpi(example):
    example("model")
    edit("CMakeLists.txt", "find_package(", "find_package(MPI REQUIRED)\nfind_package(")
    edit("CMakeLists.txt", "SOURCES diffuse.c", "SOURCES diffuse.c TARGET mpi")
    configure()
    build()
    edit("rules.mk", "main.o diffuse.omp.o", "main.o diffuse.mpi.o")
    run("make", "-f", "rules.mk")
    Path("model").rename("by_rules")
    run("make", "CC=stencilcc --target mpi --launch cc")
    run(
        "stencilcc", "diffuse.c", "--target=mpi", "--build", "--link-flags", "main.c", "-o", "built"
    )
    for program in ("build/model", "./by_rules", "./model", "./built"):
        assert b"MPI_Isend" in Path(program).read_bytes()
        assert mpi.run_on(2, program).printed == [HEAT] * 2


OTHER_TARGETS = [
    pytest.param(
        "gridtools", marks=pytest.mark.skipif(bool(gridtools.absence()), reason="no GridTools")
    ),
    pytest.param("cuda", marks=pytest.mark.skipif(NVCC is None, reason="nvcc is not installed")),
]


@pytest.mark.parametrize("target", OTHER_TARGETS)
def test_cmake_and_make_build_other_targets(target, example, monkeypatch):
    example("model")
    if target == "gridtools":
        monkeypatch.setenv("GRIDTOOLS_INCLUDE_DIR", str(gridtools.headers()))
    edit("CMakeLists.txt", "model C", "model C CXX" + " CUDA" * (target == "cuda"))
    edit("CMakeLists.txt", "SOURCES diffuse.c", f"SOURCES diffuse.c TARGET {target}")
    configure(*["-DCMAKE_CUDA_ARCHITECTURES=80"] * (target == "cuda"))
    build()
    short, linker = {
        "cuda": ("cuda", "nvcc -Xcompiler -fopenmp"),
        "gridtools": ("gt", "c++ -fopenmp"),
    }[target]
    edit("rules.mk", "main.o diffuse.omp.o", f"main.o diffuse.{short}.o diffuse.{short}.host.o")
    edit("rules.mk", "$(CC) $^ -o $@ $(LDLIBS)", f"{linker} $^ -o $@")
    run("make", "-f", "rules.mk")
    for program in ("build/model", "./model"):
        assert run(program).stdout == HEAT
        assert b"stencilcc_diffuse_" in Path(program).read_bytes()


@pytest.mark.skipif(
    NVCC is None or os.environ.get("CUDA_TESTS") != "all", reason="needs nvcc and CUDA_TESTS=all"
)
def test_cmake_make_and_the_builder_build_for_gpus_on_ranks(example):
    example("model")
    edit("CMakeLists.txt", "model C", "model C CXX CUDA")
    edit("CMakeLists.txt", "find_package(", "find_package(MPI REQUIRED)\nfind_package(")
    edit("CMakeLists.txt", "SOURCES diffuse.c", "SOURCES diffuse.c TARGET cuda+mpi")
    configure("-DCMAKE_CUDA_ARCHITECTURES=80")
    build()
    edit("rules.mk", "main.o diffuse.omp.o", "main.o diffuse.cuda+mpi.o diffuse.cuda+mpi.host.o")
    edit("rules.mk", "$(CC) $^", "$(NVCC) $^")
    run("make", "-f", "rules.mk")
    flags = ("--target=cuda+mpi", "--build", "--link-flags", "main.c")
    run("stencilcc", "diffuse.c", *flags, "-o", "built")
    for program in ("build/model", "./model", "./built"):
        assert b"MPI_Isend" in Path(program).read_bytes()
        assert mpi.run_on(2, program).printed == [HEAT] * 2


def test_cmake_and_make_build_for_another_processor(prefix):
    # It refuses flags for a processor, as GCC for AArch64 does those for x86.
    script = f"""#!/bin/sh
        for flag; do case $flag in @*) cat "${{flag#@}}" ;; *) echo "$flag" ;; esac; done |
          grep -E '(^| )-m' >&2 && exit 1
        case $* in *-print-prog-name=ld) echo true; exit ;; esac
        exec {CLANG.c} --target=aarch64-linux-gnu "$@"
    """
    compiler = write("../cross-cc", script).resolve()
    compiler.chmod(0o755)
    write(
        "twice.c",
        "#pragma stencil kernel\n"
        "void twice(int n, double* a) { for (int i = 0; i < n; ++i) a[i] *= 2; }\n",
    )
    write(
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.21)
        project(twice C)
        find_package(stencilcc REQUIRED)
        add_library(twice STATIC twice.c)
        stencilcc_translate(twice SOURCES twice.c)""",
    )
    configure(f"-DCMAKE_C_COMPILER={compiler}", "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY")
    assert build() == 1
    rules = prefix / "share/stencilcc/make/stencilcc.mk"
    run("make", "-f", rules, f"CC={compiler}", "RM=true", "twice.omp.o")
    for compiled in ("build/libtwice.a", "twice.omp.kernels.o"):
        assert "AArch64" in run("readelf", "-h", compiled).stdout
        assert "twice_tuned" in run("readelf", "-sW", compiled).stdout


def test_the_rules_for_make(example):
    example("model")
    make = ("make", "-j4", "-f", "rules.mk")
    run(*make)
    assert tuned_output("./model") == HEAT
    assert "stencilcc" not in run(*make).stdout
    edit("diffuse.h", "0.1", "0.0")
    run(*make)
    assert tuned_output("./model") == "1.000000\n"


def test_flags_from_compile_commands(project):
    write("include/factor.h", "#define FACTOR (TWO + 1)\n")
    write("src/kernel.c", f"#include <factor.h>\nint restrict_, typeof;\n{KERNEL}")
    command = "gcc -I../include -DTWO=2 -std=c99 -fconserve-stack -MD -o k.o -c ../src/kernel.c"
    entry = {"directory": str(project / "build"), "file": "../src/kernel.c", "command": command}
    write("build/compile_commands.json", json.dumps([entry]))
    assert "omp parallel" in run("stencilcc", "src/kernel.c", "-p", "build").stdout
    assert sorted(path.name for path in project.rglob("*.d")) == []
    write("broken/compile_commands.json", "[{]")
    for folder, cause in (("src", "CMAKE_EXPORT_COMPILE_COMMANDS"), ("broken", "cannot read")):
        result = run("stencilcc", "src/kernel.c", "-p", folder, check=False)
        assert (result.returncode, cause in result.stderr) == (1, True)


def test_a_depfile_escapes_names_and_outlives_a_header():
    write("a #1 $.h", "#define FACTOR 2\n")
    write("the kernel.c", f'#include "a #1 $.h"\n{KERNEL}')
    run("stencilcc", "the kernel.c", "-o", "the output.c", "-MF", "rules.d")
    write("Makefile", "the\\ output.c:\n\t@echo again\ninclude rules.d\n")
    assert "again" not in run("make").stdout
    edit("a #1 $.h", "2", "3")
    assert "again" in run("make").stdout
    Path("a #1 $.h").unlink()
    assert "again" in run("make").stdout


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_line_directives_point_to_the_users_lines(line_end):
    text = """\ufeff#pragma stencil kernel
void f(int n, double* a, double* b) {
  int before;
  #pragma stencil map
  for (int i = 0; i < n; ++i)
    a[i] = 1 +
           b[i];
  for (int i = 0; i < n; ++i) {
    if (b[i] > 0) b[i] = a[i] == 0.5;
    else if (i > 1)
      b[i] = 0;
  } int after;
}
static int last;
"""
    write('odd "name".c', text.replace("\n", line_end))
    run("stencilcc", 'odd "name".c', "--line-directives", "-o", "out.c")
    log = run("gcc", *cflags(), "-Wall", "-Wfloat-equal", "-g", "-O2", "-c", "out.c").stderr
    found = re.findall(
        r'^odd "name".c:(\d+):\d+: warning: (comparing|.*before|.*after|.*last)', log, re.M
    )
    assert {(line, text.split()[-1].strip("'‘")) for line, text in found} == {  # noqa: RUF001
        ("3", "before"), ("9", "comparing"), ("12", "after"), ("14", "last")}  # fmt: skip

    table = run("objdump", "--dwarf=decodedline", "out.o").stdout
    assert max(map(int, re.findall(r'^odd "name".c +(\d+)', table, re.M))) <= 13
    assert not re.search(r"^out.c +\d", table, re.M)
    tuned = run("objdump", "-dl", "--disassemble=f_tuned._omp_fn.0", "out.o").stdout
    assert 'odd "name".c:6' in tuned


@pytest.mark.parametrize("program", VALID[::12], ids=lambda program: program.name)
def test_line_directives_change_no_result(program, tmp_path):
    output = program.translate_into(tmp_path, "--line-directives")
    flags = ["-O1", "-w", f"-I{FOLDER}", f"-I{program.path.parent}", *program.flags_for("openmp")]
    binary = GCC.build_output(output, *flags, into=tmp_path / "program")
    assert run(binary).stdout == program.expected(GCC, tmp_path)
