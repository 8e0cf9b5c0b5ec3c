#include "passes/pipeline/pipeline.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <limits>
#include <set>
#include <sstream>
#include <string_view>
#include <system_error>
#include <utility>

#include "ir/registry.h"
#include "ir/text/syntax.h"
#include "passes/pipeline/groups.h"
#include "passes/pipeline/suggest.h"

namespace stencilcc::passes {
namespace {

// Through an alias, a YAML list can hold itself.
constexpr int deepest_repeat = 8;
// How messages name a plug-in's pipeline, which has no file.
constexpr std::string_view brought_prefix = "<pipeline ";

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

// What a list may hold.
struct Within {
  ir::Stage stage = ir::Stage::Oir;
  int depth = 0;  // Of repeats.
  bool may_mark = false;
  bool is_group = false;
  bool is_typed = false;
  bool is_in_sequence = false;  // It runs after the items above it in the file.
};

const std::vector<std::string>& selector_keys() {
  static const std::vector<std::string> keys = {"apply", "kernel", "line", "loop",
                                                "array", "shape",  "match"};
  return keys;
}

class Loader {
 public:
  Loader(std::string file, std::filesystem::path built_ins, Pipeline start = {})
      : file_(std::move(file)), built_ins_(std::move(built_ins)), result_(std::move(start)) {}

  [[nodiscard]] Step choice(const YAML::Node& item) { return step(item, {.is_typed = true}); }

  // It stops after the key `last`.
  [[nodiscard]] Pipeline pipeline(const std::vector<YAML::Node>& documents,
                                  const std::string& last) {
    if (documents.size() > 1) fail(documents[1], "a pipeline file holds one YAML document");
    const YAML::Node root = documents.empty() ? YAML::Node() : documents[0];
    const std::vector<Entry> top =
        entries(root, "a pipeline is a mapping with keys such as 'version', 'extends' and 'oir'");
    // The version comes first, as it explains any other fault.
    const auto version = std::ranges::find(top, "version", &Entry::name);
    if (version != top.end()) check_version(*version);

    const std::vector<std::string> keys = {"version", "plugins", "extends", "groups",
                                           "gtir",    "oir",     "kernels", "choices"};
    for (const Entry& entry : top)
      if (std::ranges::count(keys, entry.name()) == 0)
        fail(entry.key, unknown_name("key", entry.name(), keys));
    // Each may use what those before it bring.
    for (const std::string& key : keys) {
      if (const auto entry = std::ranges::find(top, key, &Entry::name); entry != top.end())
        read(*entry);
      if (key == last) return result_;
    }
    if (version == top.end())
      fail(root, fmt::format("the pipeline has no version; add 'version: {}'", pipeline_version));
    return result_;
  }

 private:
  void read(const Entry& entry) {
    const auto append = [&](Steps& list, const Within& within) {
      std::ranges::move(steps(entry, within), std::back_inserter(list));
    };
    if (entry.name() == "plugins") plugins(entry);
    if (entry.name() == "extends") extend(entry);
    if (entry.name() == "groups") groups(entry.value);
    if (entry.name() == "gtir")
      append(result_.gtir, {.stage = ir::Stage::Gtir, .is_in_sequence = true});
    if (entry.name() == "oir") append(result_.oir, {.may_mark = true, .is_in_sequence = true});
    if (entry.name() == "choices") append(result_.choices, {});
    if (entry.name() != "kernels") return;
    const auto common = std::pair(listed_, unmet_needs_);
    for (const Entry& kernel :
         entries(entry.value, "'kernels' maps kernels' names to lists of passes")) {
      std::ranges::move(steps(kernel, {.is_in_sequence = true}),
                        std::back_inserter(result_.kernels[kernel.name()]));
      std::tie(listed_, unmet_needs_) = common;
    }
  }

