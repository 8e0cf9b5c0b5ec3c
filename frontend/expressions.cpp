// Operators and conversions. Side effects become statements, in the order in which they happen.
#include <algorithm>

#include <fmt/format.h>
#include "frontend/builder.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using clang::BinaryOperator;
using clang::CastExpr;
using clang::QualType;
using clang::UnaryOperator;
using ir::Op;
using llvm::dyn_cast;
using llvm::isa;

namespace {

constexpr int deepest_nesting = 1000;

std::optional<Op> operator_of(clang::BinaryOperatorKind kind) {
  for (const ir::OpInfo& info : ir::operators())
    if (info.notation == ir::Notation::Infix &&
        info.spelling == std::string_view(BinaryOperator::getOpcodeStr(kind)))
      return info.op;
  return std::nullopt;
}

ir::Expr truth(const ir::Expr& value) {
  const bool widened = value->op == Op::Convert && value->operands[0]->type == ir::bool_type();
  return widened ? value->operands[0] : ir::convert(value, ir::bool_type());
}

// The expressions that a value will evaluate when it is used.
std::vector<ir::Expr> pending(const Value& value) {
  if (const auto* number = value.as<Number>()) return {number->expr};
  if (const auto* cell = value.as<Cell>()) return cell->read->operands;
  if (const auto* array = value.as<Array>()) return array->index;
  if (const auto* item = value.as<Item>()) return item->index;
  if (const auto* bytes = value.as<Bytes>()) return bytes->number->operands;
  if (const auto* address = value.as<Address>()) return pending(*address->target);
  std::vector<ir::Expr> result;
  if (const auto* pointer = value.as<Pointer>()) {
    result = pointer->index;
    if (pointer->offset) result.push_back(*pointer->offset);
  }
  if (const auto* choice = value.as<Choice>())
    for (const Shared& each : {choice->yes, choice->no}) llvm::append_range(result, pending(*each));
  if (const auto* record = value.as<Record>())
    for (const auto& member : record->members) llvm::append_range(result, pending(*member.second));
  return result;
}

bool has_storage(const Value& value) {
  if (const auto* record = value.as<Record>())
    return std::ranges::any_of(record->members,
                               [](const auto& member) { return has_storage(*member.second); });
  return value.as<Cell>() || value.as<Outside>() || value.as<Array>() || value.as<Item>() ||
         value.as<Choice>();
}

bool is_null(const clang::Expr* source, clang::ASTContext& context) {
  return source->IgnoreParenCasts()->isNullPointerConstant(
             context, clang::Expr::NPC_ValueDependentIsNotNull) != clang::Expr::NPCK_NotNull;
}

}  // namespace

Value Builder::evaluate(const clang::Expr* source) {
  const llvm::SaveAndRestore place(
      current_, source->getExprLoc().isValid() ? source->getExprLoc() : current_);
  const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  if (depth_ > deepest_nesting) refuse(Message::Limit, "1000 levels of nesting");
  spend();
  if (source->containsErrors()) refuse(Message::Expression, "this expression");
  // A label can be handed on, but not looked at.
  if (llvm::isa<clang::StringLiteral>(source->IgnoreParenImpCasts())) return {};
  std::optional<Expr> fixed = macro_constant(source);
  if (!fixed) fixed = literal(source);
  Value value = fixed ? Value{Number{*fixed}} : dispatch(source);
  if (value.as<Number>()) check_half(number(value));
  return value;
}

// Compilers differ in where they round the arithmetic of `_Float16`.
void Builder::check_half(const Expr& value) const {
  if (value->type.kind == ir::Kind::Floating && value->type.bits == 16 && value->op != Op::Read &&
      value->op != Op::Select && !ir::is_conversion(value))
    refuse(Message::HalfArithmetic);
}

