// A pipeline: which passes run, in what order and with what options. docs/command-line.md has the
// format of its file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "passes/pass.h"

namespace stencilcc::passes {

struct Step;
using Steps = std::vector<Step>;

struct RunPass {
  const Pass* pass = nullptr;
  std::map<std::string, std::int64_t> options;  // All of them, defaults included.
};

// Runs its steps again and again until a round changes nothing.
struct Repeat {
  // Passes may undo each other for ever. Each leaves a right program, so it is safe to stop.
  static constexpr int most_rounds = 32;
  Steps steps;
};

struct Step {
  std::variant<RunPass, Repeat> action;
};

struct Pipeline {
  Steps gtir;
  Steps oir;
  std::map<std::string, Steps> kernels;  // Run after `oir` on the kernel of that name.
};

// Both throw ir::InputError, with the file's name and the place of the fault.
Pipeline parse_pipeline(const std::string& yaml, const std::string& file);
Pipeline load_pipeline(const std::filesystem::path& file);

// The text that parses back to it. Options that have their defaults are left out.
std::string pipeline_text(const Pipeline& pipeline);

}  // namespace stencilcc::passes
