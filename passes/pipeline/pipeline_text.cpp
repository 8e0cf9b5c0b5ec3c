// Writes pipelines as YAML.

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <span>

#include "passes/pipeline/loaded_plugins.h"
#include "passes/pipeline/pipeline.h"

namespace stencilcc::passes {
namespace {

YAML::Node in_one_line(YAML::Node node) {
  node.SetStyle(YAML::EmitterStyle::Flow);
  return node;
}

YAML::Node item_with(const std::string& name, const YAML::Node& settings) {
  if (settings.size() == 0) return YAML::Node(name);
  YAML::Node item;
  item[name] = in_one_line(settings);
  return item;
}

YAML::Node list_of(std::span<const Step> steps);

YAML::Node to_yaml(const Argument& argument) {
  return std::visit([](const auto& value) { return in_one_line(YAML::Node(value)); }, argument);
}

YAML::Node to_yaml(const RunPass& step) {
  YAML::Node settings;
  for (const Option& option : step.pass->options)
    if (const std::int64_t value = step.options.at(option.name); value != option.default_value)
      settings[option.name] = value;
  // In a group, the name alone would mean the transformation.
  if (registered_transformations().contains(step.pass->name)) settings["apply"] = "auto";
  return item_with(step.pass->name, settings);
}

YAML::Node to_yaml(const Transform& step) {
  YAML::Node settings;
  for (const auto& [name, argument] : step.arguments) settings[name] = to_yaml(argument);
  const auto& [kernel, line, loop, array, shape, match] = step.where;
  if (!kernel.empty()) settings["kernel"] = kernel;
  if (line > 0) settings["line"] = line;
  if (!loop.empty()) settings["loop"] = loop;
  if (!array.empty()) settings["array"] = array;
  if (!shape.empty()) settings["shape"] = shape;
  if (match) settings["match"] = *match;
  // This also tells it from a pass of the same name.
  if (step.times != Times::Once || !step.where.names_a_place())
    settings["apply"] = std::string(times_words.at(static_cast<std::size_t>(step.times)));
  return item_with(step.what->name, settings);
}

YAML::Node to_yaml(const Repeat& repeat) {
  YAML::Node item;
  item["repeat"] = in_one_line(list_of(repeat.steps));
  return item;
}

YAML::Node to_yaml(const Mark& /*mark*/) { return YAML::Node("choices"); }

YAML::Node item_of(const Step& step) {
  return std::visit([](const auto& action) { return to_yaml(action); }, step.action);
}

YAML::Node list_of(std::span<const Step> steps) {
  YAML::Node list(YAML::NodeType::Sequence);
  for (const Step& step : steps) list.push_back(item_of(step));
  return list;
}

bool starts_with_steps(const Steps& steps, const Steps& start) {
  return steps.size() >= start.size() &&
         std::ranges::equal(std::span(steps).first(start.size()), start, {}, step_text, step_text);
}

}  // namespace

std::string step_text(const Step& step) { return YAML::Dump(item_of(step)); }

std::string argument_text(const Argument& argument) { return YAML::Dump(to_yaml(argument)); }

std::string pipeline_text(const Pipeline& pipeline, const std::filesystem::path& file) {
  const auto keeps_kernel = [&](const auto& kernel) {
    const auto own = pipeline.kernels.find(kernel.first);
    return own != pipeline.kernels.end() && starts_with_steps(own->second, kernel.second);
  };
  const bool extends = pipeline.base && starts_with_steps(pipeline.gtir, pipeline.base->gtir) &&
                       starts_with_steps(pipeline.oir, pipeline.base->oir) &&
                       starts_with_steps(pipeline.choices, pipeline.base->choices) &&
                       std::ranges::all_of(pipeline.base->kernels, keeps_kernel);
  YAML::Node root;
  root["version"] = pipeline_version;
  // With those of the command line, so that the file can be replayed alone.
  for (const std::filesystem::path& plugin :
       loaded_plugins().empty() ? pipeline.plugins : loaded_plugins())
    root["plugins"].push_back(
        (file.empty() ? plugin : proximate(plugin, absolute(file).parent_path())).string());
  if (extends) root["extends"] = pipeline.base_name;
  const Pipeline nothing;
  const Pipeline& base = extends ? *pipeline.base : nothing;
  for (const Group& group : std::span(pipeline.groups).subspan(base.groups.size()))
    root["groups"][group.whole->name] = list_of(group.steps);
  const auto add = [&](const char* key, const Steps& steps, std::size_t inherited) {
    if (steps.size() > inherited) root[key] = list_of(std::span(steps).subspan(inherited));
  };
  add("gtir", pipeline.gtir, base.gtir.size());
  add("oir", pipeline.oir, base.oir.size());
  for (const auto& [kernel, steps] : pipeline.kernels) {
    const std::size_t inherited =
        base.kernels.contains(kernel) ? base.kernels.at(kernel).size() : 0;
    if (steps.size() > inherited)
      root["kernels"][kernel] = list_of(std::span(steps).subspan(inherited));
  }
  add("choices", pipeline.choices, base.choices.size());
  return YAML::Dump(root) + "\n";
}

}  // namespace stencilcc::passes
