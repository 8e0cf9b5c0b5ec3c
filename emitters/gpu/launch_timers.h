// For `--profile`: times each launch that holds a nest.
#pragma once

#include <map>
#include <string>

#include "emitters/common/profile_rows.h"

namespace stencilcc::emitters::gpu {

class LaunchTimers {
 public:
  // It adds the whole call's timer to the body.
  LaunchTimers(Function& function, Body& body);

  // The launch's code between two waits, with a timer around it.
  [[nodiscard]] std::string timed(const ir::Launch& launch, const std::string& code,
                                  const ExpressionPrinter& print) const;

 private:
  std::string profile_;
  std::map<ir::SymbolId, ProfiledNest> rows_;
};

}  // namespace stencilcc::emitters::gpu
