// The lowering to GTIR, and the dependence analysis of what it makes.
#include "ir/analysis/dependence.h"
#include "tests/unit/lowered.h"

namespace stencilcc::testing {
namespace {

void lowers(std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    INFO(example.what);
    check_text(lowered(example.body), example.part);
  }
}

// The part is looked for once the verdict's assumptions are in the region.
void first_loop_is_parallel(bool expected, std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    INFO(example.what);
    ir::Region region = lowered(example.body);
    const ir::Verdict verdict =
        ir::Dependences(region).is_parallel(*region.body[0].as<ir::Loop>(), nullptr);
    CHECK(static_cast<bool>(verdict) == expected);
    region.assumptions.add(verdict.assumptions);
    check_text(region, example.part);
  }
}

TEST_CASE("axes are recovered from strides") {
  lowers({{"an index variable",
           "for j in 1 ..< m { for i in 0 ..< n { var e = j * n + i; b[e] = a[e - n] } }",
           "b[j, i] = a[j - 1, i]"},
          {"three axes",
           "for k in 0 ..< p { for j in 0 ..< m { for i in 0 ..< n { b[(k * m + j) * n + i] = 0.0 "
           "} } }",
           "b[k, j, i]"},
          {"the end of a row", "for j in 0 ..< m { b[j * n + n - 2] = 0.0 }", "b[j, n - 2]"},
          {"a constant stride", "for j in 0 ..< m { for i in 0 ..< n { b[j * 512 + i] = 0.0 } }",
           "strides(512, 1)"},
          {"a factor that is no stride",
           "for j in 0 ..< m { for i in 0 ..< 3 { b[2 * j + i] = 0.0 } }", "!strides(2, 1)"},
          {"two shapes", "for j in 0 ..< m { for i in 0 ..< n { b[j * n + i] = b[j * p + i] } }",
           "view_of b"},
          {"an index variable that steps with the counter",
           "var e = 0; for i in 0 ..< n { b[e] = 0.0; e = e + 2 }", "(2) * i]"},
          {"one whose step changes", "var e = 0; for i in 0 ..< n { b[e] = 0.0; e = e + i }",
           "b[e]"}});
}

TEST_CASE("unsigned arithmetic becomes signed only where it cannot wrap") {
  lowers({{"proved", "if un > 0u { b[un - 1u] = 0.0 }", "!wraps around"},
          {"checked", "b[un - 1u] = 0.0", "an index wraps around"},
          {"a comparison that may wrap",
           "for i in 0 ..< n { if cast<unsigned>(i) - 1u < un { b[i] = 0.0 } }", "- 1u < un"},
          {"an unsigned bound", "for i in 0 ..< z { b[i] = 0.0 }", "extent b[0 .. "}});
}

TEST_CASE("extents hold what the source touches") {
  lowers({{"a stencil", "for i in 1 ..< n { b[i] = a[i - 1] + a[i + 1] }",
           "extent a[0 .. convert<long>(n)] when n > 1"},
          {"a guard on the counter", "for i in 0 ..< n { b[i] = i > 0 ? a[i - 1] : 0.0 }",
           "extent a[0 .. convert<long>(n) - 2] when n > 1"},
          {"a guard on data", "for i in 0 ..< n { b[i] = c[i] > 0.0 ? a[i + 1] : 0.0 }",
           "extent a[1 .. convert<long>(n)]"},
          {"a gather", "for i in 0 ..< n { b[i] = a[at[i]] }", "extent a[?]"}});
}

TEST_CASE("a scalar is private only if no value passes between iterations") {
  const auto is_parallel = [](const std::string& body) {
    return !ir::parallel_counters(lowered(body)).empty();
  };
  CHECK(is_parallel("var e = 0.0; for i in 0 ..< n { e = a[i]; b[i] = e }"));
  CHECK_FALSE(is_parallel("var e = 0.0; for i in 0 ..< n { b[i] = e; e = a[i] }"));
  CHECK_FALSE(
      is_parallel("var e = 0.0; for i in 0 ..< n { if a[i] > 0.0 { e = a[i] }; b[i] = e }"));
  lowers({{"the last value is kept", "var e = 0.0; for i in 0 ..< n { e = a[i]; b[i] = e }; s = e",
           "if i == n - 1"},
          {"the last iteration may not set it",
           "var e = 0.0; for i in 0 ..< n { if a[i] > 0.0 { e = a[i] } }; s = e", "!i == n - 1"},
          {"a stride may miss the end", "var e = 0.0; for i in 0 ..< n step 2 { e = a[i] }; s = e",
           "!i == n - 1"}});
}

TEST_CASE("a false promise is an error") {
  CHECK_THROWS_AS(lowered("for i in 1 ..< n promised { b[i] = b[i - 1] }"), ir::InputError);
  CHECK_NOTHROW(lowered("for i in 1 ..< n promised { if a[i] > 0.0 { b[i] = b[i - 1] } }"));
}

TEST_CASE("independent iterations are found, with what that rests on") {
  first_loop_is_parallel(
      true, {{"one point", "for i in 0 ..< n { b[i] = a[i] }", "assume apart_or_same a, b"},
             {"a neighbour", "for i in 0 ..< n { b[i] = a[i + 1] }", "assume apart a, b"},
             {"red and black", "for i in 1 ..< n step 2 { b[i] = b[i - 1] + b[i + 1] }", "!assume"},
             {"two halves", "for i in 0 ..< n { b[i] = b[i + n] }", "!assume"},
             {"rows", "for j in 0 ..< m { for i in 1 ..< n { b[j * p + i] = b[j * p + i - 1] } }",
              "assume rows_fit b"},
             {"a gather into a restrict field", "for i in 0 ..< n { r[i] = a[at[i]] }"}});
}

TEST_CASE("every kind of conflict keeps a loop sequential") {
  first_loop_is_parallel(
      false,
      {{"flow", "for i in 1 ..< n { b[i] = b[i - 1] }"},
       {"anti", "for i in 0 ..< n { b[i] = b[i + 1] }"},
       {"output", "for i in 0 ..< n { b[i / 2] = a[i] }"},
       {"backward", "for i in n down_to 0 { b[i] = b[i + 1] }"},
       {"an unknown distance", "for i in 0 ..< n { b[i] = b[i + m] }"},
       {"a scatter", "for i in 0 ..< n { r[at[i]] = a[i] }"},
       {"a gather that may overlap", "for i in 0 ..< n { b[i] = a[at[i]] }"},
       {"rows that always meet",
        "for j in 0 ..< m { for i in 0 ..< n + 1 { b[j * n + i] = 1.0 } }"},
       {"two shapes", "for j in 0 ..< m { for i in 0 ..< n { b[j * n + i] = b[j * p + i] } }"},
       {"a swap", "for i in 0 ..< n { b[i] = a[i]; swap(a, b) }"},
       {"a bound that is stored to",
        "for i in 0 ..< at[0] { r[i] = 0.0; if i == 0 { at[0] = 1 } }"}});
}

}  // namespace
}  // namespace stencilcc::testing
