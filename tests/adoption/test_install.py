"""What `cmake --install`, CPack and FetchContent give."""

import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from support.projects import tuned_output, write
from support.toolchain import ROOT, STENCILCC, run

BUILD = STENCILCC.parents[1]
# In the place of a compiler: copies the object that this checkout's build has.
PREBUILT = """\
import shutil, subprocess, sys
output = sys.argv[sys.argv.index("-o") + 1]
if "CMakeFiles/stencilcc" not in output:
    sys.exit(subprocess.call(sys.argv[2:]))
shutil.copy(sys.argv[1] + "/" + output[output.index("CMakeFiles/"):], output)
"""


def test_it_uses_its_own_files_and_clangs(prefix):
    write("kernel.c", "#include <stddef.h>\n#include <omp.h>\n#pragma stencil kernel\n"
          "void f(size_t n, double* a) { for (size_t i = 0; i < n; ++i) a[i] = 0; }\n")  # fmt: skip
    run("stencilcc", "kernel.c", "-o", "out.c", "-MD")
    used = Path("out.c.d").read_text() + run("stencilcc", "--cflags", "--data-dir").stdout
    assert f"{prefix}/lib/stencilcc/clang/include/omp.h" in used
    assert str(ROOT) not in used
    assert (
        run("grep", "-rlF", ROOT, prefix / "lib/cmake", prefix / "share", check=False).stdout == ""
    )


def test_the_man_page_and_the_completion_know_every_flag(prefix):
    script = f"""source '{prefix}/share/bash-completion/completions/stencilcc'
        _stencilcc stencilcc "$1" "$2"; echo "${{COMPREPLY[@]}}" """
    complete = lambda word, before: run("bash", "-c", script, "", word, before).stdout.split()  # noqa: E731
    flags = set(complete("-", "stencilcc"))
    assert flags >= {*re.findall(r"--[a-z][-a-z]+", run("stencilcc", "--help").stdout), "-o", "-MD"}
    assert complete("cu", "--target") == ["cuda", "cuda+mpi"]
    assert complete("po", "--pipeline") == ["portable"]
    page = (prefix / "share/man/man1/stencilcc.1").read_text().replace("\\-", "-")
    assert [
        flag
        for flag in flags
        if not re.search(
            rf"(?<![-\w]){flag}\b(?!-)", page.replace("\\fP", " ").replace("\\fB", " ")
        )
    ] == []


def test_the_packages(project):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", project.parent / "packages")
    (deb,), (tarball,) = (list(project.parent.glob(f"packages/*.{end}")) for end in ("deb", "gz"))
    needed = run("dpkg-deb", "--field", deb, "Depends").stdout
    assert all(name in needed for name in ("libclang-cpp19", "libisl", "libyaml-cpp", "g++"))
    run("dpkg-deb", "--extract", deb, "root")
    with tarfile.open(tarball) as archive:
        archive.extractall("unpacked", filter="data")
    for top in (Path("root/usr"), *Path("unpacked").iterdir()):
        source = top / "share/stencilcc/examples/jacobi.c"
        assert "omp parallel" in run(top / "bin/stencilcc", source).stdout
    script = "import site; site.addsitedir('root/usr/lib/python3/dist-packages'); import stencilcc"
    assert (
        "root/usr/bin" in run(sys.executable, "-c", f"{script}; print(stencilcc._program())").stdout
    )


LLVM_22 = Path("/usr/lib/llvm-22/lib/cmake")


@pytest.mark.skipif(not (LLVM_22 / "clang").is_dir(), reason="LLVM 22 is not installed")
def test_it_configures_with_llvm_22_and_names_the_versions_that_work():
    configure = ("cmake", "-S", ROOT, "-B", "build", "-G", "Ninja", "-DSTENCILCC_TESTS=OFF")
    other = write("LLVMConfig.cmake", "set(LLVM_VERSION_MAJOR 18)").absolute().parent
    assert "needs LLVM 19 or 22" in run(*configure, f"-DLLVM_DIR={other}", check=False).stderr
    run(*configure, f"-DLLVM_DIR={LLVM_22 / 'llvm'}")
    assert "llvm-22" in Path("build/compile_commands.json").read_text()


def test_fetch_content(example, project):
    repository = project.parent / "repository"
    for name in ("cli", "emitters", "frontend", "ir", "passes", "plugin", "share"):
        shutil.copytree(ROOT / name, repository / name)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ("init -b main", "add .", "commit -m all"):
        run(*git, *command.split())
    example("model")
    text = Path("CMakeLists.txt").read_text()
    fetch = f"""include(FetchContent)
        FetchContent_Declare(stencilcc GIT_REPOSITORY "file://{repository}" GIT_TAG main)
        FetchContent_MakeAvailable(stencilcc)"""
    write("CMakeLists.txt", text.replace("find_package(stencilcc REQUIRED)", fetch))
    launcher = f"{sys.executable};{write('prebuilt.py', PREBUILT).absolute()};{BUILD}"
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}",
        "-DCMAKE_CXX_COMPILER=clang++-19")  # fmt: skip
    run("cmake", "--build", "build")
    assert tuned_output("build/model") == "0.040439\n"
    assert "CMAKE_BUILD_TYPE:STRING=\n" in Path("build/CMakeCache.txt").read_text()
