// Puts the findings of all sources together, and ranks the functions by their share of a run.
#pragma once

#include "cli/survey/findings.h"

namespace stencilcc::cli::survey {

struct Loss {
  Passage cause;
  double share = 0;  // Of the whole project's work.
};

struct Entry {
  frontend::Routine routine;
  double share = 0;
  double translated = 0;  // The part of its own work.
  double gain = 1;
  std::vector<Loss> losses;            // The greatest first.
  std::vector<std::string> proved;     // Arrays that `scratch` holds for,
  std::vector<std::string> suggested;  // and those with no later read in sight.
  bool can_be_listed = true;           // All the functions of its name have something to translate.
};

// The functions with nests, the greatest share first.
std::vector<Entry> rank(const std::vector<Findings>& all);

}  // namespace stencilcc::cli::survey