Value Builder::dispatch(const clang::Expr* source) {
  using namespace clang;
  if (const auto* paren = dyn_cast<ParenExpr>(source)) return evaluate(paren->getSubExpr());
  if (const auto* full = dyn_cast<FullExpr>(source)) return evaluate(full->getSubExpr());
  if (const auto* bound = dyn_cast<CXXBindTemporaryExpr>(source);
      bound && (is_shallow(bound->getType()) || ends_idly(bound->getType())))
    return evaluate(bound->getSubExpr());
  if (const auto* held = dyn_cast<MaterializeTemporaryExpr>(source)) {
    // A trivial copy stands for its original until it gets a place, as in `Vec(a) += b`.
    const Value value = load(evaluate(held->getSubExpr()));
    const QualType type = held->getType();
    return has_storage(value) ? copy("copy", type, value, type.isConstQualified()) : value;
  }
  if (const auto* given = dyn_cast<CXXDefaultArgExpr>(source)) {
    premises_.rely_on_text(unit_.extent(given->getExpr()));
    return evaluate(given->getExpr());
  }
  if (const auto* given = dyn_cast<CXXDefaultInitExpr>(source)) {
    // Its `this` is the object that is being made, which has no value yet.
    const llvm::SaveAndRestore unmade(frames_.back().self, Shared());
    return evaluate(given->getExpr());
  }
  if (const auto* parameter = dyn_cast<SubstNonTypeTemplateParmExpr>(source))
    return evaluate(parameter->getReplacement());
  if (const auto* cast = dyn_cast<CastExpr>(source)) return conversion(cast);
  if (const auto* operation = dyn_cast<UnaryOperator>(source)) return unary(operation);
  if (const auto* operation = dyn_cast<BinaryOperator>(source)) return binary(operation);
  if (const auto* rewritten = dyn_cast<CXXRewrittenBinaryOperator>(source))
    return evaluate(rewritten->getSemanticForm());
  if (const auto* called = dyn_cast<CallExpr>(source)) return call(called);
  if (const auto* made = dyn_cast<CXXConstructExpr>(source)) return construct(made);
  if (const auto* lambda = dyn_cast<LambdaExpr>(source)) return {closure(lambda)};
  if (const auto* compound = dyn_cast<CompoundLiteralExpr>(source))
    return evaluate(compound->getInitializer());
  if (isa<CXXThisExpr>(source) && frames_.back().self) return {Address{frames_.back().self}};

  if (const auto* name = dyn_cast<DeclRefExpr>(source)) {
    if (const auto* decl = dyn_cast<VarDecl>(name->getDecl())) return variable(decl);
    if (const auto* part = dyn_cast<BindingDecl>(name->getDecl())) return binding(part);
    if (const auto value = named_constant(name->getDecl())) return {Number{*value}};
    refuse(Message::Expression, "'" + name->getDecl()->getNameAsString() + "'");
  }
  if (const auto* access = dyn_cast<MemberExpr>(source)) {
    const Value base = evaluate(access->getBase());
    if (const auto* decl = dyn_cast<VarDecl>(access->getMemberDecl())) return variable(decl);
    if (const auto* field = dyn_cast<FieldDecl>(access->getMemberDecl()))
      return member(access->isArrow() ? dereference(base) : base, field);
  }
  if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(source)) {
    const auto parts = operands({subscript->getBase(), subscript->getIdx()});
    return dereference(advance(parts[0], number(parts[1])));
  }
  if (const auto* select = dyn_cast<ConditionalOperator>(source)) return conditional(select);
  if (const auto* list = dyn_cast<InitListExpr>(source)) {
    if (list->getNumInits() == 1 && (list->isTransparent() || list->getType()->isScalarType()))
      return evaluate(list->getInit(0));
    if (list->getType()->isRecordType() || list->getType()->isConstantArrayType())
      return listed_record(list);
  }
  if (isa<ImplicitValueInitExpr>(source) && !scope_.type(source->getType()))
    return blank_record("part", source->getType());
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(source) ||
      (isa<InitListExpr>(source) && cast<InitListExpr>(source)->getNumInits() == 0))
    return {Number{ir::cast(ir::integer(0), type_of(source->getType()))}};
  if (const auto* freed = dyn_cast<CXXDeleteExpr>(source);
      freed && is_allocated(freed->getArgument()))
    return {};
  if (isa<CXXNewExpr, CXXDeleteExpr>(source)) refuse(Message::Expression, "allocation");
  if (isa<CXXStdInitializerListExpr>(source)) refuse(Message::Statement, "a list in braces");
  if (isa<CXXThrowExpr>(source)) refuse(Message::Jump, "throw");
  refuse(Message::Expression, "this expression");
}

ir::Expr Builder::number(const Value& value) {
  if (const auto* cell = value.as<Cell>()) return cell->read;
  if (const auto* plain = value.as<Number>()) return plain->expr;
  if (const auto* choice = value.as<Choice>()) {
    const Expr yes = number(*choice->yes);
    return ir::select(choice->test, yes, number(*choice->no));
  }
  if (const auto* outside = value.as<Outside>()) refuse(Message::Type, outside->type.getAsString());
  if (value.as<Pointer>() || value.as<Address>()) refuse(Message::PointerUse);
  refuse(Message::Expression, "this expression");
}

