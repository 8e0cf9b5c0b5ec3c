// The places in a file at which a transformation might act, under names that outlast edits
// elsewhere.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "passes/pipeline/unit.h"

namespace stencilcc::passes {

struct Match {
  std::vector<std::pair<Unit*, Place>> places;  // One in each instance of a template.
  Selector name;                                // All but its line and number.
  std::string subject;                          // `loop flux.j`
  std::string counter;
  std::set<std::string> stored;
  std::set<int> starts;  // The lines on which its statements start.
  ir::Location lines;
  std::optional<std::string> refusal;  // Once it is judged.

  [[nodiscard]] std::string lines_text() const;
};

// In the order of the file, and not judged. The selector's `shape` and `match` are not looked at.
std::vector<Match> find_matches(const Transformation& what, const Units& units,
                                const Selector& where = {});
// Judges them with the default options, and puts the legal ones first: the order of their numbers.
std::vector<Match> ranked(const Transformation& what, std::vector<Match> matches);

// `MapTiling is applied to loop flux.j`
std::string applied_text(const Transformation& what, const Match& match);

// The one match that a step means, and what it makes of each of the match's regions.
struct Choice {
  std::optional<Match> match;
  std::vector<Edited> results;  // None if it is refused.
  std::string complaint;        // Why there are none, or what is doubtful about them.
};
Choice choose(const Transform& step, std::vector<Match> matches);

// A selector for just this match, which needs no line.
Selector anchor_of(const Transformation& what, const Units& units, const Match& match);

}  // namespace stencilcc::passes
