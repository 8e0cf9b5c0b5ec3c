#include "passes/pipeline.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>
#include <sstream>
#include <string_view>
#include <system_error>
#include <utility>

#include "passes/suggest.h"

namespace stencilcc::passes {
namespace {

constexpr std::int64_t format_version = 1;
// Through an alias, a YAML list can hold itself.
constexpr int deepest_repeat = 8;

ir::Location location_of(const YAML::Mark& mark) {
  if (mark.is_null()) return {1, 1, 1};
  return {mark.line + 1, mark.column + 1, mark.line + 1};
}

struct Entry {
  YAML::Node key;
  YAML::Node value;

  [[nodiscard]] const std::string& name() const { return key.Scalar(); }
  // A value that is left out has the place of whatever follows it.
  [[nodiscard]] const YAML::Node& place() const { return value.IsNull() ? key : value; }
};

class Loader {
 public:
  explicit Loader(std::string file) : file_(std::move(file)) {}

  [[nodiscard]] Pipeline pipeline(const std::vector<YAML::Node>& documents) const {
    if (documents.size() > 1) fail(documents[1], "a pipeline file holds one YAML document");
    const YAML::Node root = documents.empty() ? YAML::Node() : documents[0];
    const std::vector<Entry> top = entries(
        root, "a pipeline is a mapping with the keys 'version', 'gtir', 'oir' and 'kernels'");
    // The version comes first, as it explains any other fault.
    const auto version = std::ranges::find(top, "version", &Entry::name);
    if (version != top.end()) check_version(*version);

    Pipeline result;
    for (const Entry& entry : top) {
      if (entry.name() == "gtir")
        result.gtir = steps(entry, ir::Stage::Gtir, 0);
      else if (entry.name() == "oir")
        result.oir = steps(entry, ir::Stage::Oir, 0);
      else if (entry.name() == "kernels")
        result.kernels = kernels(entry.value);
      else if (entry.name() != "version")
        fail(entry.key, unknown_name("key", entry.name(), {"version", "gtir", "oir", "kernels"}));
    }
    if (version == top.end())
      fail(root, fmt::format("the pipeline has no version; add 'version: {}'", format_version));
    return result;
  }

 private:
  [[noreturn]] void fail(const YAML::Node& node, const std::string& message) const {
    throw ir::InputError(location_of(node.Mark()), message, file_);
  }

  [[nodiscard]] std::vector<Entry> entries(const YAML::Node& node,
                                           const std::string& expected) const {
    if (!node.IsMap() && !node.IsNull()) fail(node, expected);
    std::vector<Entry> result;
    std::set<std::string> seen;
    for (const auto& pair : node) {
      if (!pair.first.IsScalar()) fail(pair.first, "expected a name");
      if (!seen.insert(pair.first.Scalar()).second)
        fail(pair.first, fmt::format("duplicate key '{}'", pair.first.Scalar()));
      result.push_back({pair.first, pair.second});
    }
    return result;
  }

  [[nodiscard]] std::int64_t integer(const Entry& entry) const {
    std::int64_t value = 0;
    if (!YAML::convert<std::int64_t>::decode(entry.value, value))
      fail(entry.place(), fmt::format("'{}' must be an integer", entry.name()));
    return value;
  }

  void check_version(const Entry& entry) const {
    if (const std::int64_t version = integer(entry); version != format_version)
      fail(entry.value,
           fmt::format("pipeline version {} is not supported; this stencilcc reads version {}",
                       version, format_version));
  }

  [[nodiscard]] std::map<std::string, Steps> kernels(const YAML::Node& node) const {
    std::map<std::string, Steps> result;
    for (const Entry& entry : entries(node, "'kernels' maps kernels' names to lists of passes"))
      result[entry.name()] = steps(entry, ir::Stage::Oir, 0);
    return result;
  }

  [[nodiscard]] Steps steps(const Entry& list, ir::Stage stage, int depth) const {
    if (!list.value.IsSequence() && !list.value.IsNull())
      fail(list.value, fmt::format("'{}' must be a list of passes", list.name()));
    Steps result;
    for (const YAML::Node& item : list.value) {
      if (item.IsNull()) fail(list.key, fmt::format("'{}' has an empty item", list.name()));
      result.push_back(step(item, stage, depth));
    }
    return result;
  }

