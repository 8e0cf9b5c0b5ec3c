// The operators that evaluate only some of their operands: `?:`, `&&` and `||`.
//
//   const State& q = v > 0 ? left : right;   =>    which = v > 0;
//   flux = v * q.rho;                              flux = v * (which ? left_rho : right_rho);
#include "frontend/builder.h"
#include "frontend/layout.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using ir::Op;

namespace {

// Larger objects hold whole fields. The nests that use one are better off as sites of their own.
constexpr std::int64_t largest_chosen_object = 256;

// Whether it may fail where the source does not evaluate it.
bool needs_its_condition(const ir::Region& region, const ir::Expr& value) {
  return ir::any(value, [&](const ir::Expr& node) {
    if (node->op == Op::Divide || node->op == Op::Remainder)
      return node->type.is_integer() && ir::constant_value(node->operands[1]).value_or(0) <= 0;
    return node->op == Op::Read &&
           (!node->operands.empty() || !region[node->symbol].through.empty());
  });
}

}  // namespace

Value Builder::conditional(const clang::ConditionalOperator* source) {
  const clang::QualType type = source->getType();
  if (type->isPointerType()) return chosen_pointer(source);
  if (type->isRecordType() && !scope_.type(type))
    return source->isPRValue() ? chosen_value(source) : chosen_object(source, type);
  if (type->isArrayType()) return chosen_object(source, type);
  const ir::Type result = type_of(type);
  return {Number{choice(
      condition(source->getCond()),
      [&] { return ir::convert(number(source->getTrueExpr()), result); },
      [&] { return ir::convert(number(source->getFalseExpr()), result); }, Op::Select)}};
}

// A new struct.
Value Builder::chosen_value(const clang::ConditionalOperator* source) {
  const Value chosen = blank_record("chosen", source->getType());
  const Expr test = condition(source->getCond());
  const auto take = [&](const clang::Expr* arm) {
    return nested([&] { assign_record(chosen, evaluate(arm), source->getType()); });
  };
  emit(ir::If{test, take(source->getTrueExpr()), take(source->getFalseExpr())});
  return chosen;
}

// Where a mode or a counter chooses between whole fields, the nests that follow are better off as
// sites of their own.
Value Builder::chosen_pointer(const clang::ConditionalOperator* source) {
  const clang::QualType item = source->getType()->getPointeeType();
  if (loop_depth_ == 0 || item->isIncompleteType() || !item->isConstantSizeType() ||
      !is_plain_data(item) || bytes_of(unit_.context, item) > largest_chosen_object)
    refuse(Message::PointerUse);
  const Value chosen = chosen_object(source, item);
  const std::function<bool(const Value&)> is_local = [&](const Value& value) {
    if (const auto* choice = value.as<Choice>())
      return is_local(*choice->yes) && is_local(*choice->no);
    if (const auto* address = value.as<Address>()) return address->target->as<Record>() != nullptr;
    const auto* pointer = value.as<Pointer>();
    return value.as<Record>() || (pointer && region_[pointer->field].role != ir::Role::External);
  };
  const auto is_data = [](const Expr& node) { return node->type.kind == ir::Kind::Floating; };
  if (!is_local(chosen) && !ir::any(with_values(chosen.as<Choice>()->test), is_data))
    refuse(Message::PointerUse);
  return chosen;
}

// One of two structs or arrays that exist, or of two pointers to the type.
Value Builder::chosen_object(const clang::ConditionalOperator* source, clang::QualType type) {
  if (type->isIncompleteType() || !type->isConstantSizeType() || !is_plain_data(type) ||
      bytes_of(unit_.context, type) > largest_chosen_object)
    refuse(Message::Type, type.getAsString());
  const Expr test = pin("which", condition(source->getCond()));
  const llvm::SaveAndRestore guarded(guard_depth_, guard_depth_ + 1);
  const auto object = [&](const clang::Expr* arm, const Expr& taken) {
    Value value;
    for (ir::Stmt& stmt : nested([&] { value = hold("chosen", load(evaluate(arm))); })) {
      auto* declare = stmt.as<ir::Declare>();
      if (!declare || !declare->value || region_[declare->symbol].is_field())
        refuse(Message::Expression, "this choice between objects");
      if (const Expr given = *declare->value; needs_its_condition(region_, given))
        declare->value = ir::select(taken, given, ir::convert(ir::integer(0), given->type));
      block_->push_back(std::move(stmt));
    }
    return share(value);
  };
  return {Choice{test, object(source->getTrueExpr(), test),
                 object(source->getFalseExpr(), ir::negation(test))}};
}

// `test ? yes : no`, or the && or || that has this meaning.
ir::Expr Builder::choice(const Expr& test, llvm::function_ref<Expr()> yes,
                         llvm::function_ref<Expr()> no, Op op) {
  const llvm::SaveAndRestore guarded(guard_depth_, guard_depth_ + 1);
  Expr if_true;
  Expr if_false;
  ir::Block then_body = nested([&] { if_true = yes(); });
  ir::Block else_body = nested([&] { if_false = no(); });
  if (then_body.empty() && else_body.empty()) {
    if (op == Op::Select) return ir::select(test, if_true, if_false);
    return ir::binary(op, test, op == Op::And ? if_true : if_false);
  }
  const SymbolId result = add_local(op == Op::Select ? "chosen" : "holds", if_true->type);
  emit(ir::Declare{result});
  then_body.push_back({ir::Assign{region_.read(result), if_true}, location_});
  else_body.push_back({ir::Assign{region_.read(result), if_false}, location_});
  emit(ir::If{test, std::move(then_body), std::move(else_body)});
  return region_.read(result);
}

}  // namespace stencilcc::frontend
