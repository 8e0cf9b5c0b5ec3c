// Takes a parsed file through the pipeline and an emitter.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "cli/input.h"
#include "cli/options.h"
#include "frontend/frontend.h"
#include "passes/pipeline/matches.h"

namespace stencilcc::cli {

struct Translation {
  std::string text;                   // The whole file, or the stage that `--emit` asks for.
  std::optional<std::string> caller;  // The source's own file, if it calls into `text`.

  bool is_untouched = false;      // The source has neither a site nor one of our pragmas.
  std::set<std::string> applied;  // The passes that changed something.
  std::set<std::string> kernels;  // The catalogs' kernels that it calls.
  std::map<std::string, std::string> bindings;  // The files for callers, by their names.
};

// Is shown the regions as they come, under no name, and then after each step.
using Watcher = std::function<void(const std::string& step, const std::vector<passes::Unit>&)>;

// Warnings and remarks go to `messages`. Faults are thrown.
Translation translate(frontend::Source source, const passes::Pipeline& pipeline,
                      const Options& options, std::ostream& messages, const Watcher& watcher = {});
// The same, but no fault in an automatic site stops it.
Translation translate_or_leave(frontend::Source source, const passes::Pipeline& pipeline,
                               const Options& options, std::ostream& messages);
// The same, with whatever --bindings asks for.
Translation translate_with_bindings(const Input& input, const Options& options,
                                    std::ostream& messages);

}  // namespace stencilcc::cli