  void plugins(const Entry& list) {
    if (!list.value.IsSequence() && !list.value.IsNull())
      fail(list.value, "'plugins' must be a list of files, such as [./libmine.so]");
    const std::filesystem::path folder = std::filesystem::absolute(file_).parent_path();
    for (const YAML::Node& item : list.value) {
      if (!item.IsScalar() || item.Scalar().empty())
        fail(item.IsNull() ? list.key : item, "a plug-in is given by the name of its file");
      result_.plugins.push_back(folder / item.Scalar());
    }
  }

  void extend(const Entry& entry) {
    const std::string name = word(entry);
    const std::vector<std::string> names = built_in_pipelines(built_ins_);
    if (std::ranges::count(names, name) == 0)
      fail(entry.value, unknown_name("built-in pipeline", name, names));
    // A plug-in's pipeline builds only on those that come with stencilcc, so there is no cycle.
    if (file_.starts_with(brought_prefix) && registered_pipelines().contains(name))
      fail(entry.value, "a plug-in's pipeline may extend only those that come with stencilcc");
    result_.plugins = std::exchange(result_, built_in_pipeline(name, built_ins_)).plugins;
    note_listed(result_.gtir);
    note_listed(result_.oir);
    has_mark_ = std::ranges::any_of(
        result_.oir, [](const Step& step) { return std::holds_alternative<Mark>(step.action); });
  }

  void groups(const YAML::Node& node) {
    for (const Entry& entry : entries(node, "'groups' maps new names to lists of passes")) {
      const std::string& name = entry.name();
      if (!ir::text::is_name(name) || name.find(':') != std::string::npos)
        fail(entry.key, "a group's name is made of letters, digits and '_'");
      if (name == "repeat" || name == "choices" || registered_passes().contains(name) ||
          result_.transformations().contains(name))
        fail(entry.key, fmt::format("the name '{}' is taken", name));
      Steps own = steps(entry, {.is_group = true});
      if (own.empty()) fail(entry.key, fmt::format("the group '{}' is empty", name));
      if (const auto* first = std::get_if<Transform>(&own[0].action);
          first && (first->where.match || !first->where.shape.empty()))
        fail(entry.key,
             "a group's first item gives it its matches, and so takes no 'match' or 'shape'");
      auto whole = std::make_shared<const Transformation>(group_of(name, own));
      result_.groups.push_back({std::move(own), std::move(whole)});
    }
  }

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
    // yaml-cpp would take a leading zero for octal.
    const std::string_view text = entry.value.Scalar();
    if (std::from_chars(text.begin(), text.end(), value) != std::from_chars_result{text.end(), {}})
      fail(entry.place(), fmt::format("'{}' must be an integer", entry.name()));
    return value;
  }

  void check_version(const Entry& entry) const {
    if (const std::int64_t version = integer(entry); version != pipeline_version)
      fail(entry.value,
           fmt::format("pipeline version {} is not supported; this stencilcc reads version {}",
                       version, pipeline_version));
  }

  [[nodiscard]] std::string word(const Entry& entry) const {
    if (!entry.value.IsScalar() || entry.value.Scalar().empty())
      fail(entry.place(), fmt::format("'{}' must be a name", entry.name()));
    return entry.value.Scalar();
  }

  [[nodiscard]] std::int64_t integer(const Entry& entry, std::int64_t least,
                                     std::int64_t most) const {
    const std::int64_t value = integer(entry);
    if (value < least || value > most)
      fail(entry.value,
           fmt::format("'{}' must be from {} to {}, not {}", entry.name(), least, most, value));
    return value;
  }

  [[nodiscard]] Steps steps(const Entry& list, const Within& within) {
    if (!list.value.IsSequence() && !list.value.IsNull())
      fail(list.value, fmt::format("'{}' must be a list of passes", list.name()));
    Steps result;
    for (const YAML::Node& item : list.value) {
      if (item.IsNull()) fail(list.key, fmt::format("'{}' has an empty item", list.name()));
      result.push_back(step(item, within));
    }
    return result;
  }

