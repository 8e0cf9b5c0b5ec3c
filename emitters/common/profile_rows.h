// Says under which source lines each nest of the tuned code is reported, and with what work.
//
// Tiles and skewed loops are hard to count, so the work is that of the same lines before any pass.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "emitters/common/emitter.h"
#include "emitters/common/expressions.h"
#include "ir/analysis/work.h"

namespace stencilcc::emitters {

struct ProfiledNest {
  std::string lines;
  // For one execution, in terms of what is in scope before the nest. Where one source nest has
  // become several, one of those that run has all the work, and the others have none.
  std::optional<ir::Work> work;
};

// `source` is the GTIR that `tuned` began as. A nest is named by its outermost counter.
std::map<ir::SymbolId, ProfiledNest> profile_rows(const ir::Region& source, const ir::Region& tuned,
                                                  const std::set<ir::SymbolId>& nests);

// The statement that starts a call's timer, and declares `profile`.
std::string print_profile_start(const std::string& profile, const Profiling& profiling);
// A count of bytes or operations, which may be unknown.
std::string print_amount(const std::optional<ir::Expr>& amount, const ExpressionPrinter& print);
// The call that starts a nest's timer.
std::string print_nest_start(const std::string& profile, const ProfiledNest& nest,
                             const ExpressionPrinter& print);

}  // namespace stencilcc::emitters
