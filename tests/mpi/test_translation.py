"""What is exchanged, and what cannot be split."""

import os
import re

import pytest

from support.toolchain import STENCILCC, run

IR_ROUND_TRIP = os.environ.get("IR_ROUND_TRIP", STENCILCC.with_name("ir_round_trip"))
KERNEL = """\
#define EACH for (int j = 2; j < n - 2; ++j) for (int i = 2; i < n - 2; ++i)
#pragma stencil kernel {clauses}
double f(int n, double a[restrict n][n], double b[restrict n][n], double w[restrict n][n],
         const int to[restrict n]) {{
  double s = 1, g(double);
  {body}
  return s;
}}
"""


@pytest.fixture
def translate(tmp_path):
    def translated(body, *flags, clauses="", check=True):
        source = tmp_path / "kernel.c"
        source.write_text(KERNEL.format(body=body, clauses=clauses))
        return run(STENCILCC, source, "--target", "mpi", *flags, check=check)

    return translated


def exchanges(result):
    lines = [line for line in result.stderr.splitlines() if "the ranks exchange" in line]
    return [line.split("exchange ")[1].removesuffix(" [Distribute]") for line in lines]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("EACH b[j][i] = a[j][i] * w[j][i];", []),
        ("EACH b[j][i] = a[j - 2][i] + a[j][i + 1];", ["a at i + 1, a at j - 2"]),
        ("EACH b[j][i] = a[j - 1][i + 1];", ["a at i + 1, a at j - 1, a at (j - 1, i + 1)"]),
        # One message serves both nests, and the halo of a is still good for the second.
        (
            "EACH b[j][i] = a[j - 1][i];\nEACH b[j][i] += a[j - 1][i] * w[j + 1][i];",
            ["a at j - 1, w at j + 1"],
        ),
        ("EACH b[j][i] = a[j - 1][i];\nEACH a[j][i] = b[j][i + 1];", ["a at j - 1", "b at i + 1"]),
    ],
)
def test_only_what_is_read_is_exchanged(translate, body, expected):
    assert exchanges(translate(body, "--explain=all")) == expected


def test_a_field_that_stays_is_exchanged_before_the_time_loop(translate):
    body = (
        "for (int t = 0; t < n; ++t) {\n"
        "EACH b[j][i] = a[j - 1][i] * w[j + 1][i];\nEACH a[j][i] = b[j][i];\n}"
    )
    text = translate(body, "--emit", "oir").stdout
    before, inside = text[text.index("body {") :].split("for t in")
    before = before[before.index("exchange {") :]
    assert "w[" in before and "a[" not in before
    assert "at(below(1), own)" in inside and "above" not in inside
    assert inside.index("exchange {") < inside.index("for j in j_from") < inside.index("await(a)")


def test_the_text_parses_back_and_translates(translate, tmp_path):
    body = "EACH { b[j][i] = a[j - 1][i] - a[0][i]; if (w[j][i] < s) s = w[j][i]; }"
    text = translate(body, "--emit", "oir").stdout
    assert all(
        word in text for word in ("into a_far", "contribute(first_least", "combine(", "preview {")
    )
    assert run(IR_ROUND_TRIP, stdin=text).stdout == text
    (tmp_path / "kernel.oir").write_text(text)
    assert (
        run(STENCILCC, tmp_path / "kernel.oir", "--target", "mpi").stdout == translate(body).stdout
    )


def test_wide_periodic_ghosts_are_split_along_both_axes(translate):
    body = (
        "for (int j = 0; j < n; ++j) for (int h = 0; h < 2; ++h)\n"
        "{ a[j][h] = a[j][n - 4 + h]; a[j][n - 2 + h] = a[j][2 + h]; }\n"
        "EACH b[j][i] = a[j][i - 2];"
    )
    assert "split over ranks along j, i [" in translate(body, "--explain=all").stderr


def test_a_shift_is_not_taken_for_the_distance_between_two_ends(translate):
    body = "const int shift = to[0];\nEACH a[j][i] = a[j][i + shift];"
    remarks = translate(body, "--explain=all").stderr
    assert "split over ranks along j [" in remarks
    assert "original code" not in remarks


def test_a_sweep_stays_local(translate):
    remarks = translate("EACH a[j][i] += a[j - 1][i];", "--explain=all").stderr
    assert "split over ranks along i [" in remarks
    assert "no rank splits j: the j loop is sequential" in remarks


