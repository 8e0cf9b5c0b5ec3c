// The places in a file at which a transformation might act, under names that outlast edits
// elsewhere.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "passes/pipeline.h"

namespace stencilcc::passes {

// A region on its way through a pipeline.
struct Unit {
  ir::Region region;
  std::vector<Remark> remarks;
  std::vector<RunPass> schedules;    // The passes that are put off until the end.
  std::int64_t most_statements = 0;  // Past this, nothing more is applied wholesale.
};
using Units = std::vector<Unit*>;
Units each_of(std::vector<Unit>& units);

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

// The one match that a step means, and what it makes of each of the match's regions.
struct Choice {
  std::optional<Match> match;
  std::vector<ir::Region> results;  // None if it is refused.
  std::string complaint;            // Why there are none, or what is doubtful about them.
};
Choice choose(const Transform& step, std::vector<Match> matches);

// A selector for just this match, which needs no line.
Selector anchor_of(const Transformation& what, const Units& units, const Match& match);

}  // namespace stencilcc::passes
