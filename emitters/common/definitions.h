// What must stand before a file's kernels: the headers that they need, and the code that their
// schedules, storages and catalog kernels bring with them.
#pragma once

#include <set>
#include <string>

#include "ir/region.h"

namespace stencilcc::emitters {

class Prerequisites {
 public:
  void add(const ir::Region& region);
  // Of the C++ library.
  [[nodiscard]] std::string includes() const;
  [[nodiscard]] std::string text() const;

  bool has_assertions = false;

 private:
  bool has_lanes_ = false;
  std::set<std::string> headers_;
  std::set<std::string> declarations_;
  std::vector<std::string> code_;
};

}  // namespace stencilcc::emitters
