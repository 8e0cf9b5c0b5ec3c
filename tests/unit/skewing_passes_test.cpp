// The passes that skew loops or run them by cache lines, and each clause that holds them back.
#include <string>

#include "tests/unit/lowered.h"

namespace stencilcc::testing {
namespace {

TEST_CASE("TimeTiling needs sweeps whose conflicts are near") {
  transforms(
      "TimeTiling",
      {{"each of two sweeps lags by the larger radius",
        "for k in 0 ..< m { for i in 2 ..< n { b[i] = a[i - 2] }; for i in 2 ..< n { a[i] = b[i + "
        "3] } }",
        "6 * (k - k_block)"},
       {"a periodic boundary joins the ends",
        "for k in 0 ..< m { a[0] = a[n]; for i in 1 ..< n { a[i] = a[i] * s } }",
        "stencil_periodic_axis"},
       {"a swap is replayed on aliases",
        "for k in 0 ..< m { for i in 1 ..< n { b[i] = a[i - 1] }; swap(a, b) }", "alias_of a"},
       {"an input at an offset must be apart",
        "for k in 0 ..< m { for i in 1 ..< n { b[i] = b[i] + a[i - 1] } }", "assume apart a, b"},
       {"an input at the same point need not be",
        "for k in 0 ..< m { for i in 1 ..< n { b[i] = b[i] + a[i] } }",
        "assume apart_or_same a, b"},
       {"an input that the step reads beforehand must be",
        "for k in 0 ..< m { var e = a[k]; for i in 1 ..< n { b[i] = b[i] * e + a[i] } }",
        "assume apart a, b"}});
  leaves(
      "TimeTiling",
      {{"a boundary from the middle",
        "for k in 0 ..< m { a[0] = a[n / 2]; for i in 1 ..< n { a[i] = a[i] * s } }"},
       {"a mirror", "for k in 0 ..< m { for i in 0 ..< n { b[i] = a[n - i] }; swap(a, b) }"},
       {"a coarse grid", "for k in 0 ..< m { for i in 0 ..< n { b[i] = a[2 * i] }; swap(a, b) }"},
       {"a recurrence", "for k in 0 ..< m { for i in 1 ..< n { a[i] = a[i - 1] } }"},
       {"a sum", "for k in 0 ..< m { for i in 0 ..< n { a[i] = a[i] * 0.5; s = s + a[i] } }"},
       {"a scalar from the field",
        "for k in 0 ..< m { var e = a[0]; for i in 0 ..< n { a[i] = a[i] * e } }"},
       {"a condition on the field",
        "for k in 0 ..< m { if a[0] > s { for i in 0 ..< n { a[i] = a[i] * s } } }"},
       {"a bound from data", "for k in 0 ..< m { for i in 0 ..< at[k] { r[i] = r[i] * s } }"},
       {"a swap now and then",
        "for k in 0 ..< m { for i in 1 ..< n { b[i] = a[i - 1] }; if k % 2 == 0 { swap(a, b) } }"},
       {"a work array that is filled anew",
        "for k in 0 ..< m { var f: double[n] size(n) = 0.0; "
        "for i in 1 ..< n { f[i] = a[i] }; for i in 1 ..< n { a[i] = f[i - 1] } }"},
       {"levels, not steps",
        "for j in 1 ..< m { for i in 1 ..< 64 { x[j, i] = x[j - 1, i - 1] } }"},
       {"costly arithmetic",
        "for k in 0 ..< m { for i in 0 ..< n { a[i] = exp(a[i]) + log(a[i]) } }"}});
}

TEST_CASE("StaggerRows needs conflicts that lie within the lag") {
  const auto sweep = [](const std::string& row, const std::string& value) {
    return "for j in 1 ..< m { for i in " + row + " { x[j, i] = " + value + " } }";
  };
  const std::string forward = "8 ..< 50";
  const std::string backward = "50 down_to 8";
  transforms(
      "StaggerRows",
      {{"at the lag", sweep(forward, "x[j, i - 1] + x[j - 1, i + 4]").c_str(), "8 rows at once"},
       {"backward", sweep(backward, "x[j, i + 1] + x[j - 1, i - 4] + x[j - 1, i + 9]").c_str()}});
  leaves("StaggerRows",
         {{"a read of the last row, too far ahead",
           sweep(forward, "x[j, i - 1] + x[j - 1, i + 5]").c_str()},
          {"a read of the next row, too far behind",
           sweep(forward, "x[j, i - 1] + x[j + 1, i - 5]").c_str()},
          {"the same backward", sweep(backward, "x[j, i + 1] + x[j - 1, i - 5]").c_str()},
          {"a row that could be vectorised", sweep(forward, "x[j - 1, i]").c_str()},
          {"rows of other lengths", sweep("j ..< 50", "x[j, i - 1] + x[j - 1, i]").c_str()},
          {"a bound that the sweep changes",
           "for j in 1 ..< at[9] { for i in 1 ..< 64 { x[j, i] = x[j, i - 1] + x[j - 1, i]; at[i] "
           "= 0 } }"},
          {"a sum over all rows", "for j in 0 ..< m { for i in 0 ..< 64 { s = s + x[j, i] } }"}});
}

TEST_CASE("UnrollAndJam needs independent rows with a recurrence along each") {
  transforms(
      "UnrollAndJam",
      {{"a sum along each row",
        "for j in 0 ..< m { var e = 0.0; for i in 0 ..< 64 { e = e + x[j, i] }; a[j] = e }",
        "4 rows at once"},
       {"a division stays behind the assertion that guards it",
        "for j in 0 ..< m { assert(p != x[j, 0]); var q = s / p; var e = 0.0; for i in 0 ..< 64 { "
        "e = e + x[j, i] * q }; a[j] = e }",
        "q[j - j_group] = s / p"}});
  leaves("UnrollAndJam",
         {{"rows that depend on each other",
           "for j in 1 ..< m { for i in 1 ..< 64 { x[j, i] = x[j, i - 1] + x[j - 1, i] } }"},
          {"rows of other lengths",
           "for j in 1 ..< m { for i in j ..< 64 { x[j, i] = x[j, i - 1] } }"},
          {"a row that could be vectorised",
           "for j in 0 ..< m { for i in 0 ..< 64 { x[j, i] = x[j, i] * s } }"}});
}

TEST_CASE("Wavefronts need sweeps in one direction") {
  transforms("Wavefronts",
             {{"in time", "for k in 0 ..< m { for i in 1 ..< n { a[i] = a[i - 1] + a[i + 2] } }",
               "2 * (k - k_block)"},
              {"in space",
               "for j in 1 ..< m { for i in 1 ..< 63 { x[j, i] = x[j, i - 1] + x[j - 1, i] } }",
               "threads"}});
  leaves("Wavefronts",
         {{"there and back",
           "for k in 0 ..< m { for i in 1 ..< n { a[i] = a[i - 1] }; for i in n down_to 0 { a[i] = "
           "a[i + 1] } }"},
          {"a scalar handed on",
           "for k in 0 ..< m { s = s * 0.5; for i in 1 ..< n { a[i] = a[i - 1] * s } }"},
          {"a scalar along the sweep",
           "for k in 0 ..< m { for i in 1 ..< n { s = s + a[i]; a[i] = s } }"},
          {"parallel rows", "for j in 1 ..< m { for i in 0 ..< 64 { x[j, i] = x[j - 1, i] } }"}});
}

TEST_CASE("SkewedFusion folds only what lives within the nests") {
  const std::string produce = "for j in 0 ..< m { for i in 0 ..< 64 { w[j, i] = x[j, i] } }; ";
  const std::string consume = "for j in 1 ..< m { for i in 0 ..< 64 { x[j, i] = w[j - 1, i] } }";
  const std::string both = produce + consume;
  const std::string read_later = both + "; s = w[0, 0]";
  const std::string read_before = consume + "; " + produce;
  const std::string mirrored =
      produce + "for j in 0 ..< m { for i in 0 ..< 64 { x[j, i] = w[m - 1 - j, i] } }";
  const std::string unrelated = produce + "for j in 0 ..< m { for i in 0 ..< 64 { y[j, i] = s } }";
  transforms("SkewedFusion", {{"a ring", both.c_str(), "w_rows"},
                              {"read afterwards", read_later.c_str(), "!w_rows"},
                              {"a value from before", read_before.c_str(), "!w_rows"}});
  leaves("SkewedFusion", {{"a mirror", mirrored.c_str()}, {"nothing shared", unrelated.c_str()}});
}

TEST_CASE("CacheLines streams only a last store, and repeats only what is harmless") {
  transforms(
      "Parallelize, Vectorize, CacheLines",
      {{"a map", "for i in 0 ..< n { b[i] = a[i] }", "stencil_stream_out"},
       {"which may be in place", "for i in 0 ..< n { b[i] = a[i] }", "!stencil_overlap_ends"},
       {"a stencil, whose ends overlap", "for i in 1 ..< n { b[i] = a[i - 1] + a[i] }",
        "stencil_overlap_ends"},
       {"an update, whose ends do not", "for i in 1 ..< n { b[i] = b[i] + a[i - 1] + a[i] }",
        "!stencil_overlap_ends"},
       {"a store that is read again", "for i in 0 ..< n { b[i] = a[i] }; s = b[0]",
        "!stencil_stream_out"},
       {"a store under a condition", "for i in 0 ..< n { if a[i] > s { b[i] = s } }",
        "!stencil_stream_out"},
       {"a store that is not the last", "for i in 0 ..< n { b[i] = s; c[2 * i] = a[i] }",
        "!stencil_stream_out"},
       {"nothing is read ahead", "for i in 1 ..< n { b[i] = a[i - 1] }", "!stencil_shift_in"},
       {"a guarded neighbour", "for i in 0 ..< n { b[i] = at[i] > 0 ? a[i - 1] : a[i] }",
        "!stencil_shift_in"}});
}

TEST_CASE("tiles keep the plain loops only where those can do better") {
  transforms(
      "TimeTiling",
      {{"two close sweeps",
        "for k in 0 ..< p { for j in 1 ..< m { for i in 0 ..< 60 { y[j, i] = x[j - 1, i] } };"
        "for j in 1 ..< m { for i in 0 ..< 60 { x[j, i] = y[j + 1, i] } } }",
        "!if k_block_size > 1"},
       {"a long lag",
        "for k in 0 ..< p { for j in 2 ..< m { for i in 0 ..< 60 { y[j, i] = x[j - 2, i] } };"
        "for j in 2 ..< m { for i in 0 ..< 60 { x[j, i] = y[j + 2, i] } } }",
        "if k_block_size > 1"},
       {"one axis",
        "for k in 0 ..< p { for i in 1 ..< n { b[i] = a[i - 1] }; for i in 1 ..< n { a[i] = b[i + "
        "1] } }",
        "if k_block_size > 1"}});
}

TEST_CASE("Unswitch tests for all edges at once, if the loop may be distributed") {
  transforms("Unswitch", {{"both edges",
                           "for j in 0 ..< m { for i in 0 ..< 60 { if j >= 1 { y[j, i] = x[j - 1, "
                           "i] }; if j < m - 1 { u[0, j, i] = x[j + 1, i] } } }",
                           "j >= 1 && j < m - 1"},
                          {"a later statement feeds an earlier one",
                           "for j in 0 ..< m { for i in 1 ..< 60 { if j >= 1 { y[j, i] = x[j, i - "
                           "1] }; if j < m - 1 { x[j, i] = s } } }",
                           "!j >= 1 && j < m - 1"},
                          {"a scalar passes between them",
                           "for j in 0 ..< m { for i in 0 ..< 60 { var e = x[j, i]; if j >= 1 { "
                           "y[j, i] = e }; if j < m - 1 { u[0, j, i] = e } } }",
                           "!j >= 1 && j < m - 1"}});
}

TEST_CASE("VectorizeLanes leaves what has no lanes, even if no gain is asked for") {
  leaves(
      "VectorizeLanes: {least_gain: 0}",
      {{"an assertion",
        "for j in 0 ..< m { var e = a[j]; while e < 100.0 { e = e * e }; assert(e > s); b[j] = e }",
        "!in_lanes"}});
  transforms(
      "VectorizeLanes: {least_gain: 0}",
      {{"the same without it",
        "for j in 0 ..< m { var e = a[j]; while e < 100.0 { e = e * e }; b[j] = e }", "in_lanes"}});
}

TEST_CASE("UnrollOffsets writes out loops over neighbours") {
  transforms("UnrollOffsets",
             {{"a window", "for i in 0 ..< n { for k in 0 ..< 2 { s = s + a[i + k] } }",
               "s = s + a[i]; s = s + a[i + 1]"}});
  leaves("UnrollOffsets",
         {{"components", "for j in 0 ..< m { for k in 0 ..< 3 { s = s + x[j, k] } }"},
          {"a long window", "for i in 0 ..< n { for k in 0 ..< 40 { s = s + a[i + k] } }"},
          {"an unknown radius", "for i in 0 ..< n { for k in 0 ..< m { s = s + a[i + k] } }"}});
}

}  // namespace
}  // namespace stencilcc::testing
