// A file at the point of its pipeline where choices are made, and the making of them.
#pragma once

#include <string>
#include <vector>

#include "cli/options.h"
#include "passes/pipeline/matches.h"

namespace stencilcc::cli {

class Chooser {
 public:
  // Runs the pipeline through the choices that it already has. The source must outlive it.
  Chooser(const frontend::Source& source, passes::Pipeline pipeline, const Options& options);

  // Takes `12`, `Name`, `Name$0`, `Name@line` or `Name@loop`, each perhaps with options in
  // parentheses, and adds it to the pipeline. Returns what it did. A fault is an ir::InputError,
  // and changes nothing.
  std::string choose(const std::string& text);

  // Each legal match with its number, and then perhaps those that are refused.
  [[nodiscard]] std::string listing(bool with_refusals);
  // The most promising of the legal ones, under the same numbers.
  [[nodiscard]] std::string shortlist();
  // The matches of one transformation, by its name or a match's number, with its options, and with
  // what it refuses.
  [[nodiscard]] std::string why(std::string name);
  // The regions as they are now.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] const passes::Pipeline& pipeline() const { return pipeline_; }

 private:
  struct Entry {
    const passes::Transformation* what = nullptr;
    std::size_t rank = 0;  // Among the transformation's matches.
    passes::Match match;
  };
  // The legal ones first.
  std::vector<Entry> entries();
  passes::Step step_for(const std::string& text);
  Entry numbered(const std::string& number);
  std::string take(passes::Transform step);

  passes::Pipeline pipeline_;
  std::vector<passes::Unit> units_;
  std::vector<const ir::Region*> sources_;  // Of each unit, as the user wrote it.
};

}  // namespace stencilcc::cli