  [[nodiscard]] Step step(const YAML::Node& item, const Within& within) {
    const std::string expected = "expected 'Name', 'Name: {option: value}' or 'repeat: [passes]'";
    const std::vector<Entry> found =
        item.IsScalar() ? std::vector<Entry>{{item, YAML::Node()}} : entries(item, expected);
    if (found.size() != 1) fail(found.empty() ? item : found[1].key, expected);
    const Entry& entry = found[0];
    if (entry.name() == "choices") {
      if (!within.may_mark || !entry.value.IsNull() || std::exchange(has_mark_, true))
        fail(entry.key, "the item 'choices' marks one point, directly in 'oir', and has no value");
      return {Mark()};
    }
    if (entry.name() != "repeat") return named_step(entry, within);
    if (entry.value.IsNull()) fail(entry.key, "'repeat' must be a list of passes");
    if (within.depth == deepest_repeat) fail(entry.key, "'repeat' is nested too deeply");
    Within inner = within;
    ++inner.depth;
    inner.may_mark = inner.is_typed = false;
    return {Repeat{steps(entry, inner)}};
  }

  // A name may be both a pass's and a transformation's. The options then tell which is meant.
  [[nodiscard]] Step named_step(const Entry& entry, const Within& within) {
    const auto transformations = result_.transformations();
    const auto what =
        transformations.contains(entry.name()) ? transformations.at(entry.name()) : nullptr;
    const Pass* pass = registered_passes().contains(entry.name())
                           ? &registered_passes().at(entry.name())
                           : nullptr;
    if (!what && !pass) {
      std::vector<std::string> choices = keys_of(registered_passes());
      std::ranges::copy(keys_of(transformations), std::back_inserter(choices));
      choices.emplace_back("repeat");
      fail(entry.key,
           unknown_name(within.is_typed ? "transformation" : "pass", entry.name(), choices));
    }
    std::vector<std::string> of_pass;
    std::vector<std::string> of_transformation;
    if (pass) std::ranges::transform(pass->options, std::back_inserter(of_pass), &Option::name);
    if (what) {
      std::ranges::transform(what->parameters, std::back_inserter(of_transformation),
                             &Parameter::name);
      std::ranges::copy(selector_keys(), std::back_inserter(of_transformation));
    }
    bool fits_pass = pass != nullptr;
    bool fits_transformation = what != nullptr;
    bool prefers_pass = !within.is_typed && !within.is_group;
    std::vector<Entry> settings;
    for (const Entry& setting :
         entries(entry.value, fmt::format("expected '{}: {{option: value}}'", entry.name()))) {
      check_option(entry.name(), setting, of_pass, of_transformation);
      if (setting.value.Scalar() == "auto" &&
          (setting.name() == "apply" || std::ranges::count(selector_keys(), setting.name()) == 0)) {
        prefers_pass = true;
        continue;
      }
      fits_pass = fits_pass && std::ranges::count(of_pass, setting.name()) > 0;
      fits_transformation =
          fits_transformation && std::ranges::count(of_transformation, setting.name()) > 0;
      if (!fits_pass && !fits_transformation)
        fail(setting.key,
             fmt::format("'{}' has options of both the pass and the transformation", entry.name()));
      settings.push_back(setting);
    }
    const bool is_pass = fits_pass && (prefers_pass || !fits_transformation);
    if ((is_pass ? pass->stage : ir::Stage::Oir) > within.stage)
      fail(entry.key, fmt::format("'{}' works on OIR; move it from 'gtir' to 'oir'", entry.name()));
    if (!is_pass) return {transform(entry, what, settings, within)};
    if (within.is_group && pass->schedules)
      fail(entry.key,
           fmt::format("'{}' runs once, after all other passes, so it cannot be in a group",
                       pass->name));
    if (within.is_in_sequence) check_order(entry, *pass, within);
    RunPass result{.pass = pass};
    for (const Option& option : pass->options) {
      const auto setting = std::ranges::find(settings, option.name, &Entry::name);
      result.options[option.name] = setting == settings.end()
                                        ? option.default_value
                                        : integer(*setting, option.least, option.most);
    }
    return {result};
  }