  [[nodiscard]] Step step(const YAML::Node& item, ir::Stage stage, int depth) const {
    const std::string expected = "expected 'Name', 'Name: {option: value}' or 'repeat: [passes]'";
    const std::vector<Entry> found =
        item.IsScalar() ? std::vector<Entry>{{item, YAML::Node()}} : entries(item, expected);
    if (found.size() != 1) fail(found.empty() ? item : found[1].key, expected);
    const Entry& entry = found[0];
    if (entry.name() != "repeat") return {run_pass(entry, stage)};
    if (entry.value.IsNull()) fail(entry.key, "'repeat' must be a list of passes");
    if (depth == deepest_repeat) fail(entry.key, "'repeat' is nested too deeply");
    return {Repeat{steps(entry, stage, depth + 1)}};
  }

  [[nodiscard]] RunPass run_pass(const Entry& entry, ir::Stage stage) const {
    const auto found = registered_passes().find(entry.name());
    if (found == registered_passes().end()) {
      std::vector<std::string> choices = keys_of(registered_passes());
      choices.emplace_back("repeat");
      fail(entry.key, unknown_name("pass", entry.name(), choices));
    }
    const Pass& pass = found->second;
    if (pass.stage > stage)
      fail(entry.key, fmt::format("'{}' works on OIR; move it from 'gtir' to 'oir'", pass.name));

    RunPass result{.pass = &pass};
    for (const Option& option : pass.options) result.options[option.name] = option.default_value;
    for (const Entry& setting :
         entries(entry.value, fmt::format("expected '{}: {{option: value}}'", pass.name))) {
      if (pass.options.empty()) fail(setting.key, fmt::format("'{}' has no options", pass.name));
      const auto option = std::ranges::find(pass.options, setting.name(), &Option::name);
      if (option == pass.options.end())
        fail(setting.key,
             unknown_name(pass.name + " option", setting.name(), keys_of(result.options)));
      const std::int64_t value = integer(setting);
      if (value < option->least || value > option->most)
        fail(setting.value, fmt::format("'{}' must be from {} to {}, not {}", option->name,
                                        option->least, option->most, value));
      result.options[option->name] = value;
    }
    return result;
  }

  std::string file_;
};

YAML::Node to_yaml(const Steps& steps);

YAML::Node to_yaml(const RunPass& step) {
  YAML::Node settings;
  for (const Option& option : step.pass->options)
    if (const std::int64_t value = step.options.at(option.name); value != option.default_value)
      settings[option.name] = value;
  if (settings.size() == 0) return YAML::Node(step.pass->name);
  settings.SetStyle(YAML::EmitterStyle::Flow);
  YAML::Node item;
  item[step.pass->name] = settings;
  return item;
}

YAML::Node to_yaml(const Repeat& repeat) {
  YAML::Node item;
  item["repeat"] = to_yaml(repeat.steps);
  item["repeat"].SetStyle(YAML::EmitterStyle::Flow);
  return item;
}

YAML::Node to_yaml(const Steps& steps) {
  YAML::Node list(YAML::NodeType::Sequence);
  for (const Step& step : steps)
    list.push_back(std::visit([](const auto& action) { return to_yaml(action); }, step.action));
  return list;
}

}  // namespace

Pipeline parse_pipeline(const std::string& yaml, const std::string& file) {
  try {
    return Loader(file).pipeline(YAML::LoadAll(yaml));
  } catch (const YAML::Exception& error) {
    throw ir::InputError(location_of(error.mark), "invalid YAML: " + error.msg, file);
  }
}

Pipeline load_pipeline(const std::filesystem::path& file) {
  const std::ifstream stream(file);
  if (!stream || std::filesystem::is_directory(file)) {
    const std::string cause = std::generic_category().message(stream ? EISDIR : errno);
    throw ir::InputError({}, "cannot read the pipeline: " + cause, file.string());
  }
  std::ostringstream yaml;
  yaml << stream.rdbuf();
  return parse_pipeline(yaml.str(), file.string());
}

std::string pipeline_text(const Pipeline& pipeline) {
  YAML::Node root;
  root["version"] = format_version;
  if (!pipeline.gtir.empty()) root["gtir"] = to_yaml(pipeline.gtir);
  if (!pipeline.oir.empty()) root["oir"] = to_yaml(pipeline.oir);
  for (const auto& [kernel, steps] : pipeline.kernels) root["kernels"][kernel] = to_yaml(steps);
  return YAML::Dump(root) + "\n";
}

}  // namespace stencilcc::passes
