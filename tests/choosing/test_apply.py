"""--list-matches, --apply, and the same choices in YAML."""

import re

import pytest

from support.choosing import MODEL, complaint, output, write
from support.toolchain import STENCILCC, run


def with_yaml(text, *flags):
    return output("model.c", "--pipeline", write("p.yaml", f"version: 1\n{text}\n"), *flags)


def test_matches_have_their_lines_and_refusals_their_dependence():
    listed = output("model.c", "--list-matches")
    assert re.search(r"\d+  MapFusion\$0 +lines 3-9 +diffuse: loops flux.j, out.j\n", listed)
    assert re.search(
        r"-  Vectorize\$2 +line 14 +sweep: loop a.i\n"
        r" +refused: the store to a\[i\] \(line 14\) may meet the read of a\[i - 1\]",
        listed,
    )
    assert "GPUTransform" not in listed
    assert "GPUTransform$0" in output("model.c", "--list-matches", "--target", "cuda")


def test_every_way_to_name_a_match():
    number = re.search(r"(\d+)  StripMining\$3 ", output("model.c", "--list-matches"))[1]
    names = [number, "StripMining$3", "StripMining$03", "StripMining@7", "StripMining@out.i"]
    names.append("StripMining@9")
    (code,) = {output("model.c", "--apply", f"{name}(tile_size=5)") for name in names}
    assert "for (long i_tile = 1; i_tile < ni - 1; i_tile += 5)" in code
    assert with_yaml("oir: [StripMining: {line: 7, tile_size: 05}]") == code


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("Vectorize@14", "is refused for loop a.i (line 14): the store to a[i]"),
        ("Vectorize$2", "may meet the read of a[i - 1]"),
        ("Vectorize$3", "has no match 3: the last is 2"),
        ("Vectorize@11", "has no match on line 11"),
        ("999", "no match has the number 999"),
        ("9" * 30, "no match has the number"),
        ("MapTilng", "did you mean 'MapTiling'?"),
        ("MapTiling(tile_size=4)", "did you mean 'tile_sizes'?"),
        ("MapTiling(tile_sizes=(-1,))", "'tile_sizes' must be from 0 to"),
        ("MapTiling(tile_sizes=(a,))", "'tile_sizes' must be an integer"),
        ("MapTiling(tile_sizes=(4)", "the options must be written as"),
        ("MapTiling 3", "cannot read 'MapTiling 3'"),
        ("LineBuffers$0", "is a pass"),
        ("LineBuffers", "model.c: error: --apply 'LineBuffers': it changes nothing"),
        ("MapTiling(tile_sizes=1)", "no size is above 1"),
        ("MapTiling$1(kernel=sweep)", "a number names one match"),
        ("GPUTransform", "cannot print the schedule that GPUTransform gives"),
    ],
)
def test_a_bad_choice_writes_nothing(choice, message):
    out = write("out.c", "earlier")
    assert message in complaint("model.c", "--apply", choice, "-o", out)
    assert out.read_text() == "earlier"


def test_later_passes_respect_a_choice():
    chosen = lambda choice: output("model.c", "--pipeline", "openmp", "--apply", choice)  # noqa: E731
    assert "threads over j" in output("model.c", "--pipeline", "openmp")
    assert "threads over j" not in chosen("MapToForLoop@j")
    assert "omp simd" not in chosen("MapCollapse")
    assert "simdlen(2)" in chosen("Vectorize(vector_len=2)")


def test_a_choice_covers_each_instance_of_a_template():
    write(
        "t.cpp",
        "#pragma stencil kernel\ntemplate <class T> void f(int n, T* a) {\n"
        "  for (int i = 0; i < n; ++i) a[i] *= 2;\n}\n"
        "template void f(int, float*);\ntemplate void f(int, double*);\n",
    )
    assert "StripMining$1" not in output("t.cpp", "--list-matches")
    assert output("t.cpp", "--apply", "StripMining", "--emit", "oir").count("for i_tile") == 2