  void check_order(const Entry& entry, const Pass& pass, const Within& within) {
    if (const auto user = unmet_needs_.find(pass.name); user != unmet_needs_.end())
      fail(
          entry.key,
          fmt::format("'{0}' works on what '{1}' makes, but runs before it; move '{1}' above '{0}'",
                      user->second->name, pass.name));
    listed_.insert(pass.name);
    // Its next round comes after all that is repeated with it.
    if (within.depth > 0 && !pass.schedules) return;
    for (const std::string& need : pass.needs) {
      const auto maker = registered_passes().find(need);
      if (maker != registered_passes().end() && !listed_.contains(need) &&
          (maker->second.schedules || !pass.schedules))
        unmet_needs_.try_emplace(need, &pass);
    }
  }

  void note_listed(const Steps& steps) {
    for (const Step& step : steps) {
      if (const auto* run = std::get_if<RunPass>(&step.action)) listed_.insert(run->pass->name);
      if (const auto* repeat = std::get_if<Repeat>(&step.action)) note_listed(repeat->steps);
    }
  }

  void check_option(const std::string& name, const Entry& setting, std::vector<std::string> known,
                    const std::vector<std::string>& more) const {
    std::ranges::copy(more, std::back_inserter(known));
    if (known.empty()) fail(setting.key, fmt::format("'{}' has no options", name));
    if (std::ranges::count(known, setting.name()) == 0)
      fail(setting.key, unknown_name(name + " option", setting.name(), known));
  }

  [[nodiscard]] Argument argument(const Entry& setting, const Parameter& parameter) const {
    if (std::holds_alternative<std::int64_t>(parameter.default_value))
      return integer(setting, parameter.least, parameter.most);
    std::vector<Entry> items;
    if (!setting.value.IsSequence()) items.push_back(setting);
    if (setting.value.IsSequence())
      for (const YAML::Node& item : setting.value) items.push_back({setting.key, item});
    if (items.empty()) fail(setting.value, fmt::format("'{}' is empty", setting.name()));
    Numbers numbers;
    Names names;
    for (const Entry& item : items) {
      if (std::holds_alternative<Names>(parameter.default_value))
        names.push_back(word(item));
      else
        numbers.push_back(integer(item, parameter.least, parameter.most));
    }
    return names.empty() ? Argument(numbers) : Argument(names);
  }

  [[nodiscard]] Transform transform(const Entry& entry,
                                    const std::shared_ptr<const Transformation>& what,
                                    const std::vector<Entry>& settings,
                                    const Within& within) const {
    constexpr int most = std::numeric_limits<int>::max();
    Transform result{.what = what,
                     .origin = fmt::format("{}:{}", file_, location_of(entry.key.Mark()).line)};
    Selector& where = result.where;
    const std::map<std::string, std::string*> words = {{"kernel", &where.kernel},
                                                       {"loop", &where.loop},
                                                       {"array", &where.array},
                                                       {"shape", &where.shape}};
    for (const Entry& setting : settings) {
      const std::string& name = setting.name();
      if (words.contains(name)) *words.at(name) = word(setting);
      if (name == "line") where.line = static_cast<int>(integer(setting, 1, most));
      if (name == "match") where.match = integer(setting, 0, most);
      if (const auto parameter = std::ranges::find(what->parameters, name, &Parameter::name);
          parameter != what->parameters.end())
        result.arguments[name] = argument(setting, *parameter);
    }
    result.times = within.is_typed || where.names_a_place() ? Times::Once : Times::Everywhere;
    if (const auto apply = std::ranges::find(settings, "apply", &Entry::name);
        apply != settings.end()) {
      const auto* times = std::ranges::find(times_words, word(*apply));
      if (times == times_words.end())
        fail(apply->value,
             unknown_name("way to apply", word(*apply), {times_words.begin(), times_words.end()}));
      result.times = static_cast<Times>(times - times_words.begin());
      if (result.times != Times::Once && (where.match || !where.shape.empty()))
        fail(apply->value, "'match' and 'shape' name one match, which is taken once");
    }
    return result;
  }

