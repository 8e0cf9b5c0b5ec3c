// Prints the functions that are to be synthesised.
#pragma once

#include <stencilcc/plugin.h>

namespace hls {

// One of a stream's windows or line buffers.
inline bool is_buffer(const stencilcc::ir::Symbol& symbol) {
  return symbol.nested && symbol.storage == stencilcc::ir::Storage::Stack;
}

class TopFunctions {
 public:
  explicit TopFunctions(const stencilcc::ir::Dialect& dialect)
      : dialect_(&dialect), names_(dialect) {}

  // Adds one that does the work of a Launch.
  stencilcc::emitters::Launcher add(stencilcc::ir::Region region,
                                    const stencilcc::ir::Stmt& launch);

  [[nodiscard]] std::string definitions() const;

 private:
  const stencilcc::ir::Dialect* dialect_;
  stencilcc::emitters::Names names_;
  bool has_calls_ = false;

  std::string definitions_;
};

// With commas between them.
std::string listed(const std::vector<std::string>& items);

}  // namespace hls
