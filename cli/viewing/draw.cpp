// The page is share/viewer/, with what is known of the translation put into it as JSON.

#include "cli/viewing/draw.h"

#include <fmt/format.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <sstream>

#include "cli/diff.h"
#include "cli/files.h"
#include "cli/installation.h"
#include "cli/translate.h"
#include "cli/viewing/dataflow.h"
#include "cli/viewing/origins.h"
#include "ir/text/annotate.h"
#include "ir/text/print.h"
#include "ir/text/syntax.h"

namespace stencilcc::cli {
namespace {

namespace json = llvm::json;

std::string utf8(const std::string& text) {
  return json::isUTF8(text) ? text : json::fixUTF8(text);
}

json::Value json_of(const Dataflow& graph) {
  json::Array arrays;
  for (const auto& [name, type, extent, storage, is_temporary] : graph.arrays)
    arrays.push_back(json::Object{{"name", utf8(name)},
                                  {"type", utf8(type)},
                                  {"extent", utf8(extent)},
                                  {"storage", storage},
                                  {"temporary", is_temporary}});
  json::Array nests;
  for (const Dataflow::Nest& nest : graph.nests) {
    json::Array uses;
    for (const auto& [array, stores, offsets] : nest.uses)
      uses.push_back(json::Object{{"array", array}, {"stores", stores}, {"offsets", offsets}});
    nests.push_back(json::Object{{"title", nest.title},
                                 {"loops", utf8(nest.loops)},
                                 {"lines", nest.lines},
                                 {"work", nest.work()},
                                 {"uses", std::move(uses)}});
  }
  return json::Object{
      {"kernel", utf8(graph.kernel)}, {"arrays", std::move(arrays)}, {"nests", std::move(nests)}};
}

// A diff is read for the loops, and only then for what is declared and assumed.
std::string body_first(const ir::Region& region) {
  const std::string body = ir::print_body(region);
  const std::string whole = ir::print(region);
  return body + whole.substr(0, whole.size() - body.size());
}

// Notes each step that changes the IR.
class Recorder {
 public:
  void note(const std::string& step, const std::vector<passes::Unit>& units) {
    std::string text;
    for (const passes::Unit& unit : units) text += body_first(unit.region);
    json::Array remarks;
    for (const passes::Unit& unit : units)
      for (const passes::Remark& remark : unit.remarks)
        if (remark.applied && said_.emplace(remark.location, remark.text).second)
          remarks.push_back(utf8(fmt::format("Line {}: {}", remark.location.line, remark.text)));
    std::vector<ir::Region>& regions = stages_[units[0].region.stage];
    if (text == last_) return;
    regions.clear();
    json::Array graphs;
    for (const passes::Unit& unit : units) {
      regions.push_back(unit.region);
      if (unit.region.stage != ir::Stage::Definition)
        graphs.push_back(json_of(dataflow_of(unit.region)));
    }
    if (!last_.empty())
      steps_.push_back(json::Object{{"name", step},
                                    {"diff", utf8(difference(last_, text))},
                                    {"remarks", std::move(remarks)},
                                    {"graphs", std::move(graphs)}});
    last_ = std::move(text);
  }

  // Each as it ends.
  [[nodiscard]] json::Object stages() const {
    json::Object all;
    for (const auto& [stage, regions] : stages_) {
      std::string text;
      for (const ir::Region& region : regions) text += ir::print(region, ir::loop_orders(region));
      all[std::string(ir::text::word(ir::text::stage_words, stage))] = utf8(text);
    }
    return all;
  }
  [[nodiscard]] const json::Array& steps() const { return steps_; }

 private:
  std::string last_;
  std::set<std::pair<ir::Location, std::string>> said_;
  std::map<ir::Stage, std::vector<ir::Region>> stages_;
  json::Array steps_;
};

std::string page_with(json::Object data) {
  std::string text;
  llvm::raw_string_ostream(text) << json::Value(std::move(data));
  // Only `<` can end the script element early.
  std::string escaped;
  for (const char c : text) escaped += c == '<' ? "\\u003c" : std::string(1, c);
  const auto part = [](const char* name) { return contents_of(data_directory("viewer") / name); };
  return fmt::format(fmt::runtime(part("page.html")), fmt::arg("style", part("viewer.css")),
                     fmt::arg("data", escaped), fmt::arg("script", part("viewer.js")));
}

}  // namespace

std::string draw(const Input& input, const Options& options, std::ostream& messages) {
  frontend::Source source = input.source();
  source.dialect.marks_lines = false;
  if (options.view == Picture::Dot) {
    std::vector<Dataflow> graphs;
    const Watcher watcher = [&](const std::string& step, const std::vector<passes::Unit>& units) {
      if (step != "LowerForTarget") return;
      for (const passes::Unit& unit : units) graphs.push_back(dataflow_of(unit.region));
    };
    translate(source, input.pipeline, options, messages, watcher);
    return dot_text(graphs);
  }

  Recorder recorder;
  const auto whole = [](const Translation& result) {
    return result.text + result.caller.value_or("");
  };
  const std::string output = whole(
      translate(source, input.pipeline, options, messages,
                [&](const std::string& step, const auto& units) { recorder.note(step, units); }));
  source.dialect.marks_lines = true;
  std::ostringstream repeated;
  const std::string marked = whole(translate(source, input.pipeline, options, repeated));
  return page_with(json::Object{{"file", utf8(std::filesystem::path(options.file).filename())},
                                {"target", options.target->name},
                                {"source", utf8(source.text)},
                                {"stages", recorder.stages()},
                                {"output", utf8(output)},
                                {"origins", origins_of(output, marked, source.text)},
                                {"steps", json::Array(recorder.steps())}});
}

}  // namespace stencilcc::cli
