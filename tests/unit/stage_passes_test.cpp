#include <string>

#include "tests/unit/lowered.h"

namespace stencilcc::testing {
namespace {

// Each example's part must be in the region's text, or missing from it, after these steps.
void in_stages(const std::string& steps, std::initializer_list<Example> examples) {
  const auto pipeline = passes::parse_pipeline("version: 1\noir: [" + steps + "]", "test.yaml");
  for (const Example& example : examples) {
    INFO(steps << ": " << example.what);
    ir::Region region = lowered(example.body);
    region.platform = ir::Platform::GridTools;
    std::vector<passes::Remark> remarks;
    passes::Context context("test", ir::Stage::Oir, {}, remarks);
    passes::lower_to_oir(region, context);
    passes::run_steps(pipeline.oir, region, remarks);
    check_text(region, example.part);
  }
}

TEST_CASE("FormStages takes only parallel loops, and the sweeps in them") {
  in_stages("FormStages",
            {{"a row", "for i in 0 ..< n { a[i] = 1 }", "over(0 .. n - 1, 0 .. 0, 0 .. 0)"},
             {"a recurrence", "for i in 1 ..< n { a[i] = a[i - 1] }", "!computation"},
             {"a sum", "for i in 0 ..< n { p = p + at[i] }", "!computation"},
             {"a sweep", "for i in 0 ..< m { for k in n down_to 0 { x[k, i] = x[k + 1, i] } }",
              "sweep backward"},
             {"two recurrences that feed each other",
              "for i in 0 ..< m { for k in 1 ..< n { x[k, i] = y[k - 1, i]; y[k, i] = x[k, i] } }",
              "x[k, i] = y[k - 1, i]; y[k, i] = x[k, i]"}});
}

TEST_CASE("JoinStages never lets a block read what another stores") {
  in_stages(
      "FormStages, JoinStages",
      {{"a work array", "for i in 0 ..< n { t[i] = b[i] }; for i in 1 ..< n { a[i] = t[i - 1] }",
        "{ var t'2; sweep parallel"},
       {"an input that is overwritten",
        "for i in 0 ..< n { t[i] = a[i] }; for i in 1 ..< n { a[i] = t[i - 1] }", "!var t'2"},
       {"a result beside the work array",
        "for i in 0 ..< n { t[i] = b[i]; c[i] = 1 }; for i in 1 ..< n { a[i] = t[i - 1] }",
        "!var t'2"},
       {"a far neighbour", "for i in 0 ..< n { t[i] = b[i] }; for i in 9 ..< n { a[i] = t[i - 9] }",
        "!var t'2"},
       {"values from before",
        "for i in 1 ..< n { t[i] = b[i] }; for i in 1 ..< n { a[i] = t[i - 1] }", "!var t'2"}});
}

TEST_CASE("SplitLevels needs a column whose height is known on entry") {
  in_stages("FormStages, SplitLevels",
            {{"a first and a last level",
              "for i in 0 ..< m { for k in 0 ..< n { "
              "x[k, i] = k == 0 ? 1.0 : k == n - 1 ? 2.0 : x[k - 1, i] } }",
              "declined n <= 1"},
             {"a height that the region sets",
              "p = at[0]; for i in 0 ..< m { for k in 0 ..< p { "
              "x[k, i] = k == 0 ? 1.0 : k == p - 1 ? 2.0 : x[k - 1, i] } }",
              "k == p - 1"}});
}

// The CPU backends ignore caches, so no result of theirs would show a wrong policy.
TEST_CASE("CacheFields fills what is read first, and flushes what is needed later") {
  in_stages(
      "FormStages, JoinStages, SplitLevels, CacheFields",
      {{"a temporary of one sweep",
        "for i in 0 ..< m { for k in 0 ..< n { w[k, i] = k > 0 ? w[k - 1, i] : 1.0; "
        "x[k, i] = w[k, i] } }",
        "k_cached(w) {"},
       {"a temporary that the next sweep reads",
        "for i in 0 ..< m { for k in 0 ..< n { w[k, i] = k > 0 ? w[k - 1, i] : 1.0 }; "
        "for k in n - 1 down_to 0 { x[k, i] = k < n - 1 ? w[k + 1, i] + x[k + 1, i] : 0.0 } }",
        "sweep forward k_cached(w flush)"},
       {"the same, in that next sweep",
        "for i in 0 ..< m { for k in 0 ..< n { w[k, i] = k > 0 ? w[k - 1, i] : 1.0 }; "
        "for k in n - 1 down_to 0 { x[k, i] = k < n - 1 ? w[k + 1, i] + x[k + 1, i] : 0.0 } }",
        "k_cached(w fill)"},
       {"a result that is updated",
        "for i in 0 ..< m { for k in 0 ..< n { x[k, i] = x[k, i] + (k > 0 ? x[k - 1, i] : 1.0) } }",
        "k_cached(x fill flush)"},
       {"a result that is only made",
        "for i in 0 ..< m { for k in 0 ..< n { x[k, i] = k > 0 ? x[k - 1, i] : 1.0 } }",
        "k_cached(x flush)"},
       {"a result that some levels keep",
        "for i in 0 ..< m { for k in 0 ..< n { if k > 0 && x[k, i] > 0 { "
        "x[k, i] = x[k - 1, i] } } }",
        "!k_cached"},
       {"a read below the column",
        "for i in 0 ..< m { for k in 1 ..< n { x[k, i] = x[k - 1, i] } }", "!k_cached"},
       {"a neighbour in the level",
        "for i in 0 ..< n { t[i] = b[i] }; for i in 1 ..< n { a[i] = t[i - 1] }", "ij_cached(t)"}});
}

}  // namespace
}  // namespace stencilcc::testing
