#include "ir/type.h"

namespace stencilcc::ir {

Type bool_type() { return {Kind::Bool, 8, "bool"}; }
Type int_type() { return {Kind::Signed, 32, "int"}; }
Type wide_type() { return {Kind::Signed, 64, "long"}; }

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
