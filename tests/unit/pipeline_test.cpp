// The loading and running of pipelines, with passes that exist only here.
#include "passes/pipeline/pipeline.h"

#include <filesystem>

#include "passes/pipeline/run.h"
#include "tests/unit/regions.h"

namespace stencilcc::testing {
namespace {

using namespace passes;

// Removes statements from the end, `count` at a time.
void trim(ir::Region& region, Context& context) {
  if (region.body.empty()) context.refused({}, "nothing is left");
  for (std::int64_t n = 0; n < context.option("count") && !region.body.empty(); ++n) {
    region.body.pop_back();
    context.applied({}, std::to_string(region.body.size()) + " left");
  }
}

void mark(ir::Region& /*region*/, Context& context) {
  context.refused({}, std::to_string(context.option("number")));
}

int restless_runs = 0;

const bool registered =
    add_pass({"TestTrim", "", ir::Stage::Gtir, {{"count", 1, 1, 9, ""}}, trim}) &&
    add_pass({"TestMark", "", ir::Stage::Gtir, {{"number", 0, 0, 9, ""}}, mark}) &&
    add_pass({.name = "TestNeedy", .run = [](ir::Region&, Context&) {}, .needs = {"TestTrim"}}) &&
    add_pass({"TestRestless",
              "",
              ir::Stage::Oir,
              {},
              [](ir::Region&, Context& context) {
                ++restless_runs;
                context.applied({}, "again");
              }}) &&
    add_pass({"TestBreak",
              "",
              ir::Stage::Gtir,
              {},
              [](ir::Region& region, Context&) { region.facts.push_back(ir::integer(1)); }}) &&
    add_pass({"TestReject", "", ir::Stage::Gtir, {}, [](ir::Region&, Context&) {
                throw ir::InputError({4, 2, 4}, "a bad promise");
              }});

Pipeline pipeline_of(const std::string& yaml) {
  return parse_pipeline("version: 1\n" + yaml, "test.yaml");
}

std::string error_in(const std::string& yaml) {
  return input_error([&] { pipeline_of(yaml); });
}

ir::Region three_statements(const std::string& stage) {
  return region_of(stage, "external n: int", "n = 1; n = 2; n = 3");
}

std::string texts(const std::vector<Remark>& remarks) {
  std::string result;
  for (const Remark& remark : remarks)
    if (remark.pass.starts_with("Test")) result += (result.empty() ? "" : ", ") + remark.text;
  return result;
}

TEST_CASE("a pipeline's items are names, names with options, and repeats") {
  const Pipeline pipeline = pipeline_of(
      "gtir: [TestTrim, TestTrim: {count: 3}]\n"
      "oir:\n"
      "  - repeat: [TestRestless, TestTrim: ]\n"
      "kernels: {hdiff: [TestTrim], vadv: }\n");
  CHECK(std::get<RunPass>(pipeline.gtir.at(0).action).options.at("count") == 1);
  CHECK(std::get<RunPass>(pipeline.gtir.at(1).action).options.at("count") == 3);
  CHECK(std::get<Repeat>(pipeline.oir.at(0).action).steps.size() == 2);
  CHECK(pipeline.kernels.at("hdiff").size() == 1);
  CHECK(pipeline.kernels.at("vadv").empty());
}

TEST_CASE("every installed pipeline loads") {
  for (const auto& file : std::filesystem::directory_iterator(STENCILCC_SHARE "/pipelines"))
    CHECK_NOTHROW(load_pipeline(file.path()));
}

TEST_CASE("a pipeline needs the right version") {
  const auto whole = [](const std::string& yaml) {
    return input_error([&] { parse_pipeline(yaml, "test.yaml"); });
  };
  CHECK(whole("") == "1:1: the pipeline has no version; add 'version: 1'");
  CHECK(whole("gtir: []") == "1:1: the pipeline has no version; add 'version: 1'");
  CHECK(whole("verison: 1") == "1:1: unknown key 'verison'; did you mean 'version'?");
  CHECK(whole("version: one") == "1:10: 'version' must be an integer");
  CHECK(whole("future: 1\nversion: 2") ==
        "2:10: pipeline version 2 is not supported; this stencilcc reads version 1");
  CHECK_THAT(whole("- TestTrim"), Catch::StartsWith("1:1: a pipeline is a mapping"));
}

TEST_CASE("each fault in a pipeline is reported at its place") {
  const auto [yaml, error] = GENERATE(table<std::string, std::string>({
      {"gitr: []", "2:1: unknown key 'gitr'; did you mean 'gtir'?"},
      {"passes: []",
       "2:1: unknown key 'passes'; choose from 'version', 'plugins', 'extends', 'groups', 'gtir', "
       "'oir', "
       "'kernels', 'choices'"},
      {"oir: []\noir: []", "3:1: duplicate key 'oir'"},
      {"oir: TestTrim", "2:6: 'oir' must be a list of passes"},
      {"oir: [testtrim]", "2:7: unknown pass 'testtrim'; did you mean 'TestTrim'?"},
      {"oir: [repaet: []]", "2:7: unknown pass 'repaet'; did you mean 'repeat'?"},
      {"oir: [repeat]", "2:7: 'repeat' must be a list of passes"},
      {"oir:\n  -\n", "2:1: 'oir' has an empty item"},
      {"oir: [[TestTrim]]", "2:7: expected 'Name', 'Name: {option: value}' or 'repeat: [passes]'"},
      {"oir:\n- TestTrim:\n  count: 2",
       "4:3: expected 'Name', 'Name: {option: value}' or 'repeat: [passes]'"},
      {"gtir: [repeat: [TestRestless]]",
       "2:17: 'TestRestless' works on OIR; move it from 'gtir' to 'oir'"},
      {"oir: [TestTrim: 3]", "2:17: expected 'TestTrim: {option: value}'"},
      {"oir: [TestTrim: {cont: 3}]", "2:18: unknown TestTrim option 'cont'; did you mean 'count'?"},
      {"oir: [TestBreak: {count: 3}]", "2:19: 'TestBreak' has no options"},
      {"oir: [TestTrim: {count: 0}]", "2:25: 'count' must be from 1 to 9, not 0"},
      {"oir: [TestTrim: {count: 10}]", "2:25: 'count' must be from 1 to 9, not 10"},
      {"oir: [TestTrim: {count: 1.5}]", "2:25: 'count' must be an integer"},
      {"oir: [TestTrim: {count: }]", "2:18: 'count' must be an integer"},
      {"oir: [TestTrim: {count: 1, count: 2}]", "2:28: duplicate key 'count'"},
      {"kernels: [f]", "2:10: 'kernels' maps kernels' names to lists of passes"},
      {"kernels: {[f]: []}", "2:11: expected a name"},
      {"oir: &self [repeat: *self]", "2:13: 'repeat' is nested too deeply"},
      {"---\noir: []", "3:1: a pipeline file holds one YAML document"},
      {"oir: [TestTrim}", "2:15: invalid YAML: illegal flow end"},
  }));
  CHECK(error_in(yaml) == error);
}

TEST_CASE("a pass may not be listed before the one that it needs") {
  const std::string late =
      ": 'ShareLoads' works on what 'Vectorize' makes, but runs before it; move 'Vectorize' above "
      "'ShareLoads'";
  CHECK(error_in("oir: [ShareLoads, Vectorize]") == "2:19" + late);
  CHECK(error_in("oir: [repeat: [ShareLoads, Vectorize]]") == "2:28" + late);
  CHECK(error_in("oir: [ShareLoads]\nkernels: {f: [Vectorize]}") == "3:15" + late);
  CHECK(error_in("gtir: [TestNeedy]\noir: [TestTrim]") ==
        "3:7: 'TestNeedy' works on what 'TestTrim' makes, but runs before it; move 'TestTrim' "
        "above 'TestNeedy'");
  for (const char* fine :
       {"oir: [ShareLoads]", "oir: [Vectorize, ShareLoads, Vectorize]",
        "oir: [repeat: [TestNeedy, TestTrim]]", "kernels: {f: [ShareLoads], g: [Vectorize]}"})
    CHECK_NOTHROW(pipeline_of(fine));
}

TEST_CASE("each need of a pass is a pass") {
  for (const auto& [name, pass] : registered_passes())
    for (const std::string& need : pass.needs) CHECK(registered_passes().contains(need));
}

TEST_CASE("a pipeline that cannot be read is an error in that file") {
  CHECK(input_error([] { load_pipeline(STENCILCC_SHARE "/absent.yaml"); }) ==
        "0:0: cannot read the pipeline: No such file or directory");
  CHECK(input_error([] { load_pipeline(STENCILCC_SHARE); }) ==
        "0:0: cannot read the pipeline: Is a directory");
}

TEST_CASE("a repeat runs until nothing changes") {
  ir::Region region = three_statements("oir");
  std::vector<Remark> remarks;
  const Steps steps = pipeline_of("oir: [repeat: [TestTrim]]").oir;
  CHECK(run_steps(steps, region, remarks));
  CHECK_FALSE(run_steps(steps, region, remarks));
  CHECK(texts(remarks) == "2 left, 1 left, 0 left, nothing is left");
}

TEST_CASE("a repeat that never settles is stopped") {
  ir::Region region = three_statements("oir");
  std::vector<Remark> remarks;
  restless_runs = 0;
  run_steps(pipeline_of("oir: [repeat: [TestRestless]]").oir, region, remarks);
  CHECK(restless_runs == Repeat::most_rounds);
  REQUIRE(remarks.size() == 2);
  CHECK_THAT(remarks[1].text, Catch::StartsWith("stopped after 32 rounds"));
}

TEST_CASE("the lists run in order, up to the stage that is asked for") {
  const Pipeline pipeline = pipeline_of(
      "kernels: {test: [TestMark: {number: 3}], other: [TestMark: {number: 4}]}\n"
      "oir: [TestMark: {number: 2}]\n"
      "gtir: [TestMark: {number: 1}]\n");
  const auto [stage, marks] = GENERATE(table<ir::Stage, std::string>(
      {{ir::Stage::Definition, ""}, {ir::Stage::Gtir, "1"}, {ir::Stage::Oir, "1, 2, 3"}}));
  ir::Region region = three_statements("defir");
  std::vector<Remark> remarks;
  run_pipeline(pipeline, stage, region, remarks);
  CHECK(region.stage == stage);
  CHECK(texts(remarks) == marks);
}

TEST_CASE("a pass that breaks the region is named, and a fault in the input is passed on") {
  ir::Region region = three_statements("oir");
  std::vector<Remark> remarks;
  CHECK(input_error([&] { run_steps(pipeline_of("oir: [TestReject]").oir, region, remarks); }) ==
        "4:2: a bad promise");
  CHECK_THROWS_WITH(run_steps(pipeline_of("oir: [TestTrim, TestBreak]").oir, region, remarks),
                    "TestBreak failed on kernel 'test': broken rule: a condition is Bool: '1'");
}

TEST_CASE("a remark that is made again moves to the end") {
  std::vector<Remark> remarks;
  Context context("Test", ir::Stage::Oir, {}, remarks);
  context.refused({}, "no");
  CHECK_FALSE(context.changed());
  context.applied({}, "yes");
  context.refused({}, "no");
  CHECK(context.changed());
  CHECK(texts(remarks) == "yes, no");
}

TEST_CASE("a name is registered once") {
  CHECK(registered);
  CHECK_FALSE(add_pass({.name = "TestTrim"}));
}

}  // namespace
}  // namespace stencilcc::testing
