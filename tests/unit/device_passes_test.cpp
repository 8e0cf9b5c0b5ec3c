#include <string>

#include "tests/unit/lowered.h"

namespace stencilcc::testing {
namespace {

// Each example's part must be in the region's text, or missing from it, after the whole pipeline.
void on_device(const std::string& steps, std::initializer_list<Example> examples) {
  const auto pipeline = passes::parse_pipeline("version: 1\noir: [" + steps + "]", "test.yaml");
  for (const Example& example : examples) {
    INFO(steps << ": " << example.what);
    ir::Region region = lowered(example.body);
    region.platform = ir::Platform::Device;
    std::vector<passes::Remark> remarks;
    passes::Context context("test", ir::Stage::Oir, {}, remarks);
    passes::lower_to_oir(region, context);
    passes::run_steps(pipeline.oir, region, remarks);
    passes::lower_for_target(region, context);
    check_text(region, example.part);
  }
}

TEST_CASE("MapToGrid spreads only what every thread may run") {
  on_device(
      "MapToGrid",
      {{"a map", "for j in 0 ..< n { for i in 0 ..< m { x[j, i] = 1 } }", "0 ..< n spread(grid y)"},
       {"x follows the layout", "for i in 0 ..< m { for j in 0 ..< n { x[j, i] = 1 } }",
        "0 ..< m spread(grid x)"},
       {"a recurrence", "for i in 1 ..< n { a[i] = a[i - 1] }", "!spread("},
       {"a definition that the row overwrites",
        "for j in 0 ..< n { var e = x[j, 0]; for i in 0 ..< m { x[j, i] = e + 1 } }", "!grid y"},
       {"a store between the loops",
        "for j in 0 ..< n { a[j] = a[j] + 1; for i in 0 ..< m { x[j, i] = 1 } }", "!grid y"},
       {"a condition that the row changes",
        "for j in 0 ..< n { if x[j, 0] > 0 { for i in 0 ..< m { x[j, i] = 0 } } }", "!grid y"},
       {"an integer sum", "for i in 0 ..< n { p = p + at[i] }", "spread(lanes x)"},
       {"a floating sum", "for i in 0 ..< n { s = s + a[i] }", "!spread("}});
}

TEST_CASE("SeparateNests splits only a parallel loop") {
  on_device("SeparateNests, MapToGrid",
            {{"two rows",
              "for j in 0 ..< n { for i in 0 ..< m { x[j, i] = 1 }; "
              "for i in 1 ..< m { y[j, i] = x[j, i - 1] } }",
              "grid y"},
             {"rows that depend on each other",
              "for j in 1 ..< n { for i in 0 ..< m { x[j, i] = y[j - 1, i] }; "
              "for i in 1 ..< m { y[j, i] = x[j, i - 1] } }",
              "!grid y"}});
}

TEST_CASE("SharedTiles needs a saving, and inputs that stay as they are") {
  const char* const costly =
      "for j in 0 ..< n { for i in 1 ..< m { var e = exp(x[j, i]); var f = exp(x[j, i - 1]); "
      "var g = exp(x[j, i + 1]); y[j, i] = e + f + g } }";
  on_device(
      "MapToGrid, SharedTiles",
      {{"three calls", costly, "storage shared"},
       {"a cheap formula",
        "for j in 0 ..< n { for i in 1 ..< m { var e = 2 * x[j, i]; "
        "var f = 2 * x[j, i - 1]; y[j, i] = e + f } }",
        "!storage shared"},
       {"a store to the input",
        "for j in 0 ..< n { for i in 1 ..< m { var e = exp(u[0, j, i]); "
        "var f = exp(u[0, j, i - 1]); var g = exp(u[0, j, i + 1]); u[1, j, i] = e + f + g } }",
        "!storage shared"}});
}

TEST_CASE("RegisterWindows keeps only what every level reads and none stores") {
  on_device(
      "MapToGrid, RegisterWindows",
      {{"a stencil",
        "for k in 1 ..< p { for j in 0 ..< n { for i in 0 ..< m { "
        "u[k, j, i] = v[k - 1, j, i] + v[k, j, i] } } }",
        "marches"},
       {"a read under a condition",
        "for k in 1 ..< p { for j in 0 ..< n { for i in 0 ..< m { "
        "u[k, j, i] = v[k, j, i] > 0 ? v[k - 1, j, i] : 0 } } }",
        "!window"},
       {"a sweep in place",
        "for i in 0 ..< m { for j in 1 ..< n { x[j, i] = x[j - 1, i] + x[j, i] } }", "!window"}});
}

TEST_CASE("Only what is needed is copied") {
  on_device("MapToGrid",
            {{"an input", "for i in 0 ..< n { a[i] = b[i] }", "transfer b upload download none"},
             {"an output", "for i in 0 ..< n { a[i] = b[i] }", "transfer a download boxes"},
             {"gaps", "for i in 0 ..< n step 2 { a[i] = 1 }", "a upload download changes"},
             {"a condition", "for i in 0 ..< n { if b[i] > 0 { a[i] = 1 } }", "download changes"},
             {"work space", "for i in 0 ..< n { t[i] = 1 }; for i in 1 ..< n { a[i] = t[i - 1] }",
              "transfer t download none"},
             {"a gather", "for i in 0 ..< n { a[i] = r[at[i]] }", "scan r {"},
             {"a gather whose subscripts change",
              "for i in 0 ..< n { at[i] = i }; for i in 0 ..< n { a[i] = r[at[i]] }", "!scan"}});
}

}  // namespace
}  // namespace stencilcc::testing