def test_once_everywhere_repeatedly_and_per_kernel():
    tiles = lambda yaml: with_yaml(yaml).count("_tile +=")  # noqa: E731
    assert tiles("oir: [StripMining: {apply: once}]") == 1
    assert tiles("oir: [StripMining]") == 3
    assert tiles("oir: [StripMining: {kernel: diffuse}]") == 2
    assert tiles("kernels: {sweep: [StripMining], absent: [StripMining]}") == 1
    loops = "".join(f"  for (int i = 0; i < n; ++i) a[i] += {n};\n" for n in range(4))
    write("model.c", f"#pragma stencil kernel\nvoid f(int n, double* a) {{\n{loops}}}\n")
    count = lambda way: with_yaml(f"oir: [MapFusion: {{apply: {way}}}]").count("sequential.")  # noqa: E731
    assert [count(way) for way in ("once", "everywhere", "repeatedly")] == [3, 2, 1]


def test_a_repeat_that_only_grows_is_stopped():
    pipeline = write("p.yaml", "version: 1\nkernels: {sweep: [repeat: [MapUnroll]]}\n")
    assert "'sweep' has grown past" in run(STENCILCC, "model.c", "--pipeline", pipeline).stderr


def test_a_group_is_a_transformation_that_keeps_to_its_match():
    groups = "groups: {Fast: [StripMining: {loop: j}, Vectorize]}\n"
    assert "Fast$1" in with_yaml(groups, "--list-matches")
    code = with_yaml(groups, "--apply", "Fast@6")
    assert (code.count("j_tile +="), code.count("omp simd")) == (1, 1)
    assert with_yaml(groups + "oir: [Fast: {loop: out.j}]") == code


def test_what_a_group_leaves_out_is_reported():
    yaml = "version: 1\ngroups: {G: [StripMining, Vectorize: {loop: i}]}\nkernels: {sweep: [G]}"
    assert "Vectorize is refused" in complaint(
        "model.c", "--pipeline", write("p.yaml", yaml), "-Werror"
    )


def test_extending_and_simplify():
    assert with_yaml("extends: openmp") == output("model.c", "--pipeline", "openmp")
    assert "_tile += 7" in with_yaml("extends: openmp\nchoices: [StripMining: {tile_size: 7}]")
    assert "double, flux);" in with_yaml("oir: [MapFusion, Simplify]")
    assert with_yaml("oir: [MapTiling: {tile_sizes: auto}]") == with_yaml("oir: [MapTiling]")


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("extends: opnmp", "2:10: error: unknown built-in pipeline 'opnmp'; did you mean 'openmp'"),
        ("oir:\n- MapUnrol", "3:3: error: unknown pass 'MapUnrol'; did you mean 'MapUnroll'"),
        ("oir:\n- MapUnroll: {facter: 2}", "3:15: error: unknown MapUnroll option 'facter'; did"),
        ("oir: [MapUnroll: {apply: onse}]", "did you mean 'once'?"),
        ("oir: [MapTiling: {rows: 4, line: 3}]", "both the pass and the transformation"),
        ("gtir: [MapUnroll]", "move it from 'gtir' to 'oir'"),
        ("extends: openmp\noir: [choices]", "marks one point"),
        ("groups: {A: [A]}", "unknown pass 'A'"),
        ("groups: {MapFusion: [Simplify]}", "the name 'MapFusion' is taken"),
        ("groups: {A: [Parallelize]}", "cannot be in a group"),
        ("oir: [GPUTransform]", "cannot print the schedule that GPUTransform gives"),
    ],
)
def test_faults_in_yaml(yaml, message):
    assert message in complaint("model.c", "--pipeline", write("p.yaml", f"version: 1\n{yaml}\n"))


def test_a_choice_is_part_of_a_builds_key(monkeypatch, tmp_path):
    monkeypatch.setenv("STENCILCC_CACHE", str(tmp_path / "cache"))
    write("model.c", MODEL + "int main(void) { return 0; }\n")
    output("model.c", "--build", "--apply", "MapFusion")
    output("model.c", "--run-only", "--apply", "MapFusion")
    assert "the cache has no build" in complaint("model.c", "--run-only", "--apply", "MapUnroll")
