"""--tune. Most tests stand in for the user's build and program, so that the times are theirs."""

import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.toolchain import STENCILCC, TEST_ENVIRONMENT, cflags, run

KERNEL = """\
#pragma stencil kernel
void blend(int nj, int ni, double a[nj][ni], double b[nj][ni], double c[nj][ni]) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) b[j][i] = 2 * a[j][i];
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) c[j][i] = a[j][i] + b[j][i];
}
"""
MAIN = """\
#include "size.h"
double a[N][N], b[N][N], c[N][N];
int main(int argc, char** argv) {
  blend(N, N, a, b, c);
  return argc == WORDS ? 0 : 3;
}
"""
PLANES = """\
#pragma stencil kernel
void blend(int nk, int n, double a[nk][n][n], double b[nk][n][n]) {
  for (int k = 1; k < nk - 1; ++k)
    for (int j = 0; j < n; ++j)
      for (int i = 0; i < n; ++i) b[k][j][i] = a[k - 1][j][i] + a[k + 1][j][i];
}
"""
SCATTER = """\
#pragma stencil kernel
void scatter(int n, const int* to, double* out) {
#pragma stencil map
  for (int i = 0; i < n; ++i) out[to[i]] = i;
}
"""
BASE = """\
version: 1
gtir: [SplitIntervals: {nests_only: 1}]
oir: [repeat: [MapFusion], Parallelize, Vectorize]
kernels: {other: [CacheLevels]}
"""
# It is both the build and the program. A test's rules may set `milliseconds` and `verdict`, or act.
FAKE = """\
import os, shutil, subprocess, sys, time
from pathlib import Path
step = sys.argv[1]
if step == "build":
    shutil.copy("out dir/out.c", "built.c")
code = Path("built.c").read_text()
if step == "run":
    step = "verify" if "verify.h" in code else "time"
fused, vectors = code.count("  // Line") == 1, "simd" in code
job = f"{step} {fused:d}{vectors:d}"
with open("jobs", "a") as jobs:
    print(job, file=jobs)
count = Path("jobs").read_text().count(job)
milliseconds, verdict = 100, "note: blend agrees with its original in 9 values"
def hang():
    child = subprocess.Popen(["sleep", "100"])
    Path("pid.part").write_text(str(child.pid))
    Path("pid.part").rename("pid")
    child.wait()
exec(Path("rules.py").read_text())
if step == "verify":
    print("stencilcc:", verdict, file=sys.stderr)
if step == "time":
    with open(os.environ["STENCIL_PROFILE_FILE"], "a") as rows:
        print("kernel.c", "blend", "3-6", "all", 1, milliseconds * 10**6, sep="\\t", file=rows)
        print("other.c", "other", "3-6", "all", 1, 10**15, sep="\\t", file=rows)
"""
OUT = Path("out dir/out.c")
TUNED = Path("kernel.tuned.yaml")
FAKED = (
    *("-o", OUT, "--tune-build", f"{shlex.quote(sys.executable)} -S fake.py build"),
    *("--tune-run", f"{shlex.quote(sys.executable)} -S fake.py run"),
)
TUNE = (STENCILCC, "kernel.c", "--pipeline", "base.yaml", "--tune")
SCALAR_WINS = "milliseconds = 100 if vectors else 50\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, and must leave no temporary file."""
    home, temporary = tmp_path / "it's a project", tmp_path / "temporary files"
    (home / OUT.parent).mkdir(parents=True)
    temporary.mkdir()
    monkeypatch.chdir(home)
    monkeypatch.setenv("TMPDIR", str(temporary))
    for name, text in {"kernel.c": KERNEL, "base.yaml": BASE, "fake.py": FAKE}.items():
        Path(name).write_text(text)
    OUT.write_text("before")
    yield
    assert list(temporary.iterdir()) == []


def tune(rules, *options, check=True):
    Path("rules.py").write_text(rules)
    return run(*TUNE, *FAKED, *options, check=check)


def code_for(pipeline):
    return run(STENCILCC, "kernel.c", "--pipeline", pipeline).stdout


def keeps_the_base():
    return OUT.read_text() == code_for(TUNED) == code_for("base.yaml")