ir::Expr Builder::condition(const clang::Expr* source) {
  const Value value = evaluate(source);
  return source->getType()->isPointerType() ? is_set(value) : truth(number(value));
}

// Evaluates for the side effects alone.
void Builder::discard(const clang::Expr* source) {
  const llvm::SaveAndRestore place(current_, source->getExprLoc());
  if (assertion(source)) return;
  source = source->IgnoreParens();
  if (const auto* full = dyn_cast<clang::FullExpr>(source)) return discard(full->getSubExpr());
  if (const auto* cast = dyn_cast<CastExpr>(source); cast && cast->getType()->isVoidType()) {
    if (cast->getSubExpr()->HasSideEffects(unit_.context)) discard(cast->getSubExpr());
    return;
  }
  if (const auto* comma = dyn_cast<BinaryOperator>(source); comma && comma->isCommaOp()) {
    discard(comma->getLHS());
    return discard(comma->getRHS());
  }
  if (const auto* select = dyn_cast<clang::ConditionalOperator>(source)) {
    const Expr test = condition(select->getCond());
    return emit(ir::If{test, nested([&] { discard(select->getTrueExpr()); }),
                       nested([&] { discard(select->getFalseExpr()); })});
  }
  if (const auto* step = dyn_cast<UnaryOperator>(source); step && step->isIncrementDecrementOp()) {
    if (step->getType()->isPointerType()) {
      step_pointer(step, /*is_used=*/false);
      return;
    }
    const Value target = evaluate(step->getSubExpr());
    const Op op = step->isIncrementOp() ? Op::Add : Op::Subtract;
    assign(target, ir::binary(op, number(target), ir::integer(1)));
    return;
  }
  evaluate(source);
}

// Operands whose order the language leaves open, so that none may change what another uses.
std::vector<Value> Builder::operands(llvm::ArrayRef<const clang::Expr*> sources) {
  std::vector<Value> values;
  std::vector<ir::Uses> effects;
  std::vector<std::vector<Expr>> inputs;
  for (const clang::Expr* source : sources) {
    Value value;
    ir::Block statements = nested([&] { value = evaluate(source); });
    effects.push_back(ir::uses(statements));
    // A store under another name cannot be seen, so the operands keep the order in which they are
    // given. That is the language's, where it has one.
    const auto changes = [&](const Expr& expr) { return may_change(expr, effects.back().written); };
    for (Value& earlier : values)
      if (!statements.empty() && std::ranges::any_of(pending(earlier), changes))
        earlier = hold("operand", earlier);
    append(std::move(statements));
    inputs.push_back(pending(value));
    values.push_back(std::move(value));
  }
  for (std::size_t writer = 0; writer < values.size(); ++writer) {
    for (const SymbolId id : effects[writer].written) {
      for (std::size_t other = 0; other < values.size(); ++other) {
        const auto reads = [&](const Expr& expr) { return ir::mentions(expr, id); };
        if (other != writer &&
            (effects[other].contains(id) || std::ranges::any_of(inputs[other], reads)))
          refuse(Message::EvaluationOrder, region_[id].name);
      }
    }
  }
  return values;
}

