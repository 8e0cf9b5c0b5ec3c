// The passes that reorder and schedule loops: what each does, and each clause that holds it back.
#include "tests/unit/lowered.h"

namespace stencilcc::testing {
namespace {

TEST_CASE("FoldConstants drops only the conditions that are decided") {
  transforms("FoldConstants",
             {{"by the bounds", "for i in 1 ..< n { b[i] = i > 0 ? a[i + 1 - 2] : 0.0 }",
               "b[i] = a[i - 1]"},
              {"a single iteration", "for i in 3 ..< 4 { b[i] = a[i] }", "b[3] = a[3]"}});
  leaves("FoldConstants",
         {{"a live guard", "for i in 0 ..< n { b[i] = i > 0 ? a[i - 1] : 0.0 }", "i > 0 ?"},
          {"floating arithmetic", "b[0] = a[0] + 1.0 - 1.0", "a[0] + 1.0 - 1.0"},
          {"unsigned wrap-around", "if un - 1u < un { b[0] = 1.0 }", "if "}});
}

TEST_CASE("SplitIntervals splits at conditions on the counter") {
  transforms(
      "SplitIntervals",
      {{"forward", "for k in 0 ..< n { b[k] = k > 0 ? b[k - 1] : a[k] }", "for k in 1 ..< n"},
       {"an empty loop stores nothing", "for k in 0 ..< n { b[k] = k > 0 ? b[k - 1] : a[k] }",
        "if n > 0 { b[0] = a[0] }"},
       {"backward", "for k in n - 1 down_to 0 { b[k] = k < n - 1 ? b[k + 1] : a[k] }",
        "n - 2 down_to 0"}});
  leaves("SplitIntervals",
         {{"a condition on data", "for k in 0 ..< n { b[k] = k > at[k] ? a[k] : 0.0 }"},
          {"a stride", "for k in 0 ..< n step 2 { b[k] = k > 2 ? a[k] : 0.0 }"},
          {"a bound from data", "for k in 0 ..< at[0] { b[k] = k > 2 ? a[k] : 0.0 }"},
          {"a parallel outer loop",
           "for j in 0 ..< m { for i in 0 ..< n { y[j, i] = j > 0 ? x[j, i] : 0.0 } }"}});
}

TEST_CASE("SplitAtOverwrites needs pieces that are parallel, and a store that it can follow") {
  transforms(
      "SplitAtOverwrites",
      {{"a pivot", "for i in 0 ..< n { b[i] = b[i] / b[m] }", "b[i] = b[i] / b_m"},
       {"another array", "for i in 0 ..< n { c[i] = a[i]; b[i] = b[m] }", "assume apart b, c"}});
  leaves("SplitAtOverwrites",
         {{"out of reach", "for i in 1 ..< n { b[i] = b[i] / b[0] }"},
          {"a recurrence", "for i in 1 ..< n { b[i] = b[i - 1] / b[m] }"},
          {"the operand guards a recurrence",
           "for i in 1 ..< n { at[i] = at[m] > 0 ? at[i - 1] + 1 : at[i] }"},
          {"the operand is a distance", "for i in 8 ..< n { at[i] = at[i] + at[i - at[m]] }"},
          {"a read after the store", "for i in 0 ..< n { b[i] = b[m]; c[i] = b[m] }"},
          {"a guarded read", "for i in 0 ..< n { b[i] = a[i] > 0.0 ? b[m] : 0.0 }"},
          {"a guarded store", "for i in 0 ..< n { c[i] = b[m]; if a[i] > 0.0 { b[i] = 0.0 } }"},
          {"a strided store", "for i in 0 ..< n { b[2 * i] = b[m] }"},
          {"a column", "for i in 0 ..< n { x[i, 0] = x[i, 0] / x[m, 0] }"},
          {"backward", "for i in n down_to 0 { b[i] = b[i] / b[m] }"}});
}

TEST_CASE("MapFusion keeps dependences, and keeps the loop parallel") {
  transforms(
      "MapFusion",
      {{"unlike bounds", "for i in 0 ..< n { b[i] = a[i] }; for i in 1 ..< n { c[i] = b[i] }",
        "if i >= 1 { c[i] = b[i] }"},
       {"one point", "for i in 0 ..< n { b[i] = 1.0 }; for i in 0 ..< n { c[i] = b[i] }",
        "assume apart_or_same b, c"},
       {"a neighbour", "for i in 0 ..< n { b[i] = 1.0 }; for i in 0 ..< n { b[i] = a[i + 1] }",
        "assume apart a, b"}});
  leaves(
      "MapFusion",
      {{"a later store is read",
        "for i in 0 ..< n { b[i] = a[i] }; for i in 0 ..< n { c[i] = b[i + 1] }", "!assume"},
       {"a later read is overwritten",
        "for i in 1 ..< n { b[i] = a[i - 1] }; for i in 1 ..< n { a[i] = 0.0 }"},
       {"it would be sequential",
        "for i in 1 ..< n { b[i] = a[i] }; for i in 1 ..< n { c[i] = b[i - 1] }"},
       {"a statement between",
        "for i in 0 ..< n { b[i] = a[i] }; s = b[0]; for i in 0 ..< n { c[i] = b[i] * s }"},
       {"other steps", "for i in 0 ..< n { b[i] = a[i] }; for i in 0 ..< n step 2 { c[i] = b[i] }"},
       {"other phases",
        "for i in 0 ..< n step 2 { b[i] = a[i] }; for i in 1 ..< n step 2 { c[i] = b[i] }"},
       {"a guard on data",
        "for i in 0 ..< n { b[i] = a[i] }; if c[n] > 0.0 { for i in 0 ..< n { c[i] = b[i] } }"}});
}

TEST_CASE("MergeVerticalLoops joins sweeps in one direction") {
  transforms(
      "MergeVerticalLoops",
      {{"an earlier level is read",
        "for k in 1 ..< n { b[k] = b[k - 1] }; for k in 1 ..< n { c[k] = c[k - 1] + b[k - 1] }"}});
  leaves("MergeVerticalLoops",
         {{"a later level is read",
           "for k in 1 ..< n { b[k] = b[k - 1] }; for k in 1 ..< n { c[k] = c[k - 1] + b[k + 1] }"},
          {"the same, backward",
           "for k in n down_to 1 { b[k] = b[k + 1] }; for k in n down_to 1 { c[k] = c[k + 1] + b[k "
           "- 1] }"},
          {"opposite directions",
           "for k in 1 ..< 20 { b[k] = b[k - 1] }; for k in 20 down_to 1 { c[k] = c[k + 1] + b[k] "
           "}"}});
}

TEST_CASE("MapInterchange reverses no dependence") {
  transforms(
      "MapInterchange",
      {{"a parallel loop moves out",
        "for k in 1 ..< m { for i in 0 ..< n { x[k, i] = x[k - 1, i] } }", "loops reordered"},
       {"the layout", "for i in 0 ..< n { for j in 0 ..< m { y[j, i] = x[j, i] } }",
        "loops reordered"},
       {"a definition moves in",
        "for k in 1 ..< m { var e = a[k]; for i in 0 ..< n { x[k, i] = x[k - 1, i] * e } }",
        "assume apart a, x"}});
  leaves("MapInterchange",
         {{"later outside and earlier inside",
           "for i in 1 ..< n { for j in 0 ..< m { x[j, i] = x[j + 1, i - 1] } }"},
          {"a triangle", "for i in 0 ..< n { for j in 0 ..< i { y[j, i] = x[j, i] } }"},
          {"a definition's input changes",
           "for i in 0 ..< n { var e = x[0, i]; for j in 0 ..< m { x[j, i] = e + 1.0 } }"},
          {"a definition is a variable",
           "for i in 0 ..< n { var e = 0.0; for j in 0 ..< m { e = e + 1.0; x[j, i] = e } }"},
          {"a store between",
           "for i in 0 ..< n { b[i] = 0.0; for j in 0 ..< m { y[j, i] = x[j, i] } }"}});
}

TEST_CASE("VectorizeColumns needs independent columns that run alike") {
  transforms("VectorizeColumns",
             {{"a carried scalar gets an axis",
               "for i in 0 ..< n { var e = 0.0; for k in 0 ..< m { e = e + x[k, i] }; b[i] = e }",
               "e[i - i_tile]"}});
  leaves(
      "VectorizeColumns",
      {{"columns depend on each other",
        "for i in 1 ..< n { for k in 1 ..< m { x[k, i] = x[k + 1, i - 1] } }"},
       {"a bound reads the column",
        "for i in 0 ..< n { for k in 1 ..< i { x[k, i] = x[k - 1, i] } }"},
       {"a guard on data",
        "for i in 0 ..< n { if a[i] > 0.0 { for k in 1 ..< m { x[k, i] = x[k - 1, i] } } }"},
       {"a while loop",
        "for i in 0 ..< n { while a[i] > 1.0 { for k in 1 ..< m { x[k, i] = x[k, i] / 2.0 } } }"}});
}

TEST_CASE("MapTiling needs two parallel loops") {
  transforms("MapTiling", {{"planes are reused",
                            "for k in 1 ..< p { for j in 0 ..< m { for i in 0 ..< n { v[k, j, i] = "
                            "u[k - 1, j, i] + u[k, j, i] } } }",
                            "for j_tile in"}});
  leaves("MapTiling", {{"a sequential outer loop",
                        "for k in 1 ..< p { for j in 0 ..< m { for i in 0 ..< n { v[k, j, i] = v[k "
                        "- 1, j + 1, i] } } }"},
                       {"a sequential middle loop",
                        "for k in 1 ..< p { for j in 1 ..< m { for i in 0 ..< n { v[k, j, i] = "
                        "v[k, j - 1, i] + u[k - 1, j, i] + u[k, j, i] } } }"},
                       {"a triangle",
                        "for k in 1 ..< p { for j in 0 ..< k { for i in 0 ..< n { v[k, j, i] = u[k "
                        "- 1, j, i] + u[k, j, i] } } }"},
                       {"a stride",
                        "for k in 1 ..< p { for j in 0 ..< m step 2 { for i in 0 ..< n { v[k, j, "
                        "i] = u[k - 1, j, i] + u[k, j, i] } } }"}});
}

TEST_CASE("Parallelize shares and collapses only parallel loops") {
  transforms(
      "Parallelize",
      {{"a box", "for k in 0 ..< p { for j in 0 ..< m { for i in 0 ..< n { v[k, j, i] = 0.0 } } }",
        "threads collapse(2)"},
       {"a sequential middle loop",
        "for k in 0 ..< p { for j in 1 ..< m { for i in 0 ..< n { v[k, j, i] = v[k, j - 1, i] } } "
        "}",
        "!collapse"},
       {"a triangle",
        "for k in 0 ..< p { for j in 0 ..< k { for i in 0 ..< n { v[k, j, i] = 0.0 } } }",
        "!collapse"},
       {"its assumption is kept", "for i in 0 ..< n { b[i] = a[i + 1] }", "assume apart a, b"},
       {"a promise", "for i in 0 ..< n promised { b[at[i]] = a[i] }", "threads"}});
  leaves("Parallelize",
         {{"a recurrence", "for i in 1 ..< n { b[i] = b[i - 1] + a[i] }", "!assume"}});
}

TEST_CASE("Vectorize marks only innermost parallel loops") {
  transforms("Vectorize", {{"a map", "for i in 0 ..< n { b[i] = a[i + 1] }", "assume apart a, b"}});
  leaves(
      "Vectorize",
      {{"a recurrence", "for i in 1 ..< n { b[i] = b[i - 1] }"},
       {"a loop inside", "for j in 0 ..< m { for i in 1 ..< n { x[j, i] = x[j, i - 1] } }"},
       {"a local array", "for i in 0 ..< n { var e: double[2] nested; e[0] = a[i]; b[i] = e[0] }"},
       {"an assertion", "for i in 0 ..< n { assert(a[i] > 0.0); b[i] = a[i] }"}});
}

TEST_CASE("VectorizeTerms keeps the folds in order, and skips only those that change nothing") {
  transforms("VectorizeTerms",
             {{"a maximum", "for i in 0 ..< n { if a[i] > s { s = a[i] } }", "changes + "},
              {"beside a store", "for i in 0 ..< n { b[i] = b[i] + 1; s = fmax(s, b[i]) }",
               "stencil_may_raise"},
              {"a costly sum", "for i in 0 ..< n { s = s + sqrt(a[i]) / b[i] }", "!changes"},
              {"a test that reads a field under a condition",
               "for i in 0 ..< n { var q = sqrt(a[i]) / b[i]; if q > s && c[i] > 0 { s = q } }",
               "!changes"}});
  leaves("VectorizeTerms",
         {{"a cheap sum", "for i in 0 ..< n { s = s + a[i] }"},
          {"a masked sum", "for i in 0 ..< n { if a[i] > 0 { s = s + b[i] } }"},
          {"a running maximum", "for i in 0 ..< n { s = fmax(s, a[i]); b[i] = s }"},
          {"a recurrence in the terms", "for i in 1 ..< n { b[i] = b[i - 1]; s = fmax(s, b[i]) }"},
          {"a fold reads what is overwritten",
           "for i in 0 ..< n { if a[i] > s { s = b[i] }; b[i] = 0 }"},
          {"a new entry check", "for i in 0 ..< n { b[i] = a[i]; s = fmax(s, b[i]) }"},
          {"terms that are calls", "for i in 0 ..< n { s = fmax(s, exp(a[i])) }"}});
}

TEST_CASE("SkipSmallCalls counts the work of a whole call") {
  transforms(
      "SkipSmallCalls",
      {{"a time loop", "for k in 0 ..< m { for i in 0 ..< n { a[i] = a[i] + s } }", "3.0 * m * n"},
       {"a boundary is left out",
        "for j in 0 ..< m { x[j, 0] = s; for i in 1 ..< n { x[j, i] = s } }",
        "!&& stencil_is_small"},
       {"two domains", "for j in 0 ..< m { a[j] = s }; for i in 0 ..< n { b[i] = s }",
        "1.0 * n + 1.0 * m"}});
  leaves("SkipSmallCalls",
         {{"a loop of unknown length", "while s > 1 { for i in 0 ..< n { s = s * a[i] } }"},
          {"a length in an array", "for j in 0 ..< m { for i in 0 ..< at[j] { x[j, i] = s } }"},
          {"a fixed size", "for i in 0 ..< 100 { a[i] = s }"}});
}

}  // namespace
}  // namespace stencilcc::testing
