// A stage as GridTools' functor: accessors, and an `apply` for each interval.
#pragma once

#include <string>
#include <vector>

#include "emitters/gridtools/arguments.h"

namespace stencilcc::emitters::gridtools {

struct Accessor {
  const Argument* argument = nullptr;
  ir::HaloExtent extent;
  bool is_stored = false;
};

class Functor {
 public:
  // Asks for all the arguments that the stage needs.
  Functor(const Outline& outline, ir::StageView stage, Arguments& arguments);

  [[nodiscard]] const ir::StageView& stage() const { return stage_; }
  // Those that are stored come first.
  [[nodiscard]] const std::vector<Accessor>& accessors() const { return accessors_; }
  [[nodiscard]] const Needs& needs() const { return needs_; }

  // `intervals` has the type of each interval, or nothing for the whole column.
  [[nodiscard]] std::string text(const std::string& name, const std::vector<std::string>& intervals,
                                 const ir::Dialect& dialect, Names names) const;

 private:
  ir::Block with_accessors(const ir::Interval& interval, Arguments& arguments);
  ir::Expr evaluated(const Reference& reference, const ir::Type& type, bool is_stored = false);

  const Outline* outline_;
  ir::StageView stage_;
  std::vector<Accessor> accessors_;
  std::vector<ir::Block> bodies_;  // For each interval.
  Needs needs_;
};

// `extent<-1, 1, 0, 0>`
std::string print_extent(const ir::HaloExtent& extent);

}  // namespace stencilcc::emitters::gridtools