Value Builder::conversion(const CastExpr* cast) {
  using namespace clang;
  const clang::Expr* operand = cast->getSubExpr();
  const auto* implicit = dyn_cast<ImplicitCastExpr>(cast);
  switch (cast->getCastKind()) {
    case CK_LValueToRValue:
      if (const auto value = fixed_part(cast)) return {Number{*value}};
      return load(evaluate(operand));
    case CK_LValueBitCast:
    case CK_LValueToRValueBitCast:
      return {Number{reinterpreted({number(operand), type_of(cast->getType())})}};
    case CK_ArrayToPointerDecay:
      return decay(evaluate(operand));
    case CK_PointerToBoolean:
      return {Number{is_set(evaluate(operand))}};
    case CK_ToVoid:
      discard(cast);
      return {};
    case CK_UserDefinedConversion:
    case CK_ConstructorConversion:
      return evaluate(operand);
    case CK_NoOp:
      if (cast->getType().isVolatileQualified())
        refuse(Message::Volatile, cast->getType().getAsString());
      if (cast->getType()->isPointerType() && cast->isPRValue()) return pointer_conversion(cast);
      if (!implicit && cast->isPRValue() && scope_.type(cast->getType())) break;
      return evaluate(operand);
    case CK_BitCast:
      return pointer_conversion(cast);
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase:
    case CK_BaseToDerived:
      return base_conversion(cast, evaluate(operand));
    case CK_IntegralCast:
    case CK_IntegralToBoolean:
    case CK_IntegralToFloating:
    case CK_FloatingCast:
    case CK_FloatingToBoolean:
    case CK_FloatingToIntegral:
    case CK_FloatingComplexCast:
    case CK_FloatingRealToComplex:
    case CK_FloatingComplexToReal:
      break;
    default:
      if (cast->getType()->isPointerType() || operand->getType()->isPointerType())
        refuse(Message::PointerUse);
      refuse(Message::Expression, "this conversion");
  }
  const ir::Type type = type_of(cast->getType());
  const ir::Expr value = number(operand);
  if (implicit && !implicit->isPartOfExplicitCast())
    return {Number{type == ir::bool_type() ? truth(value) : ir::convert(value, type)}};
  // Clang converts before it casts, and only the cast has the type as it was written.
  const auto* inner = dyn_cast<ImplicitCastExpr>(operand);
  const bool converted = !implicit && inner && inner->isPartOfExplicitCast() &&
                         value->op == Op::Cast && inner->getCastKind() != CK_LValueToRValue &&
                         value->type == type;
  return {Number{ir::cast(converted ? value->operands[0] : value, type)}};
}

Value Builder::pointer_conversion(const CastExpr* cast) {
  Value value = evaluate(cast->getSubExpr());
  const QualType to = cast->getType()->getPointeeType();

  if (to.isNull() || to.isVolatileQualified()) refuse(Message::PointerUse);
  if (to->isVoidType()) return value;
  if (const auto* address = value.as<Address>(); address && address->origin &&
                                                 address->origin->type->isVoidPointerType() &&
                                                 scope_.type(to) && !to->isEnumeralType()) {
    Outside typed = *address->origin;
    typed.spelling =
        fmt::format("STENCILCC_AS({}*, {})", ir::built_in(type_of(to), unit_.cplusplus()).spelling,
                    typed.spelling);
    typed.type = unit_.context.getPointerType(to);
    typed.variable = nullptr;
    return load({typed});
  }
  if (cast->getCastKind() == clang::CK_BitCast)
    if (const auto bytes = bytes_of_number(value, to)) return *bytes;
  const auto* pointer = value.as<Pointer>();
  if (!pointer) {
    if (cast->getCastKind() != clang::CK_NoOp) refuse(Message::PointerUse);
    return value;
  }

  // The target must have the field's own element type and shape.
  const ir::Symbol& field = region_[pointer->field];
  std::size_t axis = pointer->index.size() + 1;
  for (const auto* row = unit_.context.getAsArrayType(to); row;
       row = unit_.context.getAsArrayType(row->getElementType()), ++axis) {
    if (axis >= field.axes.size()) refuse(Message::PointerUse);
    const auto* fixed = dyn_cast<clang::ConstantArrayType>(row);
    const bool same = fixed && ir::constant_value(field.axes[axis].extent.value_or(Expr())) ==
                                   fixed->getSize().getSExtValue();
    const bool compatible =
        isa<clang::ImplicitCastExpr>(cast) && !cast->getSubExpr()->getType()->isVoidPointerType();
    if (!same && (fixed || !compatible)) refuse(Message::PointerUse);
  }
  if (axis != field.axes.size() ||
      scope_.type(unit_.context.getBaseElementType(to)) != std::optional(field.type))
    refuse(Message::PointerUse);
  return value;
}

Value Builder::unary(const UnaryOperator* source) {
  using namespace clang;
  const clang::Expr* operand = source->getSubExpr();
  switch (source->getOpcode()) {
    case UO_Deref:
      return dereference(evaluate(operand));
    case UO_AddrOf:
      return address_of(evaluate(operand));
    case UO_Extension:
    case UO_Plus:
      return evaluate(operand);
    case UO_Minus:
      return {Number{ir::unary(Op::Negate, number(operand))}};
    case UO_Not:
      if (source->getType()->isAnyComplexType()) break;
      return {Number{ir::unary(Op::BitNot, number(operand))}};
    case UO_LNot:
      return {
          Number{ir::convert(ir::unary(Op::Not, condition(operand)), type_of(source->getType()))}};
    default:
      break;
  }
  if (!source->isIncrementDecrementOp()) refuse(Message::Expression, "this operator");
  if (source->getType()->isPointerType()) return step_pointer(source, /*is_used=*/true);
  const Value target = hold("index", evaluate(operand));
  Expr before = number(target);
  if (source->isPostfix() && target.as<Cell>())
    before = declare(region_[before->symbol].name + "_before", before);
  const Op op = source->isIncrementOp() ? Op::Add : Op::Subtract;
  const Value after = assign(target, ir::binary(op, number(target), ir::integer(1)));
  if (source->isPostfix()) return {Number{before}};
  return source->isGLValue() ? after : load(after);
}

