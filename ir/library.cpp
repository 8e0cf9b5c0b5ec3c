#include "ir/library.h"

namespace stencilcc::ir {

namespace {

bool is_class(const Type& type) {
  return type.kind == Kind::Complex && !type.spelling.starts_with("_Complex");
}

}  // namespace

std::optional<std::string> header_for(const Expr& node) {
  using enum Intrinsic;
  if (is_class(node->type)) return "complex";
  if (!is_mathematical(node->intrinsic) || node->operands.empty()) return std::nullopt;
  const Intrinsic function = node->intrinsic;
  const bool is_of_complex = function == Real || function == Imag || function == Conj ||
                             function == Arg || function == Norm;
  if (is_class(node->operands[0]->type) ||
      (is_of_complex && node->operands[0]->type.kind != Kind::Complex))
    return "complex";
  if (function == Midpoint) return "numeric";
  if (function == Lerp || (function == Hypot && node->operands.size() == 3)) return "cmath";
  return std::nullopt;
}

std::optional<HostFunction> host_function(const Expr& call) {
  using enum Intrinsic;
  const Intrinsic function = call->intrinsic;
  if (!is_mathematical(function) || header_for(call)) return std::nullopt;
  std::string name(info(function).name);
  if (function >= Isnan && function <= Signbit) return HostFunction{"__builtin_" + name, true};
  if (function == Abs && call->type.is_integer())
    return HostFunction{call->type.bits == 64 ? "__builtin_labs" : "__builtin_abs"};
  const bool is_complex = !call->operands.empty() && call->operands[0]->type.kind == Kind::Complex;
  const Type& type = call->type.is_integer() || is_complex ? call->operands[0]->type : call->type;
  const int bits = type.is_integer() ? 64 : type.bits / (is_complex ? 2 : 1);
  if (is_complex && function != Conj) name.insert(0, "c");
  if (!is_complex && function == Abs) name = "fabs";
  name += bits == 32 ? "f" : bits == 64 ? "" : "l";
  if (function == Min || function == Max || function == Clamp)
    return HostFunction{"stencil_std_" + name};
  if (function == J0 || function == J1 || function == Y0 || function == Y1)
    return HostFunction{"stencil_libm_" + name};
  return HostFunction{(function == Sqrt && !is_complex ? "stencil_" : "__builtin_") + name};
}

std::optional<std::string> device_function(const Expr& call) {
  using enum Intrinsic;
  const Intrinsic function = call->intrinsic;
  std::string name(info(function).name);
  if (!is_mathematical(function)) return call->text;
  if (function == Complex) return "";
  if (function == Polar) return "stencilcc::polar";
  if (function == Inf || function == HugeVal) return call->text;
  if (call->operands[0]->type.kind == Kind::Complex) {
    if (function == Real || function == Imag) return "." + name;
    if (function == Abs || function == Arg || function == Conj || function == Norm ||
        function == Exp)
      return "stencilcc::" + name;
    return std::nullopt;
  }
  switch (function) {
    case Min:
    case Max:
    case Clamp:
    case IsinfSign:
    case Isnormal:
      return "stencilcc::" + name;
    case Reinterpret:
      return "stencilcc::reinterpret<" + built_in(call->type, true).spelling + ">";
    case Abs:
      return call->type.is_integer() ? (call->type.bits == 64 ? "llabs" : "abs") : "fabs";
    case Hypot:
      return call->operands.size() == 3 ? "stencilcc::hypot3" : name;
    case Lerp:
    case Midpoint:
    case Real:
    case Imag:
    case Conj:
    case Arg:
    case Norm:
      return std::nullopt;
    default:
      return name;
  }
}

}  // namespace stencilcc::ir
