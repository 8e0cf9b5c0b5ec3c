// A pipeline: which passes and transformations run, in what order and with what options.
// docs/pipelines.md has the format of its file.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "passes/pipeline/pass.h"
#include "passes/pipeline/transformation.h"

namespace stencilcc::passes {

inline constexpr std::int64_t pipeline_version = 1;

struct Step;
using Steps = std::vector<Step>;

struct RunPass {
  const Pass* pass = nullptr;
  std::map<std::string, std::int64_t> options;  // All of them, defaults included.

  bool operator==(const RunPass&) const = default;
};

// Runs its steps again and again until a round changes nothing.
struct Repeat {
  // Passes may undo each other for ever. Each leaves a right program, so it is safe to stop.
  static constexpr int most_rounds = 32;
  Steps steps;
};

// Which of a transformation's matches are meant. What is left empty allows any.
struct Selector {
  std::string kernel;
  int line = 0;
  std::string loop;                  // `j`, or `flux.j` for one that stores to flux.
  std::string array;                 // Or a scalar.
  std::string shape;                 // A fingerprint of the statements.
  std::optional<std::size_t> match;  // Among those that the rest allows.

  [[nodiscard]] bool names_a_place() const {
    return line > 0 || !loop.empty() || !shape.empty() || match;
  }
};

enum class Times : std::uint8_t { Once, Everywhere, Repeatedly };
inline constexpr auto times_words =
    std::to_array<std::string_view>({"once", "everywhere", "repeatedly"});

struct Transform {
  std::shared_ptr<const Transformation> what;
  Arguments arguments;  // Those that are given.
  Selector where;
  Times times = Times::Once;
  std::string origin;  // `file:line`
};

// Where a pipeline's choices act.
struct Mark {};

struct Step {
  std::variant<RunPass, Repeat, Transform, Mark> action;
};

// Steps under a name, which is used as a transformation's.
struct Group {
  Steps steps;
  std::shared_ptr<const Transformation> whole;
};

struct Pipeline {
  std::vector<std::filesystem::path> plugins;  // Absolute. They are loaded before it is read.
  Steps gtir;
  Steps oir;
  std::map<std::string, Steps> kernels;  // Run after `oir` on the kernel of that name.
  Steps choices;                         // Run at the Mark in `oir`, or else after `kernels`.
  std::vector<Group> groups;
  // The built-in pipeline that this one started as. Its steps are among the above.
  std::string base_name;
  std::shared_ptr<const Pipeline> base;

  // The registered ones and the groups.
  [[nodiscard]] std::map<std::string, std::shared_ptr<const Transformation>> transformations()
      const;
};

// One that a plug-in brings, and that counts as built in. A target's default has the target's name.
struct PipelineText {
  std::string name;
  std::string yaml;
};
bool add_pipeline(PipelineText pipeline);
const std::map<std::string, PipelineText>& registered_pipelines();

// These throw ir::InputError, with the file's name and the place of the fault. `built_ins` is the
// folder of the pipelines that may be extended.
Pipeline parse_pipeline(const std::string& yaml, const std::string& file,
                        const std::filesystem::path& built_ins = {});
Pipeline load_pipeline(const std::filesystem::path& file,
                       const std::filesystem::path& built_ins = {});
// The plug-ins that must be loaded before the file can be.
std::vector<std::filesystem::path> plugins_of(const std::filesystem::path& file);
// As one that extends it and adds nothing.
Pipeline built_in_pipeline(const std::string& name, const std::filesystem::path& built_ins);
std::vector<std::string> built_in_pipelines(const std::filesystem::path& built_ins);
// One item as a user chooses it: a transformation rather than the pass of that name, and once.
Step parse_choice(const std::string& yaml, const Pipeline& pipeline);

// The text that parses back to it. What it has from its base, or by default, is left out.
// `file` is where it will be kept.
std::string pipeline_text(const Pipeline& pipeline, const std::filesystem::path& file = {});
// As an item of a list.
std::string step_text(const Step& step);
std::string argument_text(const Argument& argument);

}  // namespace stencilcc::passes
