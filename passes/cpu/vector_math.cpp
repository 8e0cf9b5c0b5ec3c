// Takes `exp` and kin from the C library's vector versions, in kernels that allow it.
//
//   for (i ...)  simd  b[i] = exp(a[i]);    =>    for (i ...)  simd  b[i] = stencil_exp(a[i]);
//
// Legal under the clause `vector_math`, since the last bits of those versions differ.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "ir/walk.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Those that stencil/vector_math.h declares.
constexpr std::array<std::string_view, 25> functions = {
    "acos",  "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos",
    "cosh",  "erf",   "erfc", "exp",   "exp2", "expm1", "hypot", "log",  "log10",
    "log1p", "log2",  "pow",  "sin",   "sinh", "tan",   "tanh"};

std::optional<Expr> vector_version(const Expr& node) {
  if (node->op != Op::Call || node->type.kind != Kind::Floating || node->type.bits > 64)
    return std::nullopt;
  const std::string_view name = info(node->intrinsic).name;
  const bool is_float = node->type.bits == 32;
  if (std::ranges::count(functions, name) == 0 || node->operands.size() > 2) return std::nullopt;
  std::vector<Expr> arguments;
  for (const Expr& operand : node->operands) {
    // Compilers turn a constant power into something faster than any call.
    if (operand->type.kind == Kind::Complex || (name == "pow" && constant_value(operand)))
      return std::nullopt;
    arguments.push_back(convert(operand, node->type));
  }
  return call(fmt::format("stencil_{}{}", name, is_float ? "f" : ""), node->type, arguments);
}

void run_vector_math(Region& region, Context& context) {
  if (!region.vector_math) return;
  modify(region.body, [&](Stmt& stmt) {
    auto* loop = stmt.as<Loop>();
    if (!loop || !loop->schedule.simd) return;
    rewrite(loop->body, [&](const Expr& node) {
      const auto faster = vector_version(node);
      if (faster)
        context.applied(stmt.location,
                        fmt::format("{} is taken from the vector library", node->text));
      return faster.value_or(node);
    });
  });
}

const bool vector_math_added =
    add_pass({"VectorMath",
              "Calls vector versions of exp and kin, under the clause vector_math",
              Stage::Oir,
              {},
              run_vector_math,
              true,
              {Platform::Host},
              false,
              {"Vectorize"}});

}  // namespace
}  // namespace stencilcc::passes
