// A pointer that is declared in the site and steps through its array is a fixed one and an offset.
//
//   const double* p = a + j * ni;            long p = 0;
//   for (...) sum += *p++;            =>     for (...) sum += a[j * ni + p++];
#include "frontend/builder.h"

namespace stencilcc::frontend {

Value Builder::moving_pointer(const clang::VarDecl* decl, const Value& start) {
  // GNU C moves a `void*` by bytes.
  if (!start.as<Pointer>() || decl->getType()->isVoidPointerType() || usage_.escapes(decl))
    refuse(Message::PointerAssignment);
  const std::string name = decl->getNameAsString() + frames_.back().suffix;
  const Value first = hold(name, start);
  const SymbolId offset = add_local(name, ir::wide_type());
  emit(ir::Declare{offset, ir::convert(ir::integer(0), ir::wide_type())});
  pointer_offsets_[decl] = offset;
  return advance(first, region_.read(offset));
}

// Returns the pointer.
Value Builder::move_pointer(const clang::Expr* pointer, ir::Op op, const Expr& step) {
  const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(pointer->IgnoreParens());
  const auto found = pointer_offsets_.find(name ? name->getDecl() : nullptr);
  if (found == pointer_offsets_.end()) refuse(Message::PointerAssignment);
  const Expr offset = region_.read(found->second);
  emit(ir::Assign{offset, ir::binary(op, offset,
                                     step->type.kind == ir::Kind::Unsigned
                                         ? ir::cast(step, ir::wide_type())
                                         : ir::convert(step, ir::wide_type()))});
  return evaluate(pointer);
}

Value Builder::step_pointer(const clang::UnaryOperator* source, bool is_used) {
  const clang::Expr* pointer = source->getSubExpr();
  const Value before =
      is_used && source->isPostfix() ? hold("before", load(evaluate(pointer))) : Value{};
  const Value after = move_pointer(
      pointer, source->isIncrementOp() ? ir::Op::Add : ir::Op::Subtract, ir::integer(1));
  return source->isPostfix() ? before : after;
}

}  // namespace stencilcc::frontend