  std::string file_;
  std::filesystem::path built_ins_;
  Pipeline result_;
  bool has_mark_ = false;
  std::set<std::string> listed_;                    // The passes so far.
  std::map<std::string, const Pass*> unmet_needs_;  // With the first pass that has each.
};

ir::Registry<PipelineText>& pipeline_registry() {
  static ir::Registry<PipelineText> pipelines("pipeline");
  return pipelines;
}

Pipeline parse_up_to(const std::string& last, const std::string& yaml, const std::string& file,
                     const std::filesystem::path& built_ins) {
  try {
    return Loader(file, built_ins).pipeline(YAML::LoadAll(yaml), last);
  } catch (const YAML::Exception& error) {
    throw ir::InputError(location_of(error.mark), "invalid YAML: " + error.msg, file);
  }
}

std::string text_of_pipeline(const std::filesystem::path& file) {
  const std::ifstream stream(file);
  if (!stream || std::filesystem::is_directory(file)) {
    const std::string cause = std::generic_category().message(stream ? EISDIR : errno);
    throw ir::InputError({}, "cannot read the pipeline: " + cause, file.string());
  }
  std::ostringstream yaml;
  yaml << stream.rdbuf();
  return yaml.str();
}

}  // namespace

std::map<std::string, std::shared_ptr<const Transformation>> Pipeline::transformations() const {
  std::map<std::string, std::shared_ptr<const Transformation>> all;
  for (const auto& [name, what] : registered_transformations())
    all[name] = {std::shared_ptr<void>(), &what};  // The registry owns it.
  for (const Group& group : groups) all[group.whole->name] = group.whole;
  return all;
}

std::vector<std::string> built_in_pipelines(const std::filesystem::path& built_ins) {
  if (built_ins.empty()) return {};
  std::vector<std::string> names = keys_of(registered_pipelines());
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(built_ins))
    if (file.extension() == ".yaml") names.push_back(file.stem().string());
  std::ranges::sort(names);
  return names;
}

Pipeline built_in_pipeline(const std::string& name, const std::filesystem::path& built_ins) {
  const auto brought = registered_pipelines().find(name);
  Pipeline pipeline = brought == registered_pipelines().end()
                          ? load_pipeline(built_ins / (name + ".yaml"))
                          : parse_pipeline(brought->second.yaml,
                                           fmt::format("{}{}>", brought_prefix, name), built_ins);
  pipeline.base = std::make_shared<const Pipeline>(pipeline);
  pipeline.base_name = name;
  return pipeline;
}

Step parse_choice(const std::string& yaml, const Pipeline& pipeline) {
  try {
    return Loader("", {}, pipeline).choice(YAML::Load(yaml));
  } catch (const YAML::Exception&) {
    throw ir::InputError({}, "the options must be written as (name=value, sizes=(32, 8))");
  }
}

Pipeline parse_pipeline(const std::string& yaml, const std::string& file,
                        const std::filesystem::path& built_ins) {
  return parse_up_to("", yaml, file, built_ins);
}

Pipeline load_pipeline(const std::filesystem::path& file, const std::filesystem::path& built_ins) {
  return parse_pipeline(text_of_pipeline(file), file.string(), built_ins);
}

std::vector<std::filesystem::path> plugins_of(const std::filesystem::path& file) {
  return parse_up_to("plugins", text_of_pipeline(file), file.string(), {}).plugins;
}

bool add_pipeline(PipelineText pipeline) { return pipeline_registry().add(std::move(pipeline)); }

const std::map<std::string, PipelineText>& registered_pipelines() {
  return pipeline_registry().entries();
}

}  // namespace stencilcc::passes
