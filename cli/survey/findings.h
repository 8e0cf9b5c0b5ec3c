// What the survey learns from one source, and how that comes back from the process that reads it.
#pragma once

#include "cli/options.h"
#include "frontend/outline.h"
#include "ir/site.h"

namespace stencilcc::cli::survey {

// Lines of a function that are translated, or left for one cause.
struct Passage {
  enum class Is : std::uint8_t {
    Translated,
    Unprofitable,
    Refused,
    Minor
  };  // The most telling first.
  Is is = Is::Translated;
  int first = 0;
  int last = 0;
  double gain = 1;
  int line = 0;  // Of the cause.
  std::string kind;
  std::string text;
};

struct Verdict {
  std::string file;
  int line = 0;
  bool has_site = false;  // So a list may name it.
  std::vector<Passage> passages;
  std::vector<ir::WorkArray> work_arrays;
};

struct Findings {
  std::string file;
  std::string failure;  // Why there are none, if so.
  std::vector<frontend::Routine> routines;
  std::vector<frontend::Flow> flows;
  std::vector<Verdict> verdicts;
};

// For `options.file`, with the gains on so many cores. Faults are thrown.
Findings examine(const Options& options, int cores);
// Each in a process of its own, `cores` at a time, with the progress on standard error.
std::vector<Findings> examine_all(const std::vector<std::string>& files, const Options& options,
                                  int cores);

}  // namespace stencilcc::cli::survey
