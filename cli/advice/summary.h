// What `--explain` prints: a few lines for each region, and one for each nest that is in none.
#pragma once

#include "cli/assessment.h"

namespace stencilcc::cli {

class Summary {
 public:
  Summary(const frontend::Source& source, const passes::Pipeline& pipeline)
      : source_(&source), pipeline_(&pipeline) {}

  // `instance` has the region that `tuned` was made from.
  void add(const ir::Instance& instance, const passes::Unit& tuned);
  // For a region that stays as written.
  void add(const ir::Location& lines, const std::string& cause);
  [[nodiscard]] std::string text() const;

 private:
  const frontend::Source* source_;
  const passes::Pipeline* pipeline_;
  std::map<ir::Location, std::string> entries_;
  std::set<ir::Location> translated_;
};

}  // namespace stencilcc::cli
