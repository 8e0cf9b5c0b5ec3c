// Reads of a number's bytes as another type.
//
//   *(const unsigned char*)&a[i]        =>    reinterpret<unsigned char>(a[i], 0)
//   memcpy(&bits, &a[i], sizeof bits)   =>    bits = reinterpret<unsigned long>(a[i], 0)
#include "frontend/builder.h"

namespace stencilcc::frontend {

// The pointer, converted to one to `target`. Nothing if that is its number's own type.
std::optional<Value> Builder::bytes_of_number(const Value& pointer, clang::QualType target) {
  const auto type = scope_.type(target);
  if (!type) return std::nullopt;
  if (const auto* bytes = pointer.as<Bytes>())
    return Value{Bytes{bytes->number, type_of(target), bytes->offset}};
  const auto* address = pointer.as<Address>();
  if (address && address->target->as<Outside>()) return std::nullopt;
  const Value first = dereference(pointer);
  if (!first.as<Cell>() || number(first)->type == *type) return std::nullopt;
  return Value{Bytes{number(first), type_of(target)}};
}

ir::Expr Builder::reinterpreted(const Bytes& bytes) {
  const auto is_plain = [](const ir::Type& type) {
    return type.is_integer() || (type.kind == ir::Kind::Floating && type.bits <= 64);
  };
  if (bytes.offset < 0 || 8 * bytes.offset + bytes.type.bits > bytes.number->type.bits ||
      !is_plain(bytes.type) || !is_plain(bytes.number->type))
    refuse(Message::PointerUse);
  return ir::call(ir::Intrinsic::Reinterpret, bytes.type,
                  {bytes.number, ir::integer(bytes.offset)});
}

// A `memcpy` that fills one number from another.
std::optional<Value> Builder::copy_bytes(const clang::CallExpr* source) {
  if (source->getNumArgs() != 3) return std::nullopt;
  const auto size = source->getArg(2)->getIntegerConstantExpr(unit_.context);
  const auto pointee = [&](unsigned n) {
    return scope_.type(source->getArg(n)->IgnoreParenImpCasts()->getType()->getPointeeType());
  };
  const auto is_pointer = [&](unsigned n) {
    return source->getArg(n)->IgnoreParenImpCasts()->getType()->isPointerType();
  };
  if (!size || !is_pointer(0) || !is_pointer(1) || !pointee(0) || !pointee(1) ||
      *size != pointee(0)->bits / 8 || pointee(0)->bits > pointee(1)->bits)
    return std::nullopt;
  premises_.rely_on_names(source->getArg(2));
  const auto parts = operands({source->getArg(0), source->getArg(1)});
  const Value target = dereference(parts[0]);
  const Expr value = number(dereference(parts[1]));
  const ir::Type type = number(target)->type;
  assign(target, value->type == type ? value : reinterpreted({value, type}));
  return Value{};
}

}  // namespace stencilcc::frontend