Value Builder::binary(const BinaryOperator* source) {
  const clang::Expr* left = source->getLHS();
  const clang::Expr* right = source->getRHS();
  if (source->isAssignmentOp()) return assignment(source);
  if (source->isCommaOp()) {
    discard(left);
    return evaluate(right);
  }
  const auto op = operator_of(source->getOpcode());
  if (!op) refuse(Message::Expression, "this operator");
  const auto typed = [&](const Expr& value) {
    return Value{Number{ir::convert(value, type_of(source->getType()))}};
  };
  if (source->isLogicalOp()) {
    const auto rest = [&] { return condition(right); };
    const auto settled = [&] { return ir::boolean(op == Op::Or); };
    const Expr first = condition(left);
    return typed(op == Op::And ? choice(first, rest, settled, *op)
                               : choice(first, settled, rest, *op));
  }

  if (left->getType()->isPointerType() || right->getType()->isPointerType()) {
    if (is_null(left, unit_.context) || !left->getType()->isPointerType()) std::swap(left, right);
    if (source->isEqualityOp() && is_null(right, unit_.context)) {
      const Expr set = is_set(evaluate(left));
      return typed(op == Op::Equal ? ir::negation(set) : set);
    }
    if (!source->isAdditiveOp() || right->getType()->isPointerType() ||
        left->getType()->isVoidPointerType())
      refuse(Message::PointerUse);
    const auto parts = operands({left, right});
    return advance(parts[0], number(parts[1]), *op);
  }
  const auto parts = operands({left, right});
  const Expr result = ir::binary(*op, number(parts[0]), number(parts[1]));
  note_arithmetic(*op, result->type);
  return typed(result);
}

Value Builder::assign(const Value& target, const Expr& value) {
  const auto* cell = target.as<Cell>();
  if (!cell || read_only_.contains(cell->read->symbol) ||
      (stable_.contains(cell->read->symbol) &&
       region_[cell->read->symbol].role != ir::Role::Counter))
    refuse(Message::Expression, "this assignment");
  check_half(value);
  // The result is the same element, even if its subscript has just been overwritten.
  const auto reads_itself = [&](const Expr& index) {
    return ir::mentions(index, cell->read->symbol);
  };
  Value place =
      std::ranges::any_of(cell->read->operands, reads_itself) ? hold("index", target) : target;
  emit(ir::Assign{number(place), ir::convert(value, cell->read->type)});
  return place;
}

Value Builder::assignment(const BinaryOperator* source) {
  if (source->getType()->isPointerType()) {
    if (!source->isCompoundAssignmentOp() || source->getRHS()->HasSideEffects(unit_.context))
      refuse(Message::PointerAssignment);
    return move_pointer(source->getLHS(),
                        source->getOpcode() == clang::BO_AddAssign ? Op::Add : Op::Subtract,
                        number(source->getRHS()));
  }
  const std::size_t before = block_->size();
  const auto parts = operands({source->getRHS(), source->getLHS()});
  if (source->getType()->isRecordType())
    return assign_record(parts[1], parts[0], source->getType());
  Expr value = number(parts[0]);
  if (const auto* compound = dyn_cast<clang::CompoundAssignOperator>(source)) {
    const Expr old = number(parts[1]);
    for (std::size_t n = before; n < block_->size() && parts[1].as<Cell>(); ++n)
      if (ir::uses((*block_)[n]).written.contains(old->symbol))
        refuse(Message::EvaluationOrder, region_[old->symbol].name);
    const ir::Type type = type_of(compound->getComputationLHSType());
    const bool real_in_complex = type.kind == ir::Kind::Complex && old->type.kind != type.kind;
    if (real_in_complex) refuse(Message::Expression, "this assignment");
    value =
        ir::binary(*operator_of(BinaryOperator::getOpForCompoundAssignment(source->getOpcode())),
                   ir::convert(old, type), value);
    note_arithmetic(value->op, value->type);
  }
  Value result = assign(parts[1], value);
  return source->isGLValue() ? result : load(result);
}

}  // namespace stencilcc::frontend