def changes_nothing():
    return OUT.read_text() == "before" and not TUNED.exists()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def hanging_child_has_ended():
    try:
        return ") Z " in Path(f"/proc/{Path('pid').read_text()}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_gains_add_up():
    result = tune("milliseconds = 100 - 20 * (not fused) - 30 * (not vectors)")
    assert result.stdout == ""
    assert re.search(r"70\.000 ms +1\.43x  without Vectorize: leads", result.stderr)
    assert "2.00x as fast: without Vectorize; without MapFusion" in result.stderr
    assert TUNED.read_text().split("\n", 1)[1] == (
        "version: 1\ngtir:\n  - SplitIntervals: {nests_only: 1}\noir:\n  - Parallelize\n"
        "kernels:\n  other:\n    - CacheLevels\n"
    )
    assert OUT.read_text() == code_for(TUNED)


def test_each_code_is_tried_once_and_only_passes_that_applied():
    result = tune("")
    tried = re.findall(r"ms +1\.00x  (.*)", result.stderr)
    assert tried == ["the base", "without Vectorize", "without MapFusion"]
    assert keeps_the_base()


def test_tuning_goes_on_from_its_result():
    tune(SCALAR_WINS, "--tune-output", "base.yaml")
    assert "Vectorize" not in Path("base.yaml").read_text().split("\n", 1)[1]


@pytest.mark.parametrize(
    ("rules", "note"),
    [
        ("if not vectors: milliseconds = 99", "no variant was faster"),
        ("if not vectors and count == 1: milliseconds = 10", "no variant was faster"),
        ("if not vectors and count <= 3: milliseconds = 10", "gain did not repeat"),
        ("if vectors and count <= 3: milliseconds = 500", "gain did not repeat"),
        ("if not vectors: milliseconds = 150 if count in (5, 7) else 50", "gain did not repeat"),
    ],
)
def test_noise_is_no_gain(rules, note):
    assert note in tune(rules).stderr
    assert keeps_the_base()


@pytest.mark.parametrize(
    ("step", "action", "note"),
    [
        ("verify", "verdict = 'error: blend differs from its original at c[1]'", "other results"),
        ("verify", "verdict = 'warning: blend runs its original code'", "is not verified"),
        ("verify", "verdict = 'note: other agrees with its original in 1 value'", "'blend'"),
        ("verify", "sys.exit(2)", "fails to run under --verify: exit status 2"),
        ("build", "sys.exit(4)", "fails to build: exit status 4"),
        ("time", "os.kill(os.getpid(), 9)", "fails to run"),
        ("time", "sys.exit(0)", "reports no time"),
        ("time", "hang()", "still running after"),
    ],
)
def test_a_fast_variant_with_a_fault_is_rejected(step, action, note):
    result = tune(f"{SCALAR_WINS}if not vectors and step == '{step}': {action}")
    assert re.search(f"rejected  without Vectorize: it .*{note}", result.stderr)
    assert "without MapFusion" in result.stderr
    assert keeps_the_base()
    assert action != "hang()" or eventually(hanging_child_has_ended)


@pytest.mark.parametrize("step", ["build", "time", "verify"])
def test_a_failing_base_is_an_error_with_its_log(step):
    result = tune(f"if step == '{step}': sys.exit('no such mesh')", check=False)
    assert result.returncode == 1
    assert re.search(r"kernel\.c: error: cannot tune, as the base fails to", result.stderr)
    assert result.stderr.endswith("no such mesh\n")
    assert changes_nothing()


def test_a_failure_leaves_no_new_output():
    OUT.unlink()
    assert tune("sys.exit(1)", check=False).returncode == 1
    assert list(OUT.parent.iterdir()) == []


def test_the_budget_ends_a_base_that_hangs():
    result = tune("hang()", "--tune-budget", "1", check=False)
    assert result.returncode == 1
    assert "raise --tune-budget" in result.stderr
    assert changes_nothing()


def test_the_budget_ends_the_search():
    # The slow base earns every variant more patience than the budget has.
    rules = "if step == 'time' and count == 1: time.sleep(0.6) if vectors else hang()"
    result = tune(rules, "--tune-budget", "9")
    assert "the budget ends the search here" in result.stderr
    assert "without MapFusion" not in result.stderr
    assert keeps_the_base()


@pytest.mark.parametrize("cause", [signal.SIGINT, signal.SIGTERM])
def test_interruption(cause):
    Path("rules.py").write_text("if not vectors: hang()")
    with subprocess.Popen(
        [*TUNE, *FAKED],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(cause, signal.SIG_DFL),
    ) as process:
        assert eventually(Path("pid").exists)
        process.send_signal(cause)
        assert "interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == -cause
    assert changes_nothing()
    assert eventually(hanging_child_has_ended)


def test_stores_that_depend_on_data_are_tuned_too():
    Path("kernel.c").write_text(KERNEL + SCATTER)
    assert "as fast: without Vectorize" in tune(SCALAR_WINS).stderr


@pytest.mark.parametrize(
    ("options", "status", "text"),
    [
        ("--tune-budget 5", 2, "requires --tune"),
        ("--tune --tune-budget 0", 2, "positive"),
        ("--tune --tune-budget nan", 2, "positive"),
        ("--tune --tune-budget soon", 2, "--tune-budget"),
        ("--tune --verify", 2, "cannot be combined"),
        ("--tune --emit oir", 2, "cannot be combined"),
        ("--tune --tune-build make --tune-run ./a", 2, "needs -o"),
        ("--tune --tune-build make -o new.c", 2, "needs --tune-run"),
        ("--tune --tune-build make --tune-run ./a -o /dev/null", 2, "regular file"),
        ("--tune --tune-output kernel.c", 2, "would overwrite the input"),
        ("--tune --tune-output new.c -o ./new.c", 2, "both the code and the pipeline"),
        ("--tune --tune-output missing/new.yaml", 1, "cannot write"),
        ("--tune --tune-output .", 1, "cannot write"),
        ("--tune -o missing/new.c", 1, "cannot write"),
    ],
)
def test_mistakes_show_before_the_search(options, status, text):
    result = run(STENCILCC, "kernel.c", *options.split(), check=False)
    assert result.returncode == status
    assert text in result.stderr
    assert "tuning kernel.c" not in result.stderr


@pytest.mark.parametrize(
    "options", [["-DWORDS=1"], ["-DWORDS=3", "--tune-run", '"$PROGRAM" one two']], ids=len
)
def test_a_whole_program_needs_no_build_command(options):
    Path("kernel.c").write_text(KERNEL + MAIN)
    Path("size.h").write_text("#define N SIZE\n")
    env = TEST_ENVIRONMENT | {"CC": "gcc -w", "CFLAGS": "-O1"}
    result = run(*TUNE, "-DSIZE=50", *options, env=env)
    assert result.stdout == ""
    assert "rejected" not in result.stderr
    assert "without MapFusion" in result.stderr
    run(STENCILCC, "kernel.c", "-DSIZE=50", options[0], "--pipeline", TUNED)


def test_a_file_without_main_asks_for_commands():
    result = run(*TUNE, check=False)
    assert result.returncode == 1
    assert "give --tune-build and --tune-run" in result.stderr
    assert "main" in result.stderr


def test_a_real_difference_is_seen():
    """The fault is put into each verified variant on its way to the compiler."""
    Path("kernel.c").write_text(KERNEL + MAIN)
    Path("size.h").write_text("#define N 50\n#define WORDS 1\n")
    spoil = "sed 's/stencil_set_aside/c[1][2] = 7; &/' out.c > spoilt.c"
    build = f"{spoil} && gcc {shlex.join(cflags())} spoilt.c -o model"
    commands = ("--tune-build", build, "--tune-run", "./model")
    result = run(*TUNE, "-o", "out.c", *commands, check=False, env=TEST_ENVIRONMENT)
    assert result.returncode == 1
    assert "gives other results: blend differs from its original at c[1][2]" in result.stderr


def test_an_option_takes_each_value_worth_trying():
    Path("kernel.c").write_text(PLANES)
    listed = run(STENCILCC, "--list-passes").stdout
    values = re.search(r"MapTiling .*\n.*\n +rows:.*\n +tuned over (.*)", listed)[1].split(", ")
    Path("base.yaml").write_text("version: 1\noir: [MapTiling]\n")
    result = tune(f"if 'size = {values[1]};' in code: milliseconds = 50")
    for value in values:
        assert f"MapTiling: {{rows: {value}}}" in result.stderr
    assert TUNED.read_text().endswith(f"oir:\n  - MapTiling: {{rows: {values[1]}, apply: auto}}\n")
