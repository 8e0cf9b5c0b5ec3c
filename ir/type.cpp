#include "ir/type.h"

namespace stencilcc::ir {

Type bool_type() { return {Kind::Bool, 8, "bool"}; }
Type int_type() { return {Kind::Signed, 32, "int"}; }
Type line_counter_type() { return {Kind::Signed, 32, "stencil_line_int"}; }
Type axis_type() { return {Kind::Record, 7 * 64, "stencil_tiled_axis"}; }
Type tiling_type() { return {Kind::Record, 17 * 64, "stencil_tiling"}; }
Type tile_type() { return {Kind::Record, 14 * 64, "stencil_tile"}; }
Type wide_type() { return {Kind::Signed, 64, "long"}; }

Type built_in(const Type& type, bool is_from_cplusplus) {
  const auto real = [](int bits) -> std::string {
    return bits == 32 ? "float" : bits == 64 ? "double" : "long double";
  };
  Type result = type;
  if (type.kind == Kind::Floating) result.spelling = type.bits == 16 ? "_Float16" : real(type.bits);
  if (type.kind == Kind::Complex)
    result.spelling = is_from_cplusplus && type.spelling.find("_Complex") == std::string::npos
                          ? "std::complex<" + real(type.bits / 2) + ">"
                          : "_Complex " + real(type.bits / 2);
  if (!type.is_integer() || type.spelling == line_counter_type().spelling) return result;
  const std::string sign = type.kind == Kind::Unsigned ? "unsigned " : "";
  if (type.bits == 8) result.spelling = sign.empty() ? "signed char" : "unsigned char";
  if (type.bits == 16) result.spelling = sign + "short";
  if (type.bits == 32) result.spelling = sign.empty() ? "int" : "unsigned";
  if (type.bits == 64) result.spelling = sign.empty() ? "long" : "size_t";
  return result;
}

Type promoted(const Type& type) {
  const bool narrow = type.kind == Kind::Bool || (type.is_integer() && type.bits < 32);
  return narrow ? int_type() : type;
}

Type common_type(const Type& a, const Type& b) {
  const Type left = promoted(a);
  const Type right = promoted(b);
  if (left.is_integer() != right.is_integer()) return left.is_integer() ? right : left;
  if (left.bits != right.bits) return left.bits > right.bits ? left : right;
  return right.kind == Kind::Unsigned ? right : left;
}

bool holds_all_values(const Type& to, const Type& from) {
  if (!to.is_integer()) return false;
  if (from.kind == Kind::Bool) return true;
  if (!from.is_integer()) return false;
  if (to.kind == from.kind) return to.bits >= from.bits;
  return to.kind == Kind::Signed && to.bits > from.bits;
}

}  // namespace stencilcc::ir
