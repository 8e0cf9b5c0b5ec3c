// Prints a kernel's arguments in the user's spellings, each evaluated only where the source would.
//
//   const int stencilcc_has_rivers = count > 0;
//   ... step_tuned(count, stencilcc_has_rivers ? m->rivers->scale : 0, ...)
#pragma once

#include "emitters/common/function.h"
#include "ir/analysis/pointer_uses.h"

namespace stencilcc::emitters {

class SiteArguments {
 public:
  // `source` is the instance's Definition IR. With `casts`, the call must compile though the arrays
  // have other types than they were translated for.
  SiteArguments(const ir::Region& source, const ir::SourceFacts& facts, const ir::Dialect& dialect,
                bool casts);

  // Makes sure that it is known whether the symbol may be evaluated.
  void prepare(const ir::Symbol& symbol);
  // The text, or `otherwise` where the symbol may not be evaluated. It must be prepared.
  [[nodiscard]] std::string guarded(const std::vector<std::string>& through,
                                    const std::string& text,
                                    const std::string& otherwise = "0") const;
  // The call of the function, with the same for each of its arguments.
  std::string call(const std::string& name, const KernelFunction& function);

  // Has `test` made of each pointer before it is followed. If that fails, the kernel is not called.
  void test_pointers(std::function<std::string(const std::string&)> test) {
    test_ = std::move(test);
  }
  // The statements that must come first, and what must then hold for the call, if anything.
  [[nodiscard]] const std::string& prelude() const { return prelude_; }
  [[nodiscard]] std::string condition() const { return has_safety_ ? "stencilcc_is_safe" : ""; }

  // What the parameter is given, with the rows that its array has in the source. Ranks flatten
  // them.
  [[nodiscard]] ir::Symbol as_written(const ir::Kernel& kernel,
                                      const ir::KernelParameter& parameter) const;

 private:
  // Ranks store to the halos of arrays that the source only reads.
  [[nodiscard]] bool may_drop_const(const ir::Kernel& kernel,
                                    const ir::KernelParameter& parameter) const;
  void prepare(const std::string& pointer, const std::vector<std::string>& before);
  std::string print(const ir::Expr& condition);
  std::string argument(const ir::Kernel& kernel, const ir::KernelParameter& parameter);
  void need_safety();

  const ir::Region* source_;
  const ir::SourceFacts* facts_;
  const ir::Dialect* dialect_;
  bool casts_;
  std::vector<ir::PointerUse> uses_;
  std::map<std::string, std::string> flags_;  // By pointer. Empty if the source always follows it.
  std::function<std::string(const std::string&)> test_;
  std::string prelude_;
  bool has_safety_ = false;
  bool adds_const_to_rows_ = false;  // Which C allows only from C23 on.
};

// The address of a field's first element, or of a scalar.
std::string start_of(const ir::Symbol& symbol);

}  // namespace stencilcc::emitters
