// Regions that have been through the real lowering, and tables of what passes must do to them.
#pragma once

#include <initializer_list>

#include "passes/pipeline/lower.h"
#include "passes/pipeline/run.h"
#include "tests/unit/regions.h"

namespace stencilcc::testing {

// `a` to `d` are flat, `x` and `y` have two axes, `u` and `v` three. `t` and `w` are scratch.
inline ir::Region lowered(const std::string& body) {
  ir::Region region = region_of(
      "defir",
      "external n, m, p: int; external un: unsigned; external z: size_t; external s: double;"
      "external a, b, c, d: double[?]; external at: int[?]; external t: double[?] scratch;"
      "external r: double[?] sharing restrict; external u, v: double[?, 64, 64] nested;"
      "external x, y: double[?, 64] nested; external w: double[?, 64] nested scratch",
      body);
  std::vector<passes::Remark> remarks;
  passes::run_pipeline({}, ir::Stage::Gtir, region, remarks);
  return region;
}

// A body, and a part of the region's text afterwards. With a leading `!`, the text must lack it.
struct Example {
  const char* what;
  const char* body;
  const char* part = "";
};

inline void check_text(const ir::Region& region, const std::string& part) {
  const std::string text = ir::print(region) + body_of(region);
  if (part.starts_with('!'))
    CHECK_THAT(text, !Catch::Contains(part.substr(1)));
  else
    CHECK_THAT(text, Catch::Contains(part));
}

inline void check_pass(const std::string& pass, bool applies,
                       std::initializer_list<Example> examples) {
  const auto pipeline = passes::parse_pipeline("version: 1\noir: [" + pass + "]", "test.yaml");
  for (const Example& example : examples) {
    INFO(pass << ": " << example.what);
    ir::Region region = lowered(example.body);
    region.stage = ir::Stage::Oir;
    std::vector<passes::Remark> remarks;
    CHECK(passes::run_steps(pipeline.oir, region, remarks) == applies);
    check_text(region, example.part);
  }
}

inline void transforms(const std::string& pass, std::initializer_list<Example> examples) {
  check_pass(pass, true, examples);
}

inline void leaves(const std::string& pass, std::initializer_list<Example> examples) {
  check_pass(pass, false, examples);
}

}  // namespace stencilcc::testing
