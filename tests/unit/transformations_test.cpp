// What each transformation makes, and each clause of its rule.
#include "passes/pipeline/matches.h"
#include "tests/unit/lowered.h"

namespace stencilcc::testing {
namespace {

// Choices with ` | ` between them. All but the last must be legal.
struct Trial {
  const char* choices;
  const char* body;
  const char* expected;  // A part of the result, as for check_text(), or of the refusal.
};

// Returns the complaint about the last choice.
std::string try_choices(const Trial& trial, passes::Unit& unit) {
  unit.region.stage = ir::Stage::Oir;
  std::string complaint;
  const std::string all = trial.choices + std::string(" | ");
  for (std::size_t at = 0, end = 0; (end = all.find(" | ", at)) != std::string::npos;
       at = end + 3) {
    REQUIRE(complaint.empty());
    const auto step =
        std::get<passes::Transform>(passes::parse_choice(all.substr(at, end - at), {}).action);
    complaint =
        passes::choose(step, passes::find_matches(*step.what, {&unit}, step.where)).complaint;
    passes::run_steps({{step}}, {&unit});
  }
  return complaint;
}

void makes(std::initializer_list<Trial> trials, ir::Platform platform = ir::Platform::Host) {
  for (const Trial& trial : trials) {
    INFO(trial.choices << ": " << trial.body);
    passes::Unit unit{lowered(trial.body)};
    unit.region.platform = platform;
    CHECK(try_choices(trial, unit).empty());
    passes::run_steps({}, unit.region, unit.remarks);
    for (const passes::Remark& remark : unit.remarks)
      if (remark.is_warning) unit.region.body[0].comment = remark.text;
    check_text(unit.region, trial.expected);
  }
}

void refuses(std::initializer_list<Trial> trials, ir::Platform platform = ir::Platform::Host) {
  for (const Trial& trial : trials) {
    INFO(trial.choices << ": " << trial.body);
    passes::Unit unit{lowered(trial.body)};
    unit.region.platform = platform;
    CHECK_THAT(try_choices(trial, unit), Catch::Contains(trial.expected));
  }
}

constexpr const char* plane = "for j in 0 ..< n { for i in 0 ..< m { x[j, i] = y[j, i] } }";
constexpr const char* diagonal =
    "for j in 1 ..< n { for i in 0 ..< m { x[j, i] = x[j - 1, i + 1] } }";
constexpr const char* triangle = "for j in 0 ..< n { for i in 0 ..< j { x[j, i] = 1 } }";
constexpr const char* running_sum = "for i in 1 ..< n { a[i] = a[i - 1] + 1 }";
constexpr const char* two_stages =
    "for i in 0 ..< n { t[i] = a[i] * a[i] }; for i in 1 ..< n - 1 { b[i] = t[i - 1] + t[i + 1] }";

TEST_CASE("MapFusion") {
  makes({{"MapFusion", "for i in 0 ..< n { a[i] = 1 }; for i in 1 ..< n { b[i] = a[i] }",
          "a[i] = 1; if i >= 1 { b[i] = a[i] }"},
         {"MapFusion",
          "for j in 0 ..< n { for i in 0 ..< m { x[j, i] = 1 } }; for j in 0 ..< n { for i in 0 "
          "..< m { y[j, i] = x[j, i] } }",
          "x[j, i] = 1; y[j, i] = x[j, i]"},
         {"MapFusion",
          "for j in 0 ..< n { for i in 0 ..< m { x[j, i] = 1 } }; for j in 0 ..< n { for i in 0 "
          "..< m { y[j, i] = x[j, i + 1] } }",
          "x[j, i] = 1 }; for i"}});
  refuses({{"MapFusion", "for i in 0 ..< n { a[i] = 1 }; for i in 0 ..< n { b[i] = a[i + 1] }",
            "may meet the read of a[i + 1]"},
           {"MapFusion", "for i in 1 ..< n { a[i] = 1 }; for i in 1 ..< n { b[i] = a[i - 1] }",
            "would be sequential"},
           {"MapFusion", "for i in 0 ..< n { a[i] = 1 }; for i in 0 ..< m { b[i] = 1 }",
            "differ in their"},
           {"MapFusion", "for i in 1 ..< n { b[i] = 1 }; for i in 1 ..< n { a[i] = a[i - 1] }",
            "not proved parallel"},
           {"MapFusion", "for i in 0 ..< n { a[i] = s }; s = 2; for i in 0 ..< n { b[i] = s }",
            "is shared"}});
}

TEST_CASE("StateFusion") {
  makes({{"StateFusion", "if s > 0 { a[0] = 1 }; if s > 0 { b[0] = 1 } else { c[0] = 1 }",
          "a[0] = 1; b[0] = 1 } else {"},
         {"StateFusion",
          "for i in 1 ..< n { a[i] = a[i - 1] }; for i in 1 ..< n { b[i] = b[i - 1] + a[i] }",
          "a[i - 1]; b[i] ="}});
  refuses({{"StateFusion", "if a[0] > 0 { a[0] = 0 }; if a[0] > 0 { b[0] = 1 }", "may meet"},
           {"StateFusion",
            "for i in 1 ..< n { a[i] = a[i - 1] }; for i in 1 ..< n { b[i] = b[i - 1] + a[i + 1] }",
            "may meet"}});
}

TEST_CASE("OTFMapFusion and SubgraphFusion") {
  const char* overwritten =
      "for i in 0 ..< n { t[i] = a[i] }; for i in 1 ..< n { a[i] = t[i - 1] }";
  makes({{"OTFMapFusion", two_stages, "var t_im1 = a[i - 1] * a[i - 1]"},
         {"SubgraphFusion",
          "for i in 0 ..< n { t[i] = a[i] }; for i in 1 ..< n { b[i] = t[i - 1] }; for i in 1 ..< "
          "n { c[i] = b[i] }",
          "b[i] = t_im1; c[i] = b[i]"},
         {"SubgraphFusion: {nests: 2}",
          "for i in 0 ..< n { a[i] = 1 }; for i in 0 ..< n { b[i] = a[i] }; for i in 0 ..< n { "
          "c[i] = b[i + 1] }",
          "a[i] = 1; b[i] = a[i] }; for"}});
  refuses({{"OTFMapFusion", overwritten, "its inputs change"},
           {"OTFMapFusion", "for i in 1 ..< n { t[i] = a[i] }; for i in 0 ..< n { b[i] = t[i] }",
            "a value from before"},
           {"SubgraphFusion", overwritten, "may meet"}});
}

TEST_CASE("TaskletFusion") {
  makes({{"TaskletFusion", "for i in 0 ..< n { var e = a[i] + 1; b[i] = 2 * e }",
          "b[i] = 2 * (a[i] + 1)"}});
  refuses(
      {{"TaskletFusion", "for i in 0 ..< n { var e = a[i]; a[i] = 0; b[i] = e }", "may meet"},
       {"TaskletFusion", "for i in 0 ..< n { var e = a[i]; c[i] = 0; b[i] = e }",
        "could no longer be one array"},
       {"TaskletFusion", "for i in 0 ..< n { var e = a[i]; b[i] = e * e }", "no match"},
       {"TaskletFusion", "for i in 0 ..< n { var e = 0.1; b[i] = tanh(e) }", "round otherwise"}});
}

TEST_CASE("RedundantArray") {
  makes({{"RedundantArray",
          "for i in 0 ..< n { t[i] = a[i]; b[i] = t[i] }; t[0] = 1; t[1] = 2; c[0] = t[1]",
          "var t'3 = 2"},
         {"RedundantArray", "for i in 0 ..< n { t[i] = a[i]; b[i] = t[i] + 1 }", "var t'2 = a[i]"},
         {"RedundantArray",
          "for i in 0 ..< n { t[i] = 2 * a[i] }; for i in 0 ..< n { b[i] = t[i] }", "!t[i]"}});
  refuses({{"RedundantArray", two_stages, "in use at once"},
           {"RedundantArray", "for i in 0 ..< n { b[i] = t[i] + 1; t[i] = a[i] }",
            "a value from before"},
           {"RedundantArray", "for i in 0 ..< n { a[i] = 1; b[i] = a[i] }", "no match"}});
}

TEST_CASE("MapFission") {
  makes({{"MapFission", "for i in 1 ..< n { a[i] = a[i - 1]; b[i] = a[i] }",
          "a[i] = a[i - 1] }; for i"},
         {"MapFission", "for i in 1 ..< n { var e = a[i]; b[i] = e; c[i] = e }", "c[i] = e[i - 1]"},
         {"MapFission", "for i in n down_to 0 { var e = a[i]; b[i] = e; c[i] = e }",
          "c[i] = e[n - i]"},
         {"MapFission",
          "for j in 0 ..< n { var e = 0; for i in 0 ..< m promised { e = e + at[i] }; b[j] = e }",
          "for i in 0 ..< m { e[j] = e[j] + at[i] }"},
         {"MapFission: {after: 1}", "for i in 0 ..< n { var e = a[i]; b[i] = e }",
          "e[i] = a[i] }; for"},
         {"MapFission", "for i in 0 ..< n { var e = 0.5; b[i] = e; c[i] = pow(a[i], e) }",
          "= 0.5; c[i]"}});
  refuses({{"MapFission", "for i in 1 ..< n { a[i] = b[i - 1]; b[i] = a[i] }",
            "may meet the read of b[i - 1]"},
           {"MapFission", "for i in 0 ..< n step 2 { var e = a[i]; b[i] = e; c[i] = e }",
            "would need an array"},
           {"MapFission", "for i in 0 ..< at[0] { a[i] = 1; b[i] = 2 }", "depend on data"}});
}

TEST_CASE("MapInterchange and MapDimShuffle") {
  const char* skewed =
      "for k in 1 ..< n { for j in 0 ..< m { for i in 1 ..< p { u[k, j, i] = u[k - 1, j + 1, i - "
      "1] } } }";
  makes({{"MapInterchange", plane, "for j in 0 ..< n promised { x[j, i]"},
         {"MapInterchange", "for j in 0 ..< n promised { for i in 0 ..< m { a[at[j] + i] = 1 } }",
          "for j in 0 ..< n promised { a["},
         {"MapDimShuffle", skewed, "for k in 1 ..< n promised { u["}});
  refuses(
      {{"MapInterchange", diagonal, "may meet the read of x[j - 1, i + 1]"},
       {"MapInterchange", triangle, "depend on j"},
       {"MapInterchange", "for j in 0 ..< n { for i in 0 ..< m { s = s + x[j, i] } }",
        "s (line 0) is shared"},
       {"MapInterchange",
        "for j in 0 ..< n { for i in 0 ..< m promised { a[at[i] + j] = y[j, i] } }", "may meet"},
       {"MapInterchange",
        "for j in 0 ..< n { var e = x[j, 0]; for i in 0 ..< m { x[j, i] = e + 1 } }", "may meet"},
       {"MapDimShuffle: {parameters: [j, k]}", skewed, "may meet"},
       {"MapDimShuffle: {parameters: [i, k]}", plane, "must reorder j, i"}});
}

TEST_CASE("StripMining and MapTiling") {
  makes({{"StripMining: {tile_size: 8}", running_sum,
          "step 8 { note \"tiled along i\"; for i in i_tile ..< min(i_tile + 8, n)"},
         {"StripMining: {tile_size: 4}", "for i in n down_to 0 step -2 { a[i] = 1 }",
          "for i in i_tile down_to max(i_tile - 7, 0) step -2"},
         {"MapTiling: {tile_sizes: [8]}", plane,
          "min(j_tile + 8, n) promised { for i in i_tile ..< min(i_tile + 8, m)"},
         {"MapTiling: {tile_sizes: [0, 8]}", plane, "for j in 0 ..< n promised { for i in i_tile"},
         {"MapTiling: {tile_sizes: [1, 8]}", plane, "!j_tile"},
         {"MapTiling", triangle, "!i_tile"}});
  refuses({{"StripMining", "for i in 0 ..< at[0] { at[i] = 0 }", "may meet"},
           {"MapTiling: {loop: j}", diagonal, "may meet the read of x[j - 1, i + 1]"},
           {"MapTiling: {tile_sizes: [2, 2], loop: j}", triangle, "depend on j"},
           {"MapTiling: {tile_sizes: [2, 2]}", running_sum, "2 sizes for a nest of 1"}});
}

TEST_CASE("MapTilingWithOverlap") {
  const char* name = "MapTilingWithOverlap";
  makes({{name, two_stages, "t'2: double[34]"},
         {name, two_stages, "!t[i]"},
         {name,
          "for i in 98 down_to 0 step -2 { t[i] = a[i] + a[i + 1] }; for i in 0 ..< 100 step 2 { "
          "b[i] = t[i] }",
          "98 - "}});
  refuses(
      {{name, "for i in 0 ..< n { t[i] = a[i] }; for i in 1 ..< n { a[i] = t[i - 1] }", "may meet"},
       {name,
        "for i in 0 ..< n { t[i] = a[i + 1]; c[i] = 1 }; for i in 1 ..< n { b[i] = t[i - 1] }",
        "does more"},
       {name,
        "for i in 0 ..< n { t[i] = 1; t[i] = t[i] + 1 }; for i in 1 ..< n { b[i] = t[i - 1] }",
        "depend on each other"},
       {name, "for i in 0 ..< n { t[i] = 1 }; for i in 0 ..< n { b[i] = t[n - 1 - i] }",
        "do not stay near"},
       {name, "for i in 0 ..< n { t[i] = a[i] }; for i in 0 ..< n { b[i] = t[i] }",
        "could no longer be one array"},
       {name, "for i in 0 ..< n { t[i] = 1 }; for i in 0 ..< n { b[i] = t[i] }; c[0] = t[0]",
        "the tiles cannot compute t"},
       {name,
        "for j in 0 ..< n { var e = 0.0; for i in 0 ..< m { e = e + 1; w[j, i] = e } };"
        "for j in 0 ..< n { for i in 0 ..< m { x[j, i] = w[j, i] } }",
        "no one loop stores it"}});
}

TEST_CASE("MapUnroll") {
  makes({{"MapUnroll", "for i in 0 ..< 3 { a[i] = 1 }", "a[0] = 1; a[1] = 1; a[2] = 1"},
         {"MapUnroll: {factor: 2}", running_sum,
          "a[i] = a[i - 1] + 1; a[i + 1] = a[i] + 1 }; var i_rest"},
         {"MapUnroll", "for i in 0 ..< 7 { a[i] = sin(0.1 * i) }", "stencil_unfolded"}});
  refuses({{"MapUnroll", "for i in n ..< n + 3 { a[i] = 1 }", "fewer than 4"},
           {"LoopToMap | MapUnroll", "for i in 0 ..< 3 { a[i] = 1 }", "no loop would be left"},
           {"MapUnroll", "for i in 0 ..< at[0] { at[i] = 0 }", "may meet"},
           {"MapUnroll: {factor: 64} | MapUnroll: {factor: 64, match: 0}", running_sum,
            "more than 1000 statements"}});
}

TEST_CASE("InLocalStorage and OutLocalStorage") {
  const char* cross =
      "for j in 1 ..< n { for i in 1 ..< m { x[j, i] = y[j - 1, i] + y[j, i - 1] + y[j, i + 1] } }";
  makes(
      {{"InLocalStorage", plane, "x[j, i] = y_local[i]"},
       {"InLocalStorage", cross, "||"},
       {"InLocalStorage",
        "for j in 0 ..< n { for i in 0 ..< m { x[j, i] = i > 0 ? a[i - 1] : 0; y[j, i] = a[i] } }",
        "? a[i - 1] :"},
       {"OutLocalStorage", plane, "x_local[i] = y[j, i]"},
       {"OutLocalStorage", plane, "!= x[j, i]"},
       {"OutLocalStorage", "for j in 0 ..< n { for i in 0 ..< m { a[j] = a[j] + x[j, i] } }",
        "if 0 < m { a[j] = a_local }"}});
  refuses(
      {{"InLocalStorage", "for j in 0 ..< n { for i in 1 ..< m { x[j, i] = x[j, i - 1] } }",
        "may meet"},
       {"InLocalStorage", "for j in 0 ..< n { for i in 0 ..< m { if s > 0 { x[j, i] = a[i] } } }",
        "under a condition"},
       {"InLocalStorage",
        "for j in 0 ..< n { assert(a[0] < 9); for i in 0 ..< m { x[j, i] = a[i] } }", "assertion"},
       {"OutLocalStorage", "for j in 0 ..< n { for i in 1 ..< m { x[j, i] = x[j, i - 1] } }",
        "may meet"},
       {"OutLocalStorage", "for j in 0 ..< n { for i in 0 ..< m step 2 { x[j, i] = 1 } }",
        "in steps of 1"}});
}

TEST_CASE("TimeTiling as a choice") {
  makes({{"TimeTiling: {steps: 2}",
          "for e in 0 ..< p { for i in 1 ..< n { a[i] = b[i - 1] }; for i in 1 ..< n { b[i] = a[i] "
          "} }",
          "e_block"}});
  refuses({{"TimeTiling",
            "for e in 0 ..< p { for i in 0 ..< n { a[i] = b[n - i] }; for i in 0 ..< n { b[i] = "
            "a[i] } }",
            "is refused"}});
}

TEST_CASE("schedules on a host") {
  makes({{"LoopToMap", plane, "for j in 0 ..< n threads worthwhile"},
         {"MapCollapse", plane, "threads collapse(2)"},
         {"MapCollapse | MapExpansion", plane, "!collapse"},
         {"MapCollapse | MapInterchange", plane, "for i in 0 ..< m threads collapse(2)"},
         {"LoopToMap | MapTiling", plane, "step 128 promised threads"},
         {"LoopToMap | MapToForLoop", plane, "!threads"},
         {"MapToForLoop: {loop: i} | Vectorize: {vector_len: 4}", plane, "simd lanes(4)"},
         {"Vectorize | MapInterchange", plane, "the i loop cannot have vectors, as was chosen"}});
  refuses({{"LoopToMap", running_sum, "may meet the read of a[i - 1]"},
           {"MapCollapse", triangle, "depend on j"},
           {"MapCollapse", diagonal, "may meet"},
           {"MapCollapse", "for j in 0 ..< n { for i in 1 ..< m { x[j, i] = x[j, i - 1] } }",
            "may meet"},
           {"Vectorize | MapCollapse", plane, "is vectorised"},
           {"MapCollapse | Vectorize", plane, "is collapsed"},
           {"MapExpansion", "for j in 1 ..< n { for i in 0 ..< m { x[j, i] = x[j - 1, i] } }",
            "may meet"},
           {"MapToForLoop", running_sum, "sequential anyway"},
           {"Vectorize", running_sum, "may meet"},
           {"Vectorize", "for i in 0 ..< n { assert(a[i] > 0); b[i] = 1 }", "assertion"}});
}

TEST_CASE("schedules on a device") {
  makes({{"GPUTransform: {block_dim: 128}", plane, "launch block(64, 2, 1)"},
         {"GPUGridStridedTiling", triangle, "spread(blocks x)"},
         {"GPUGridStridedTiling", triangle, "for i in 0 ..< j spread(threads x)"}},
        ir::Platform::Device);
  refuses({{"GPUTransform", running_sum, "may meet"},
           {"GPUTransform: {block_dim: 33}", plane, "multiple of 32"},
           {"GPUGridStridedTiling", diagonal, "may meet"},
           {"GPUGridStridedTiling",
            "for j in 0 ..< n { for i in 1 ..< m { x[j, i] = x[j, i - 1] } }", "may meet"}},
          ir::Platform::Device);
}

}  // namespace
}  // namespace stencilcc::testing
