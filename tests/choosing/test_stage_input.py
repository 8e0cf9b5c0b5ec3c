"""The text of --emit, given back as the input."""

import re
from pathlib import Path

import pytest

from support.choosing import MODEL, complaint, output, write
from support.toolchain import EXAMPLES, GCC, run

STAGES = ("defir", "gtir", "oir")


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    write(name, text.replace(old, new))


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize(
    ("name", "target"), [("vadv.cpp", "openmp"), ("jacobi.c", "openmp"), ("hdiff.cpp", "cuda")]
)
def test_unedited_it_gives_the_same_bytes(stage, name, target):
    flags = ["--target", target, "--pipeline", target]
    output(EXAMPLES / name, "--emit", stage, "-o", "ir", *flags)
    assert output("ir", *flags) == output(EXAMPLES / name, *flags)


@pytest.mark.parametrize("stage", STAGES)
def test_an_edit_takes_effect_even_in_small_calls(stage):
    main = "int main(void) { double a[] = {1, 1, 1}; sweep(3, a); return a[2]; }\n"
    write("model.c", MODEL + main)
    output("model.c", "--emit", stage, "-o", "ir", "--pipeline", "openmp")
    edit("ir", "a[i] + a", "a[i] + 2 * a")
    output("ir", "-o", "out.c", "--pipeline", "openmp")
    program = GCC.build_output(Path("out.c"), into=Path("program").absolute())
    assert run(program, check=False).returncode == 7


def test_entry_checks_follow_edited_subscripts():
    output("model.c", "--emit", "gtir", "-o", "ir")
    edit("ir", "u[j, i + 1] -", "u[j + 9, i + 1] -")
    assert re.search(r"READS\(u,.*nj \+ [78]L,", output("ir", "--apply", "LoopToMap"))


def test_a_subscript_of_unknown_range_keeps_the_loop_sequential():
    kernel = """void f(int n, int* at, double* a, double* b) {
      for (int i = 0; i < n; ++i) b[i] = a[i] + at[i];
    }"""
    output(write("f.c", f"#pragma stencil kernel\n{kernel}\n"), "--emit", "gtir", "-o", "ir")
    assert "omp parallel" in output("ir", "--pipeline", "openmp")
    edit("ir", "= a[i]", "= a[at[i]]")
    assert "omp parallel" not in output("ir", "--pipeline", "openmp")


def test_as_people_save_it_and_from_another_folder():
    write("a b/é.c", MODEL)
    Path("ir").mkdir()
    output("a b/é.c", "--emit", "gtir", "-o", "ir/x.gtir")
    assert Path("ir/x.gtir").read_text().startswith('stencil_source "../a b/é.c" ')
    write("ir/x.gtir", "\ufeff# Mine.\r\n" + Path("ir/x.gtir").read_text().replace("\n", "\r\n"))
    assert output("ir/x.gtir") == output("a b/é.c")


def test_faults():
    output("model.c", "--emit", "oir", "-o", "ir")
    text = Path("ir").read_text()
    assert "another target" in complaint("ir", "--target", "cuda")
    assert "past all passes" in complaint("ir", "--apply", "0")
    assert "past the stage" in complaint("ir", "--emit", "gtir")
    assert "would overwrite the input" in complaint("ir", "-o", "ir", status=2)
    assert "would overwrite the input" in complaint("ir", "-o", "model.c", status=2)
    assert "is missing" in complaint(write("bare", text[text.index("stencil_ir") :]))
    assert "each of the source's regions" in complaint(
        write("part", text[: text.rindex("stencil_ir")])
    )
    line = text[: text.index("a[i] =")].count("\n") + 1
    assert f"typo:{line}:" in complaint(write("typo", text.replace("a[i] =", "a[i] = =")))
    assert "a Counter is never assigned" in complaint(write("bad", text.replace("a[i] =", "i =")))
    edit("model.c", "0.1", "0.2")
    assert "no longer reads as when this was emitted" in complaint("ir")
