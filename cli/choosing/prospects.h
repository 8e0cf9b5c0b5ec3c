// Which legal matches are worth trying first.
//
// A match's prospect is the work in its loops, times the share of that work which its kind of
// transformation tends to save. It only orders a list; nothing is decided by it.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "passes/pipeline/matches.h"
#include "passes/pipeline/pipeline.h"

namespace stencilcc::cli {

struct LegalMatch {
  const passes::Transformation* what = nullptr;
  const passes::Match* match = nullptr;
  const ir::Region* source = nullptr;  // Its region, as the user wrote it.
};

struct Prospect {
  std::size_t number = 0;  // Among the legal matches.
  std::string subject;     // As the match's, with the source's names alone.
  std::string benefit;
  double saving = 0;
};

// The best first. Left out are loops that passes have made, further copies of a source loop, a
// match inside another of its kind, and what has been chosen already or a later pass will do.
std::vector<Prospect> prospects_of(const std::vector<LegalMatch>& matches,
                                   const passes::Pipeline& pipeline);

}  // namespace stencilcc::cli
