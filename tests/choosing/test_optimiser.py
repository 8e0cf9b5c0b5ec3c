"""--optimize, and the pipelines that it saves."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from support.choosing import MODEL, complaint, dialogue, output, write
from support.toolchain import EXAMPLES, STENCILCC, run

TILE = "StripMining@out.i(tile_size=5)"


def test_an_empty_line_or_the_end_finishes():
    for lines in ([TILE], [TILE, "", "MapFusion"], [f"  {TILE}\r"]):
        assert "StripMining is applied to loop out.i (lines 7-9)." in dialogue(*lines)
        assert Path("out.c").read_text() == output("model.c", "--apply", TILE)


def test_without_an_output_file_only_the_code_is_printed():
    result = run(STENCILCC, "model.c", "--optimize", stdin="0\n")
    assert result.stdout == output("model.c", "--apply", "0")
    assert "stencilcc> 0\n" in result.stderr


def test_a_mistake_asks_again():
    said = dialogue(
        "histroy", "MapFuson", "99", "undo", "diff", "show x", "Vectorize@14", "why", TILE
    )
    for part in ("mean 'history'?", "mean 'MapFusion'?", "the number 99", "nothing to undo"):
        assert part in said
    assert said.count("error: ") == 8
    assert Path("out.c").read_text() == output("model.c", "--apply", TILE)


def test_the_commands():
    lines = [TILE, "diff", "diff code", "show", "show code", "MapFusion", "undo", "history"]
    answers = dialogue(*lines, "why Vectorize", "why GPUTransform", "help").split("stencilcc> ")[1:]
    assert "\n-    for i'2 in 1 ..< ni - 1 {" in answers[1]
    assert re.search(r"\n\+ +for \(long i_tile = 1;", answers[2])
    assert "diffuse: body {\n  for j in 0 ..< nj {" in answers[3]
    assert answers[4] == "show code\n" + Path("out.c").read_text()
    assert "Undone: MapFusion" in answers[6]
    assert answers[7].count("\n") == 2
    assert "1. StripMining: {tile_size: 5, kernel: diffuse, loop: out.i" in answers[7]
    assert "vector_len: 0 (0 to 64)" in answers[8]
    assert "refused: the store to a[i]" in answers[8]
    assert "only for a GPU" in answers[9]
    assert "save FILE" in answers[10]


def matches_in(text):
    """The number, the name and the subject of each legal match that is listed."""
    return re.findall(r"^ +(\d+)  (\w+)\$\d+ +lines? [\d-]+ +\w+: ([^(\n]*\w)", text, re.M)


class TestTheShortlist:
    def test_has_ten_under_the_numbers_of_the_whole_list(self):
        source = str(EXAMPLES / "hdiff_scratch.c")
        opening, whole, _ = dialogue("list", source=source).split("stencilcc> ")
        best, legal = matches_in(opening), matches_in(whole)
        assert len(best) == 10 and set(best) < set(legal)
        assert f"'list' shows all {len(legal)})" in opening
        assert legal == matches_in(output(source, "--list-matches"))
        assert best[0][1:] == ("SubgraphFusion", "loops lap.k, flx.k, fly.k, out.k")
        assert {loop[-1] for _, name, loop in best if name == "LoopToMap"} == {"k"}

    def test_follows_the_work_and_the_layout(self):
        write(
            "model.c",
            "#pragma stencil kernel\n"
            "void f(int n, double edge[n], double a[n][n], double b[n][n]) {\n"
            "  for (int i = 0; i < n; ++i) edge[i] *= 2;\n"
            "  for (int j = 0; j < n; ++j) for (int i = 0; i < n; ++i) a[j][i] *= 2;\n"
            "  for (int i = 0; i < n; ++i) for (int j = 0; j < n; ++j) b[j][i] /= 3;\n"
            "}\n",
        )
        best = [match[1:] for match in matches_in(dialogue())]
        assert [loop for name, loop in best if name == "MapInterchange"] == ["loop b.i"]
        assert [loop for name, loop in best if name == "LoopToMap"] == ["loop b.i", "loop a.j"]

    def test_leaves_out_what_is_done_or_will_be(self, monkeypatch):
        write("model.c", MODEL[MODEL.rindex("#pragma") :])
        before, after, _ = dialogue("MapUnroll").split("stencilcc> ")
        assert [name for _, name, _ in matches_in(before)] == ["MapUnroll"]
        assert "No match stands out" in after

        write("model.c", MODEL)
        assert "LoopToMap" in dialogue()
        monkeypatch.setenv("STENCILCC_PIPELINE", "openmp")
        assert "LoopToMap" not in dialogue()

    @pytest.mark.parametrize(
        ("example", "loops"),
        [("jacobi.c", {"a.t", "a.j", "a.i", "b.j", "b.i"}), ("hdiff.cpp", {"out.k", "out.i"})],
    )
    def test_has_each_of_the_sources_loops_once(self, example, loops, monkeypatch):
        monkeypatch.setenv("STENCILCC_PIPELINE", "openmp")
        best = [match[1:] for match in matches_in(dialogue(source=str(EXAMPLES / example)))]
        assert best and len(set(best)) == len(best)
        assert {subject.removeprefix("loop ") for _, subject in best} <= loops


def test_a_schedule_that_a_rewrite_breaks_is_reported_at_once():
    said = dialogue("Vectorize@7", "MapInterchange@6")
    assert "warning: the i loop cannot have vectors, as was chosen" in said


@pytest.mark.parametrize("base", ["none", "openmp", "./base.yaml"])
def test_a_saved_file_replays_and_can_be_continued(base, monkeypatch):
    write(
        "base.yaml",
        "version: 1\ngroups: {G: [MapUnroll, MapTiling: {apply: auto}]}\n"
        "oir: [G: {kernel: sweep}]\n",
    )
    monkeypatch.setenv("STENCILCC_PIPELINE", base)
    dialogue(
        "MapUnroll@j(factor=2)", "StripMining(loop=i, match=1)", "MapToForLoop@i", "save é 1.yaml"
    )
    assert output("model.c", "--pipeline", "é 1.yaml") == Path("out.c").read_text()
    monkeypatch.setenv("STENCILCC_PIPELINE", "é 1.yaml")
    assert "4. LoopToMap" in dialogue("LoopToMap", "history", "save é 1.yaml")
    assert output("model.c") == Path("out.c").read_text()


def test_twins_are_told_apart():
    loop = "  for (int i = 0; i < n; ++i) a[i] *= 2;\n"
    write("model.c", f"#pragma stencil kernel\nvoid f(int n, double* a) {{\n{loop * 3}}}\n")
    dialogue("StripMining@4", "save p.yaml")
    assert "// Line 4: tiled" in output("model.c", "--pipeline", "p.yaml")


def test_save_spares_the_source_and_the_output():
    write("other.c", MODEL)
    said = dialogue("save model.c", "save other.c", "save ./out.c", "save missing/p.yaml")
    assert (said.count("choose another file"), said.count("cannot write")) == (3, 1)
    assert Path("model.c").read_text() == MODEL


def test_saved_choices_can_be_undone(monkeypatch):
    dialogue(TILE, "MapFusion", 'save "p q.yaml"')
    monkeypatch.setenv("STENCILCC_PIPELINE", "p q.yaml")
    assert "Undone: MapFusion" in dialogue("undo")
    assert Path("out.c").read_text() == output("model.c", "--pipeline", "none", "--apply", TILE)


def test_overloads_are_told_apart_by_their_types():
    kernel = (
        "#pragma stencil kernel\nvoid f(T* a, int n) { for (int i = 0; i < n; ++i) a[i] = 1; }\n"
    )
    single, double = (kernel.replace("T", name) for name in ("float", "double"))
    dialogue("StripMining@4", "save p.yaml", source=write("f.cpp", single + double))
    assert "// Line 2 of f.cpp: tiled" in output(
        write("f.cpp", double + single), "--pipeline", "p.yaml"
    )


class TestAfterAnEdit:
    @pytest.fixture(autouse=True)
    def saved(self):
        dialogue(TILE, "save p.yaml")

    def replay(self, old, new):
        assert old in MODEL
        write("model.c", MODEL.replace(old, new))
        return run(STENCILCC, "model.c", "--pipeline", "p.yaml")

    def test_elsewhere(self):
        start = "out[nj][ni]) {\n"
        twin = "  for (int j = 0; j < nj; ++j)\n    for (int i = 0; i < ni; ++i) out[j][i] = 0;\n"
        result = self.replay(start, start + "  // New.\n" + twin)
        assert result.stderr == ""
        assert "// Lines 9-12: tiled along i" in result.stdout

    def test_in_the_loop(self):
        result = self.replay("0.1", "0.2")
        assert "has changed, or is gone; it now takes loop out.i (lines 7-9)" in result.stderr
        assert "i_tile" in result.stdout

    def test_that_removes_the_loop(self):
        result = self.replay("out[j][i] =", "u[j][i] =")
        assert "its match at the loop out.i in 'diffuse' is gone (p.yaml:4)" in result.stderr
        assert "i_tile" not in result.stdout
        assert "is gone" in complaint("model.c", "--pipeline", "p.yaml", "-Werror")

    def test_that_removes_the_kernel(self):
        assert "there is no such kernel" in self.replay("diffuse", "smooth").stderr


def test_a_history_that_was_saved_earlier_still_finds_its_loop():
    choice = "StripMining: {kernel: sweep, loop: a.i, shape: s4986329b}"
    write("p.yaml", f"version: 1\nextends: none\nchoices:\n  - {choice}\n")
    assert "i_tile" in output("model.c", "--pipeline", "p.yaml")


def test_a_terminal_has_completion_editing_and_recall(tmp_path):
    ours, theirs = pty.openpty()
    command = [STENCILCC, "model.c", "--optimize", "-o", "out.c"]
    env = {**os.environ, "TERM": "xterm", "HOME": str(tmp_path / "home")}
    Path("home").mkdir()
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:

        def wait_for(text):
            seen = ""
            while text not in seen or not seen.endswith("stencilcc> "):
                if not select.select([ours], [], [], 60)[0]:
                    process.kill()
                    pytest.fail(f"no {text!r} in {seen!r}")
                seen += os.read(ours, 1 << 16).decode(errors="replace")

        wait_for("An empty line finishes")
        os.write(ours, b"Strip\t@7(til\t9\x7f5)\r")
        wait_for("StripMining is applied")
        os.write(ours, b"undo\r")
        wait_for("Undone")
        os.write(ours, b"\x1b[A\x1b[A\r")
        wait_for("StripMining is applied")
        os.write(ours, b"\r")
        assert process.wait(60) == 0
    assert Path("out.c").read_text() == output("model.c", "--apply", TILE)
    assert not list(Path("home").iterdir())
