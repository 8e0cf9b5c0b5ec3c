// Errors and remarks, in Clang's format.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "passes/pipeline/pass.h"

namespace stencilcc::cli {

// The line `file:line:column: severity: text`, or `file: severity: text` if there is no location.
std::string message(std::string_view file, const ir::Location& location, std::string_view severity,
                    std::string_view text);

// The text for a file that is passed on as it is.
std::string not_translated(const std::string& cause);

// What `--explain` prints: the remarks on each kernel, in the order of the source.
class Explanation {
 public:
  // `remarks` are all those of one region, in the order in which they were made.
  void add(const ir::Region& region, const std::vector<passes::Remark>& remarks);
  [[nodiscard]] std::string text(std::string_view file, const std::set<ir::Stage>& stages,
                                 bool with_kernels) const;

 private:
  struct Kernel {
    std::string name;
    ir::Location location;
    std::vector<passes::Remark> remarks;
  };
  std::vector<Kernel> kernels_;
};

}  // namespace stencilcc::cli
