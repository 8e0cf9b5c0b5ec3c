#include "ir/library.h"

#include <set>
#include <string_view>

namespace stencilcc::ir {
namespace {

std::optional<std::string> complex_function(std::string_view name, bool of_complex) {
  if (name == "polar") return "stencilcc::polar";
  for (const std::string known : {"real", "imag", "abs", "arg", "conj", "norm", "exp"})
    for (const std::string& spelling : {known, "c" + known})
      if (of_complex && (name == spelling || name == spelling + "f"))
        return (known == "real" || known == "imag" ? "." : "stencilcc::") + known;
  return std::nullopt;
}

}  // namespace

std::optional<std::string> device_function(const Expr& call) {
  std::string_view name = call->text;
  // Methods, the run-time header's own, and infinities.
  if (name.starts_with('.') || name.starts_with("stencil")) return call->text;
  if (call->type.kind == Kind::Complex && name == call->type.spelling) return "";
  if (call->operands.empty()) return call->text;
  if (name.starts_with('(')) name = name.substr(1, name.size() - 2);
  name.remove_prefix(name.rfind(':') + 1);
  if (constexpr std::string_view prefix = "__builtin_"; name.starts_with(prefix))
    name.remove_prefix(prefix.size());

  if (call->type.kind == Kind::Complex || call->operands[0]->type.kind == Kind::Complex)
    return complex_function(name, call->operands[0]->type.kind == Kind::Complex);
  static const std::set<std::string_view> our_own = {"min", "max", "clamp", "isinf_sign",
                                                     "isnormal"};
  static const std::set<std::string_view> missing = {"lerp", "midpoint", "real",
                                                     "imag", "arg",      "norm"};
  if (name == "hypot" && call->operands.size() == 3) return "stencilcc::hypot3";
  if (missing.contains(name)) return std::nullopt;
  return (our_own.contains(name) ? "stencilcc::" : "") + std::string(name);
}

}  // namespace stencilcc::ir
