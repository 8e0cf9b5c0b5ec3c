// The functions of the standard library whose meaning is known.
#include <fmt/format.h>

#include <algorithm>

#include "frontend/builder.h"
#include "frontend/lambda_loops.h"
#include "frontend/layout.h"
#include "frontend/literals.h"
#include "frontend/loops.h"
#include "ir/path.h"
#include "ir/polynomial.h"

namespace stencilcc::frontend {

using clang::CallExpr;
using clang::QualType;
using ir::Op;
using llvm::dyn_cast;
using llvm::is_contained;
using llvm::StringRef;

namespace {

std::optional<Op> complex_operator(clang::OverloadedOperatorKind kind) {
  using namespace clang;
  static const std::map<OverloadedOperatorKind, Op> table = {
      {OO_Plus, Op::Add},         {OO_PlusEqual, Op::Add},
      {OO_Minus, Op::Subtract},   {OO_MinusEqual, Op::Subtract},
      {OO_Star, Op::Multiply},    {OO_StarEqual, Op::Multiply},
      {OO_Slash, Op::Divide},     {OO_SlashEqual, Op::Divide},
      {OO_EqualEqual, Op::Equal}, {OO_ExclaimEqual, Op::NotEqual}};
  const auto found = table.find(kind);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

// A negative subscript is out of bounds with or without its conversion to size_t.
ir::Expr as_subscript(const ir::Expr& index) {
  const bool converted = index->op == Op::Convert && index->operands[0]->type.is_integer();
  return converted ? index->operands[0] : index;
}

bool is_complex(QualType type) { return !std_argument(type, "complex").isNull(); }

// `v.begin()` or `v.end()`, as the container.
const clang::CXXMemberCallExpr* iterator_call(const clang::Expr* source, StringRef name) {
  const auto* call = dyn_cast<clang::CXXMemberCallExpr>(source->IgnoreUnlessSpelledInSource());
  const clang::CXXMethodDecl* method = call ? call->getMethodDecl() : nullptr;
  const bool matches = method && method->getIdentifier() && method->getName().ends_with(name) &&
                       method->getName().size() <= name.size() + 1 &&
                       !method->getName().starts_with("r") &&
                       !container_element(call->getObjectType()).isNull();
  return matches ? call : nullptr;
}

}  // namespace

std::string library_name(const Unit& unit, const CallExpr* call) {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  return callee && unit.is_system(callee->getFirstDecl()) ? callee->getNameAsString() : "";
}

std::optional<Value> Builder::library_call(const CallExpr* source) {
  const clang::FunctionDecl* callee = source->getDirectCallee();
  const clang::FunctionDecl* definition = callee->getDefinition();
  const bool known = callee->getBuiltinID() != 0 || unit_.is_system(callee->getFirstDecl());
  if (!known || (definition && !unit_.is_system(definition))) return std::nullopt;
  const std::string name = callee->getNameAsString();
  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);

  if (auto value = complex_call(source)) return value;
  if (auto value = iota_call(source)) return value;
  if (const LibraryLoop loop = library_loop_of(source); loop != LibraryLoop::None)
    return algorithm_call(source, loop == LibraryLoop::Transform);
  if (method && method->isInstance()) {
    const auto* through_member = dyn_cast<clang::CXXMemberCallExpr>(source);
    return container_call(
        source, through_member ? through_member->getImplicitObjectArgument() : source->getArg(0));
  }
  if (method && is_std(method->getParent(), "numeric_limits")) {
    const ir::Type type = type_of(source->getType());
    const auto value = source->getIntegerConstantExpr(unit_.context);
    const std::string text = fmt::format("std::numeric_limits<{}>::{}", type.spelling, name);
    const std::string spelling = unit_.macro(name, site_.begin) ? "(" + text + ")()" : text + "()";
    if (clang::Expr::EvalResult known; source->EvaluateAsRValue(known, unit_.context))
      if (const auto literal = literal_of(known.Val, source->getType(), unit_.context);
          literal && !value)
        facts_.literals[spelling] = *literal;
    return Value{
        Number{constant(spelling, source->getType(), value ? value->tryExtValue() : std::nullopt)}};
  }
  if (method) return std::nullopt;