@pytest.mark.parametrize(
    ("body", "clauses", "cause"),
    [
        ("EACH a[j][i] = a[j - 1][i] + a[j][i - 1];", "", "may meet the read of a[j - 1, i]"),
        (
            "EACH b[j][i] = a[j][i] + a[i][j];",
            "",
            "the read of a[i, j] reaches across all the ranks",
        ),
        ("EACH b[j][i] = a[to[j]][to[i]];", "", "the read of a[to[j], to[i]] has a subscript that"),
        ("EACH s += a[j][i];", "", "a sum needs the clause 'reduction(+: s)'"),
        ("EACH s *= a[j][i];", "reduction(*: s)", "would depend on the number of ranks"),
        ("EACH if (j == 3 && i == 3) s = a[j][i];", "", "s (line 6) is shared between iterations"),
    ],
)
def test_refused(translate, body, clauses, cause):
    result = translate(body, clauses=clauses)
    assert re.search(r"kernel.c:6:\d+: warning: 'f' cannot be split over ranks", result.stderr)
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("body", "unforeseen"),
    [
        ("EACH if (w[j][i] > 0) b[j][i] = 1;", "store to b[j, i]"),
        ("EACH b[j][i] = w[j][i] > 0 ? a[j + 1][i] : a[j][i];", "read of a[j + 1, i]"),
        ("EACH if (a[j][i] < 0) a[j][i] = 0;", None),
        (
            "EACH if (w[j][i] > 1) b[j][i] = a[j][i]; else b[j][i] = w[j][i] ? a[j][i] : -a[j][i];",
            None,
        ),
        ("if (to[0]) EACH b[j][i] = a[j - 1][i];", None),
        ("EACH if (i % 2) a[j][i] += 1;\nEACH if (i % 2 == 0) a[j][i] += a[j][i + 1];", None),
    ],
)
def test_which_accesses_are_foreseen(translate, body, unforeseen):
    remarks = translate(body, "--explain=all").stderr
    found = re.findall(r"only blocks are split: the elements that the (.*) reaches", remarks)
    assert found == ([unforeseen] if unforeseen else [])


@pytest.mark.parametrize(
    ("body", "access"),
    [
        ("EACH if (i % 2) b[j][i] = 1;", "store to b[j, i]"),
        # The mask may be true everywhere, and b need then have no values on entry.
        ("EACH if (w[j][i] > 0) b[j][i] = 1;\nEACH a[j][i] = b[j][i];", "read of b[j, i]"),
    ],
)
def test_boxes_between_certain_accesses_are_compared(translate, body, access):
    remarks = translate(body, "--explain=all").stderr
    assert f"compared by their bounding boxes: the elements that the {access} reaches" in remarks
    assert "only blocks are split" not in remarks


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        # A later iteration, or the same one, reads the element; or too many make such a store.
        ("EACH { b[j][i] += 1; if (i == 2) b[j][n - 3] = 0; }", "the i loop is sequential"),
        ("EACH { b[j][i] = 1; if (i == 2) { b[j][n - 1] = 2; a[j][i] = b[j][n - 1]; } }", "b[j, n"),
        ("EACH { b[j][i] = 1; if (2 * i < n) a[j][n - i] = 0; }", "no fixed distance"),
    ],
)
def test_a_far_store_that_cannot_wait_keeps_its_axis_whole(translate, body, cause):
    remarks = translate(body, "--explain=all").stderr
    assert "split over ranks along j [" in remarks
    assert re.search(f"no rank splits i: .*{re.escape(cause)}", remarks)


def test_a_distant_read_needs_the_original_code_only_under_a_mask(translate):
    for read, is_fetched in (("a[0][i]", 0), ("(w[j][i] > 1 ? a[0][i] : 0)", 1)):
        text = translate(f"EACH b[j][i] = {read} + (w[j][i] > 0 ? a[j][i] : 0);").stdout
        assert f"stencil_has_no_preview(stencil_field_a, /*is_fetched=*/{is_fetched})" in text


def test_only_inputs_are_compared(translate):
    body = (
        "for (int i = 0; i < n; ++i) b[0][i] = 0;\n"
        "for (int j = 1; j < n; ++j) for (int i = 0; i < n; ++i) b[j][i] = b[j - 1][i] + a[j][i];"
    )
    assert re.findall(r"reads (\w+)\[", translate(body, "--emit", "oir").stdout) == ["a"]


def test_no_transformation_parts_a_reduction_from_its_result(translate):
    body = (
        "for (int t = 0; t < n; ++t) {\n"
        "double sum = 0; EACH { a[j][i] += t; sum += a[j][i]; } s = 3 * s + sum;\n}"
    )
    result = translate(body, "--apply", "MapFission@t", clauses="reduction(+: sum)", check=False)
    assert result.returncode == 1
    assert "MPI's state (line 7) is shared between iterations" in result.stderr


def test_a_map_around_a_reduction_runs_in_order(translate, tmp_path):
    pipeline = tmp_path / "inner.yaml"
    pipeline.write_text("{version: 1, extends: mpi, oir: [Distribute: {whole_outer_axes: 1}]}")
    body = (
        "\n#pragma stencil map\nfor (int j = 0; j < n; ++j) { double most = 0;\n"
        "for (int i = 0; i < n; ++i) if (a[j][i] > most) most = a[j][i];\n"
        "for (int i = 0; i < n; ++i) b[j][i] = a[j][i] / most; }"
    )
    remarks = translate(body, "--pipeline", pipeline, "--explain=all").stderr
    assert "the j loop is sequential: the ranks meet in it" in remarks


def test_a_maximum_is_found_in_vectors(translate):
    remarks = translate("EACH s = s < a[j][i] ? a[j][i] : s;", "--explain=all").stderr
    assert "works out its terms in vectors" in remarks
    assert "jammed" not in remarks
