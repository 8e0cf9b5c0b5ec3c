// Prints a kernel function: its signature, and the one sequence by which every target enters it.
#pragma once

#include "emitters/common/emitter.h"
#include "emitters/common/expressions.h"

namespace stencilcc::emitters {

// What a function does with its kernel.
enum class Purpose : std::uint8_t {
  Tuned,
  AsWritten,  // It stands in for the user's own loops.
  Recorder,   // For `--verify`: it notes what they store to, and undoes it.
};

// The type in which a parameter crosses, around its name.
std::string declarator(const ir::Kernel& kernel, const ir::KernelParameter& parameter,
                       const ExpressionPrinter& print, const std::string& name);

class KernelFunction {
 public:
  // With `is_watched`, its first parameter is the site's `stencilcc_watch`.
  KernelFunction(ir::Kernel kernel, const ir::Dialect& dialect, Purpose purpose, bool is_watched);
  KernelFunction(const KernelFunction&) = delete;
  KernelFunction& operator=(const KernelFunction&) = delete;

  [[nodiscard]] const ir::Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const Names& names() const { return names_; }
  [[nodiscard]] Purpose purpose() const { return purpose_; }
  [[nodiscard]] bool is_watched() const { return is_watched_; }

  // With their parentheses, for a file in that language.
  [[nodiscard]] std::string parameters(const ir::Dialect& dialect) const;
  // With its braces. A `trial` hands its results to `--verify`, and says that it has not run.
  [[nodiscard]] std::string body(const Body& parts, bool is_trial) const;
  // What stands in a Recorder's `before_guard`, so that its swaps are undone too.
  [[nodiscard]] std::string holder_notes() const;

 private:
  [[nodiscard]] std::string hand_back() const;

  ir::Kernel kernel_;
  const ir::Dialect* dialect_;
  Purpose purpose_;
  bool is_watched_;
  Names names_;
  std::vector<std::string> given_;  // The name of each parameter, if the body has a local for it.
  std::string held_;
  std::string prologue_;
};

// The name of the watch, in the site and in its functions.
inline constexpr const char* watch_name = "stencilcc_site";

}  // namespace stencilcc::emitters
