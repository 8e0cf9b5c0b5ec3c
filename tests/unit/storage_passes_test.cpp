// The passes that choose where values are kept: what each does, and each clause that holds it back.
#include "tests/unit/lowered.h"

namespace stencilcc::testing {
namespace {

TEST_CASE("PruneDeadStores removes only stores that nobody can read") {
  transforms("PruneDeadStores",
             {{"the store goes", "for i in 0 ..< n { t[i] = a[i] }; b[0] = 1.0", "!t[i]"},
              {"another name could read it", "for i in 0 ..< n { t[i] = 1.0 }; s = b[0]",
               "assume apart b, t"}});
  leaves("PruneDeadStores",
         {{"not scratch", "for i in 0 ..< n { b[i] = a[i] }"},
          {"it is read", "for i in 0 ..< n { t[i] = a[i] }; b[0] = t[0]"},
          {"a gather may reach it", "for i in 0 ..< n { t[i] = 1.0 }; s = b[at[0]]"},
          {"it is swapped", "for i in 0 ..< n { t[i] = 1.0 }; swap(t, b)"}});
}

TEST_CASE("ShareValues merges definitions that are sure to be equal") {
  transforms("ShareValues",
             {{"a repeat", "var e = a[0] * s; var f = a[0] * s; b[0] = e * f", "b[0] = e * e"},
              {"a store to another field", "var e = a[0] * s; b[1] = e; var f = a[0] * s; c[0] = f",
               "assume apart a, b"}});
  leaves("ShareValues",
         {{"the input is stored to", "var e = a[0] * s; a[0] = e; var f = a[0] * s; c[0] = f"},
          {"the store may be in place", "var e = a[0] * s; b[0] = e; var f = a[0] * s; c[0] = f"},
          {"the first changes", "var e = a[0] * s; e = e + 1.0; var f = a[0] * s; c[0] = e * f"},
          {"the second changes", "var e = a[0] * s; var f = a[0] * s; f = f + 1.0; c[0] = e * f"}});
}

TEST_CASE("RecomputeTemporaries needs one formula whose inputs stay") {
  transforms(
      "RecomputeTemporaries",
      {{"a difference",
        "for i in 0 ..< n { t[i] = a[i] * a[i] }; for i in 1 ..< n { b[i] = t[i] - t[i - 1] }",
        "t_im1 = a[i - 1] * a[i - 1]"},
       {"a guard stays",
        "for i in 0 ..< n { t[i] = a[i] * a[i] }; for i in 0 ..< n { b[i] = i > 0 ? t[i - 1] : 0.0 "
        "}",
        "i > 0 ? a[i - 1] * a[i - 1]"},
       {"the result may be the input",
        "for i in 0 ..< n { t[i] = a[i] }; for i in 1 ..< n { b[i] = t[i - 1] }",
        "assume apart a, b"}});
  leaves("RecomputeTemporaries",
         {{"not a temporary", "for i in 0 ..< n { c[i] = a[i] }; for i in 0 ..< n { b[i] = c[i] }"},
          {"a value from before",
           "for i in 1 ..< n { t[i] = a[i] }; for i in 1 ..< n { b[i] = t[i - 1] }"},
          {"a second store",
           "for i in 0 ..< n { t[i] = a[i] }; t[1] = 0.0; for i in 0 ..< n { b[i] = t[i] }"},
          {"a conditional store",
           "for i in 0 ..< n { if a[i] > 0.0 { t[i] = a[i] } }; for i in 0 ..< n { b[i] = t[i] }"},
          {"a recurrence",
           "for i in 0 ..< n { t[i] = i > 0 ? t[i - 1] : a[i] }; for i in 0 ..< n { b[i] = t[i] }"},
          {"the input changes between",
           "for i in 0 ..< n { t[i] = a[i] }; a[0] = 0.0; for i in 0 ..< n { b[i] = t[i] }"},
          {"the reader changes the input",
           "for i in 0 ..< n { t[i] = a[i] }; for i in 1 ..< n { a[i] = t[i - 1] }"},
          {"an input is swapped",
           "for i in 0 ..< n { t[i] = a[i] }; swap(a, c); for i in 0 ..< n { b[i] = t[i] }"},
          {"a gather may reach it",
           "for i in 0 ..< n { t[i] = a[i] }; for i in 0 ..< n { r[i] = t[i] }; s = c[at[0]]"}});
}

TEST_CASE("ShrinkTemporaries stays within a lifetime") {
  transforms("ShrinkTemporaries",
             {{"to a scalar", "for i in 0 ..< n { t[i] = a[i]; b[i] = t[i] }", "b[i] = t }"},
              {"to a row",
               "for j in 0 ..< m { for i in 0 ..< n { w[j, i] = x[j, i] }; for i in 1 ..< n { y[j, "
               "i] = w[j, i - 1] } }",
               "y[j, i] = w[i - 1]"},
              {"both branches store",
               "for i in 0 ..< n { if a[i] > 0.0 { t[i] = 1.0 } else { t[i] = 2.0 }; b[i] = t[i] }",
               "b[i] = t "},
              {"another name could read it", "for i in 0 ..< n { t[i] = a[i]; b[i] = t[i] }",
               "assume apart a, t"}});
  leaves("ShrinkTemporaries",
         {{"not a temporary", "for i in 0 ..< n { c[i] = a[i]; b[i] = c[i] }"},
          {"an earlier iteration's value",
           "for i in 0 ..< n { t[i] = a[i]; b[i] = i > 0 ? t[i - 1] : 0.0 }"},
          {"a value from before", "for i in 0 ..< n { b[i] = t[i]; t[i] = a[i] }"},
          {"one branch stores", "for i in 0 ..< n { if a[i] > 0.0 { t[i] = 1.0 }; b[i] = t[i] }"},
          {"it is read afterwards", "for i in 0 ..< n { t[i] = a[i]; b[i] = t[i] }; s = t[0]"},
          {"it is swapped", "for i in 0 ..< n { t[i] = a[i]; b[i] = t[i] }; swap(t, c)"},
          {"a gather may reach it", "for i in 0 ..< n { t[i] = a[at[i]]; b[i] = t[i] }"}});
}

TEST_CASE("LineBuffers keeps rows of values whose inputs stay") {
  transforms("LineBuffers", {{"one row back",
                              "for j in 0 ..< m { for i in 0 ..< n { var e = exp(x[j, i]); var f = "
                              "exp(x[j + 1, i]); y[j, i] = f - e } }",
                              "swap(e_row, f_row)"},
                             {"the result may be the input",
                              "for j in 0 ..< m promised { for i in 0 ..< n { var e = exp(x[j, "
                              "i]); var f = exp(x[j + 1, i]); y[j, i] = f - e } }",
                              "assume apart x, y"}});
  leaves("LineBuffers", {{"the input is stored to",
                          "for j in 0 ..< m { for i in 0 ..< n { var e = exp(u[0, j, i]); var f = "
                          "exp(u[0, j + 1, i]); u[1, j, i] = f - e } }"},
                         {"the rows are sequential",
                          "for j in 1 ..< m { for i in 0 ..< n { var e = exp(x[j, i]); var f = "
                          "exp(x[j + 1, i]); y[j, i] = y[j - 1, i] + f - e } }"},
                         {"the value reads the counter",
                          "for j in 0 ..< m { for i in 0 ..< n { var e = exp(x[j, i] * j); var f = "
                          "exp(x[j + 1, i] * j); y[j, i] = f - e } }"},
                         {"rows of other lengths",
                          "for j in 0 ..< m { for i in 0 ..< j { var e = exp(x[j, i]); var f = "
                          "exp(x[j + 1, i]); y[j, i] = f - e } }"},
                         {"every other row",
                          "for j in 0 ..< m step 2 { for i in 0 ..< n { var e = exp(x[j, i]); var "
                          "f = exp(x[j + 1, i]); y[j, i] = f - e } }"}});
}

TEST_CASE("CacheLevels needs the read and the store in every iteration") {
  transforms(
      "CacheLevels",
      {{"an empty loop reads nothing", "for k in 1 ..< n { b[k] = a[k] * b[k - 1] }",
        "if n > 1 { var b_km1 = b["},
       {"backward", "for k in n down_to 0 { b[k] = a[k] * b[k + 1] }", "var b_kp1 = b[n + 1]"},
       {"a store to another field", "for k in 1 ..< n { b[k] = b[k - 1]; c[k + 1] = 0.0 }",
        "assume apart b, c"}});
  leaves("CacheLevels",
         {{"a conditional read", "for k in 0 ..< n { b[k] = a[k] > 0.0 ? b[k - 1] : 0.0 }"},
          {"a conditional store",
           "for k in 1 ..< n { c[k] = b[k - 1]; if a[k] > 0.0 { b[k] = 0.0 } }"},
          {"a second store", "for k in 1 ..< n { b[k] = b[k - 1]; b[m] = 0.0 }"},
          {"a scatter may reach it", "for k in 1 ..< n { b[k] = b[k - 1]; c[at[k]] = 0.0 }"}});
}

TEST_CASE("A work array that outlives the region is private if each iteration stores alike") {
  transforms(
      "ShrinkTemporaries",
      {{"the last iteration stores to both",
        "for j in 0 ..< m { for i in 0 ..< n { b[i] = x[j, i] }; y[j, 0] = n > 0 ? b[0] : s }",
        "if j == m - 1 { b"}});
  leaves("ShrinkTemporaries",
         {{"rows of unlike length",
           "for j in 0 ..< m { for i in 0 ..< m - j { b[i] = s; y[j, i] = b[i] } }"},
          {"a condition on data",
           "for j in 0 ..< m { b[0] = s; if x[j, 0] > s { b[1] = s }; y[j, 0] = b[0] }"},
          {"a value from before", "for j in 0 ..< m { y[j, 0] = b[0]; b[0] = x[j, 0] }"}});
}

TEST_CASE("HoldAccumulators needs an element that no other store reaches") {
  transforms(
      "HoldAccumulators",
      {{"an empty loop touches nothing", "for i in 0 ..< n { b[m] = b[m] + a[i] * a[i + 1] }",
        "if n > 0 { var b_held = b[m]"},
       {"elements before it", "for i in 0 ..< m { b[m] = b[m] - b[i] }", "b[m] = b_held"},
       {"an element that may be it", "for i in 0 ..< n { b[m] = b[m] - b[i] }",
        "b_held = b_held - b[i]; b[m] = b_held }"},
       {"a call in place", "for i in 0 ..< n { b[m] = b[m] + a[m] }", "!assume apart a, b"}});
  leaves("HoldAccumulators",
         {{"a store that may reach it", "for i in 0 ..< n { b[m] = b[m] + s; b[i] = s }"},
          {"a store in place", "for i in 0 ..< n { b[m] = b[m] + s; a[m] = s }"},
          {"a conditional update", "for i in 0 ..< n { if r[i] > s { b[m] = b[m] + s } }"},
          {"a place from data", "for i in 0 ..< n { r[at[i]] = r[at[i]] + s }"}});
}

TEST_CASE("Unswitch chooses between two rows in the subscript") {
  transforms("Unswitch",
             {{"a row that is clamped at the edge",
               "for j in 0 ..< m { for i in 0 ..< n { y[j, i] = j > 0 ? x[j - 1, i] : x[j, i] } }",
               "y[j, i] = x[j > 0 ? j - 1 : j, i]"},
              {"a field that the loop stores to gets two loops",
               "for j in 0 ..< m { for i in 0 ..< n { x[j, i] = j > 0 ? x[j - 1, i] : x[j, i] } }",
               "x[j, i] = x[j - 1, i]"}});
}

TEST_CASE("HoistLoads needs a read that every iteration makes and no store reaches") {
  transforms("HoistLoads",
             {{"a coefficient of the row, which an empty row does not read",
               "for j in 1 ..< m { for i in 0 ..< n { x[j, i] = x[j, i] / a[j - 1] } }",
               "if n > 0 { var a_jm1 = a[j - 1]; for i"},
              {"an element of the same field, out of the row's way",
               "for i in 1 ..< n { a[i] = a[i] / a[0] }", "var a_0 = a[0]"}});
  leaves(
      "HoistLoads",
      {{"an element that the row stores", "for i in 0 ..< n { a[i] = a[i] / a[3] }"},
       {"a read under a condition", "for i in 0 ..< n { if a[i] > s { a[i] = b[p] } }"},
       {"a read after an assertion", "for i in 0 ..< n { assert(p < a[i]); a[i] = b[p] }"},
       {"a subscript from data", "for i in 0 ..< n { r[i] = b[at[i]] }"},
       {"a promise, under which arrays may overlap", "for i in 0 ..< n promised { a[i] = b[p] }"},
       {"a recurrence, which needs no entry check",
        "for i in 1 ..< n { a[i] = a[i - 1] * b[p] }"}});
}

}  // namespace
}  // namespace stencilcc::testing