  if (auto value = hint_call(source)) return value;
  if (name == "free" && source->getNumArgs() == 1 && is_allocated(source->getArg(0)))
    return Value{};
  if (name == "memcpy" || name == "__builtin_memcpy")
    if (auto value = copy_bytes(source)) return value;
  if (is_std(callee, "swap") && source->getNumArgs() == 2) {
    const auto parts = operands({source->getArg(0), source->getArg(1)});
    const QualType type = source->getArg(0)->getType();
    if (!(parts[0].as<Record>() || parts[1].as<Record>()) || !is_plain_data(type) ||
        !type.isTriviallyCopyableType(unit_.context)) {
      swap(parts[0], parts[1]);
      return Value{};
    }
    const Value first = hold("first", parts[0]);
    const Value second = hold("second", parts[1]);
    const Value held = copy("held", type, first, /*constant=*/false);
    assign_record(first, second, type);
    assign_record(second, held, type);
    return Value{};
  }
  if ((is_std(callee, "size") || is_std(callee, "ssize")) && source->getNumArgs() == 1) {
    const Expr size = size_of(evaluate(source->getArg(0)), type_of(unit_.context.getSizeType()));
    return Value{Number{ir::cast(size, type_of(source->getType()))}};
  }
  if (is_contained({"memset", "memcpy"}, name) ||
      (callee->isInStdNamespace() && is_contained({"fill", "fill_n", "copy", "copy_n"}, name)))
    return block_operation(source, name);
  const ir::Intrinsic function = ir::intrinsic_named(name);
  const bool selects = function == ir::Intrinsic::Min || function == ir::Intrinsic::Max ||
                       function == ir::Intrinsic::Clamp;
  // A library in another namespace may mean anything by the same name.
  if (ir::is_mathematical(function) && function > ir::Intrinsic::Reinterpret &&
      (callee->isInStdNamespace() ||
       (!selects && (callee->isExternC() || callee->getBuiltinID() != 0))))
    return mathematics(source);
  return std::nullopt;
}

// Those that tell a compiler something, or change only an expression's category.
std::optional<Value> Builder::hint_call(const CallExpr* source) {
  const clang::FunctionDecl* callee = source->getDirectCallee();
  const std::string name = callee->getNameAsString();
  const bool gives_first = is_contained({"__builtin_expect", "__builtin_expect_with_probability",
                                         "__builtin_assume_aligned"},
                                        name) ||
                           (callee->isInStdNamespace() && source->getNumArgs() == 1 &&
                            is_contained({"move", "forward", "as_const", "assume_aligned"}, name));
  if (!gives_first && !is_contained({"__builtin_prefetch", "_mm_prefetch", "__builtin_assume",
                                     "__builtin_unreachable"},
                                    name))
    return std::nullopt;
  for (const clang::Expr* argument : llvm::drop_begin(source->arguments(), gives_first ? 1 : 0))
    if (argument->HasSideEffects(unit_.context, /*IncludePossibleEffects=*/false))
      return std::nullopt;
  return gives_first ? evaluate(source->getArg(0)) : Value{};
}

Value Builder::mathematics(const CallExpr* source) {
  const clang::FunctionDecl* callee = source->getDirectCallee();
  const std::string name = callee->getNameAsString();
  const ir::Type type = type_of(source->getType());
  std::vector<const clang::Expr*> written(source->arg_begin(), source->arg_end());
  const bool selects = is_contained({"min", "max", "clamp"}, name);
  const auto* braces =
      selects && written.size() == 1
          ? dyn_cast<clang::CXXStdInitializerListExpr>(written[0]->IgnoreImplicit())
          : nullptr;
  if (braces) {
    const auto* list = llvm::cast<clang::InitListExpr>(braces->getSubExpr()->IgnoreImplicit());
    written.assign(list->inits().begin(), list->inits().end());
  }
  std::vector<Expr> arguments;
  for (const Value& value : operands(written)) arguments.push_back(number(value));
  if (arguments.empty() && selects) refuse(Message::Expression, "this call");

  const auto* callee_name =
      dyn_cast<clang::DeclRefExpr>(source->getCallee()->IgnoreParenImpCasts());
  const bool in_std = callee->isInStdNamespace() ||
                      (callee_name && callee_name->getFoundDecl()->isInStdNamespace());
  const std::string spelling = (in_std ? "std::" : "") + name;
  if (!selects) return {Number{ir::call(spelling, type, arguments)}};
  if (name == "clamp") {
    if (!type.is_integer()) return {Number{ir::call(spelling, type, arguments)}};
    return {
        Number{ir::binary(Op::Min, ir::binary(Op::Max, arguments[0], arguments[1]), arguments[2])}};
  }
  Expr result = arguments[0];
  for (const Expr& next : llvm::drop_begin(arguments)) {
    result = type.kind == ir::Kind::Floating
                 ? ir::call(spelling, type, {result, next})
                 : ir::binary(name == "min" ? Op::Min : Op::Max, result, next);
  }
  return {Number{ir::cast(result, type)}};
}

std::optional<Value> Builder::container_call(const CallExpr* source, const clang::Expr* object) {
  const bool indirect = object->getType()->isPointerType();
  const QualType type = indirect ? object->getType()->getPointeeType() : object->getType();
  if (!owned_type(object->IgnoreParenImpCasts()->getType()).isNull())
    return owner_call(source, object->IgnoreParenImpCasts());
  if (container_element(type).isNull()) return std::nullopt;
  const std::string name = source->getDirectCallee()->getNameAsString();
  std::vector<const clang::Expr*> written = {object};
  if (source->getNumArgs() > 0) written.push_back(source->getArg(source->getNumArgs() - 1));
  if (!is_contained({"operator[]", "data", "size", "empty", "front", "back", "swap", "fill"}, name))
    return std::nullopt;
  const auto parts = operands(written);
  const Value container = indirect ? dereference(parts[0]) : parts[0];
  if (name == "data") return decay(container);
  if (name == "front") return dereference(decay(container));
  if (name == "back") {
    const Expr size =
        ir::cast(size_of(container, type_of(unit_.context.getSizeType())), ir::wide_type());
    return dereference(advance(decay(container), ir::offset_by(size, -1)));
  }
  if (name == "swap") {
    swap(container, parts[1]);
    return Value{};
  }
  if (name == "fill") {
    const QualType item = container_element(type);
    const Value start = hold("filled", decay(container));
    const Value value = copy("fill", item, parts[1], /*constant=*/true);
    for_each_element(
        bare(size_of(container, type_of(unit_.context.getSizeType()))),
        [&](const Expr& at) { assign_record(dereference(advance(start, at)), value, item); });
    return Value{};
  }
  if (name == "operator[]")
    return dereference(advance(decay(container), as_subscript(number(parts[1]))));
  const Expr size = size_of(container, type_of(unit_.context.getSizeType()));
  return Value{Number{name == "size" ? size : ir::binary(Op::Equal, size, ir::integer(0))}};
}

// A std::unique_ptr or a std::shared_ptr is the pointer that it holds.
std::optional<Value> Builder::owner_call(const CallExpr* source, const clang::Expr* object) {
  const std::string name = source->getDirectCallee()->getNameAsString();
  if (!is_contained({"get", "operator->", "operator*", "operator[]"}, name)) return std::nullopt;
  std::vector<const clang::Expr*> written = {object};
  if (name == "operator[]") written.push_back(source->getArg(1));
  const auto parts = operands(written);
  Value pointer = parts[0];
  if (parts[0].as<Outside>()) {
    const Outside whole = as_itself(*parts[0].as<Outside>());
    const Outside* owner = &whole;
    const QualType result = source->getType();
    pointer =
        load({Outside{.spelling = member_spelling(*owner, "get()"),
                      .name = owner->name,
                      .type = source->isGLValue() ? unit_.context.getPointerType(result) : result,
                      .through = owner->through,
                      .decl = owner->decl,
                      .owners = owner->owners,
                      .is_mirrored = owner->is_mirrored}});
  }
  if (name == "operator[]") pointer = advance(pointer, as_subscript(number(parts[1])));
  return source->isGLValue() ? dereference(pointer) : pointer;
}

std::optional<Value> Builder::complex_call(const CallExpr* source) {
  if (const auto* method = dyn_cast<clang::CXXMemberCallExpr>(source)) {
    const std::string name = method->getMethodDecl()->getNameAsString();
    if (!is_complex(method->getImplicitObjectArgument()->getType()) || source->getNumArgs() != 0 ||
        !is_contained({"real", "imag"}, name))
      return std::nullopt;
    return Value{Number{ir::call("." + name, type_of(source->getType()),
                                 {number(method->getImplicitObjectArgument())})}};
  }
  const auto* operation = dyn_cast<clang::CXXOperatorCallExpr>(source);
  if (!operation || std::ranges::none_of(source->arguments(), [](const clang::Expr* argument) {
        return is_complex(argument->getType());
      }))
    return std::nullopt;
  const auto op = complex_operator(operation->getOperator());
  if (source->getNumArgs() == 1 && op == Op::Subtract)
    return Value{Number{ir::unary(Op::Negate, number(source->getArg(0)))}};
  if (source->getNumArgs() != 2 || (!op && operation->getOperator() != clang::OO_Equal))
    return std::nullopt;
  const auto parts = operands({source->getArg(0), source->getArg(1)});
  const Expr left = number(parts[0]);
  Expr right = number(parts[1]);
  if (left->type.kind == right->type.kind && left->type != right->type) return std::nullopt;
  // The operators are templates, so a real operand must have the very type of the parts.
  const auto exact = [](const Expr& value) {
    return value->op == Op::Convert ? ir::cast(value->operands[0], value->type) : value;
  };
  right = exact(right);
  if (!op) return assign(parts[0], right);
  const Expr result = ir::binary(*op, exact(left), right);
  // The library's operators are functions of their own.
  facts_.inlines_arithmetic = facts_.inlines_arithmetic || op == Op::Multiply || op == Op::Divide;
  return operation->isAssignmentOp() ? assign(parts[0], result) : Value{Number{result}};
}

Value Builder::construct(const clang::CXXConstructExpr* source) {
  const QualType type = source->getType();
  const clang::CXXConstructorDecl* constructor = source->getConstructor();
  const bool copies = constructor->isCopyOrMoveConstructor();
  if (copies && (constructor->isTrivial() || is_complex(type) ||
                 (constructor->isCopyConstructor() && is_shallow(type))))
    return load(evaluate(source->getArg(0)));
  if (!is_complex(type)) return constructed_record(source, type);
  std::vector<const clang::Expr*> written;
  for (const clang::Expr* argument : source->arguments())
    if (!llvm::isa<clang::CXXDefaultArgExpr>(argument)) written.push_back(argument);
  std::vector<Expr> arguments;
  for (const Value& value : operands(written)) arguments.push_back(number(value));
  const ir::Type result = type_of(type);
  return {Number{ir::call(result.spelling, result, arguments)}};
}

// The number of elements in `n * sizeof(T)`, however its factors are arranged.
ir::Expr Builder::element_count(const Expr& bytes, const ir::Type& element) {
  const std::int64_t size = element.bits / 8;
  const std::function<std::optional<Expr>(const Expr&)> divided =
      [&](const Expr& expr) -> std::optional<Expr> {
    if (const auto value = ir::constant_value(expr); value && *value % size == 0)
      return ir::integer(*value / size);
    if (expr->op != Op::Multiply || expr->type.bits < 64) return std::nullopt;
    for (const int n : {1, 0}) {
      const auto part = divided(expr->operands[n]);
      if (!part) continue;
      const Expr& other = expr->operands[1 - n];
      return ir::constant_value(*part) == 1 ? other : ir::binary(Op::Multiply, other, *part);
    }
    return std::nullopt;
  };
  // No block is as large as 2^63 bytes, so its size can be computed in signed numbers.
  const std::function<Expr(const Expr&)> as_signed = [&](const Expr& expr) {
    if (expr->type.kind != ir::Kind::Unsigned || expr->type.bits < 64) return expr;
    if (expr->op == Op::Multiply)
      return ir::binary(Op::Multiply, ir::cast(as_signed(expr->operands[0]), ir::wide_type()),
                        as_signed(expr->operands[1]));
    const bool converts = expr->op == Op::Cast || expr->op == Op::Convert;
    return converts && expr->operands[0]->type.kind == ir::Kind::Signed
               ? expr->operands[0]
               : ir::cast(expr, ir::wide_type());
  };
  const auto count = size == 1 ? bytes : divided(bytes);
  if (!count) refuse(Message::Expression, "a size that is not a multiple of 'sizeof'");
  return as_signed(*count);
}

// A pointer, or a container's iterator as a pointer.
Value Builder::iterator(const clang::Expr* source) {
  const auto* moved =
      llvm::dyn_cast<clang::CXXOperatorCallExpr>(source->IgnoreUnlessSpelledInSource());
  if (moved && moved->getNumArgs() == 2 && moved->getArg(1)->getType()->isIntegerType() &&
      is_contained({clang::OO_Plus, clang::OO_Minus}, moved->getOperator()) &&
      unit_.is_system(moved->getCalleeDecl())) {
    if (moved->getArg(1)->HasSideEffects(unit_.context, /*IncludePossibleEffects=*/false))
      refuse(Message::Expression, "an argument with side effects");
    const Value start = iterator(moved->getArg(0));
    return advance(start, number(moved->getArg(1)),
                   moved->getOperator() == clang::OO_Plus ? Op::Add : Op::Subtract);
  }
  const auto* end = iterator_call(source, "end");
  const auto* call = end ? end : iterator_call(source, "begin");
  if (!call) {
    if (source->HasSideEffects(unit_.context, /*IncludePossibleEffects=*/false))
      refuse(Message::Expression, "an argument with side effects");
    return evaluate(source);
  }
  const clang::Expr* object = call->getImplicitObjectArgument();
  const Value container =
      object->getType()->isPointerType() ? dereference(evaluate(object)) : evaluate(object);
  const Value start = decay(container);
  return end ? advance(start, size_of(container, type_of(unit_.context.getSizeType()))) : start;
}

ir::Expr Builder::distance(const Value& from, const Value& to) {
  const auto* first = from.as<Pointer>();
  const auto* last = to.as<Pointer>();
  if (!first || !last || first->field != last->field || first->index != last->index)
    refuse(Message::PointerUse);
  Expr end = last->offset.value_or(ir::integer(0));
  if (!first->offset) return end;
  return (ir::Polynomial(end) - ir::Polynomial(*first->offset)).expr(ir::wide_type());
}

void Builder::for_each_element(const Expr& count, llvm::function_ref<void(const Expr&)> body) {
  const bool narrow = count->type.kind == ir::Kind::Signed && count->type.bits <= 32;
  const SymbolId counter = region_.add({.name = "item",
                                        .type = narrow ? ir::int_type() : ir::wide_type(),
                                        .role = ir::Role::Counter});
  stable_.insert(counter);
  emit(ir::Loop{counter, ir::integer(0), count, ir::integer(1),
                nested([&] { body(region_.read(counter)); })});
}

Value Builder::block_operation(const CallExpr* source, const std::string& name) {
  if (source->getNumArgs() != 3) refuse(Message::Expression, "this call");
  for (const clang::Expr* argument : source->arguments())
    if (!argument->getType()->isRecordType() && !iterator_call(argument, "begin") &&
        !iterator_call(argument, "end") &&
        argument->HasSideEffects(unit_.context, /*IncludePossibleEffects=*/false))
      refuse(Message::Expression, "an argument with side effects");
  const auto pointer = [&](unsigned n) { return hold("block", iterator(source->getArg(n))); };
  const auto element = [&](const Value& start, const Expr& item) {
    return dereference(advance(start, item));
  };
  const auto count_argument = [&](unsigned n) {
    const Expr count = number(source->getArg(n));
    if (!count->type.is_integer()) refuse(Message::Expression, "this size");
    return count;
  };

  const Value first = pointer(0);
  const bool is_copy = name == "memcpy" || name.starts_with("copy");
  const Value second = is_copy ? pointer(name == "memcpy" ? 1 : 2) : first;

  // `sizeof` an array gives a count for each of its axes.
  std::vector<Expr> counts;
  const auto* size =
      llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(source->getArg(2)->IgnoreParenImpCasts());
  std::optional<ir::Type> measured;
  if (name.starts_with("mem") && size && size->getKind() == clang::UETT_SizeOf &&
      !size->isArgumentType() && size->getTypeOfArgument()->isArrayType()) {
    if (const Value whole = evaluate(size->getArgumentExpr());
        const auto* array = whole.as<Array>()) {
      const ir::Symbol& field = region_[array->field];
      measured = field.type;
      for (const ir::Axis& axis : llvm::drop_begin(field.axes, array->index.size())) {
        if (!axis.extent && !field.size) refuse(Message::Expression, "this size");
        counts.push_back(axis.extent ? *axis.extent : *field.size);
      }
    }
  }
  const std::size_t rank = std::max<std::size_t>(counts.size(), 1);
  const auto first_cell = [&](Value start) {
    for (std::size_t n = 1; n < rank; ++n) start = decay(dereference(start));
    const Value cell = dereference(start);
    if (!cell.as<Cell>() || cell.as<Cell>()->read->operands.empty()) refuse(Message::PointerUse);
    return cell.as<Cell>()->read;
  };
  const ir::Type type = first_cell(first)->type;
  const ir::Type other = first_cell(second)->type;
  if (measured.value_or(type) != type || (name == "memcpy" && other != type))
    refuse(Message::PointerUse);
  if (counts.empty())
    counts.push_back(name.starts_with("mem") ? element_count(number(source->getArg(2)), type)
                     : name.ends_with("_n")  ? count_argument(1)
                                             : distance(first, pointer(1)));

  // A block may run on from one row of an array into the next, which a subscript may not.
  for (const Value* start : {&first, &second}) {
    const ir::Symbol& field = region_[first_cell(*start)->symbol];
    const auto* row = start->as<Pointer>();
    if (!row && (rank > 1 || ir::inner_axes(field) > 0 || !field.path.back().member.empty()))
      refuse(Message::PointerUse);
    for (std::size_t n = 0; row && n < rank; ++n) {
      const std::size_t axis = row->index.size() + n;
      const auto& extent = field.axes[axis].extent;
      if (axis > 0 &&
          ((n == 0 && row->offset) || !extent || ir::constant_difference(*extent, counts[n]) != 0))
        refuse(Message::PointerUse);
    }
  }
  for (Expr& count : counts) count = pin("count", count);

  Expr value = is_copy ? Expr() : number(source->getArg(name == "memset" ? 1 : 2));
  if (name == "memset" && ir::constant_value(value) != 0) {
    const std::int64_t byte = ir::constant_value(value).value_or(0) & 255;
    if (!type.is_integer() || (type.bits > 8 && byte != 255))
      refuse(Message::Expression, "'memset' with this byte");
    if (type.bits > 8) value = ir::integer(-1);
  }
  value = pin("fill", value);
  const std::function<void(const Value&, const Value&, std::size_t)> over =
      [&](const Value& to, const Value& from, std::size_t axis) {
        for_each_element(counts[axis], [&](const Expr& item) {
          if (axis + 1 < rank)
            over(decay(element(to, item)), decay(element(from, item)), axis + 1);
          else
            assign(element(to, item), is_copy ? number(element(from, item)) : value);
        });
      };
  over(name == "memcpy" ? first : second, name == "memcpy" ? second : first, 0);
  return {};
}

}  // namespace stencilcc::frontend
