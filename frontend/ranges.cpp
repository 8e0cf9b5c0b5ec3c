// Loops over a container or a `std::views::iota`: a range-based `for`, and `std::for_each`.
#include <clang/AST/ExprCXX.h>

#include "frontend/builder.h"
#include "frontend/layout.h"
#include "frontend/loops.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using llvm::dyn_cast;

namespace {

// The type of the integers, if it is a `std::ranges::iota_view` with an end.
clang::QualType iota_integers(clang::QualType type) {
  const auto* view = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(
      type.getNonReferenceType()->getAsCXXRecordDecl());
  if (!view || !llvm::StringRef(view->getQualifiedNameAsString()).ends_with("ranges::iota_view") ||
      !llvm::StringRef(view->getQualifiedNameAsString()).starts_with("std::"))
    return {};
  const clang::QualType first = view->getTemplateArgs()[0].getAsType();
  return first->isIntegerType() && first == view->getTemplateArgs()[1].getAsType()
             ? first
             : clang::QualType();
}

// `range` in `range.begin()`.
const clang::Expr* range_of(const clang::Expr* iterator, llvm::StringRef end) {
  const auto* call = dyn_cast<clang::CXXMemberCallExpr>(iterator->IgnoreUnlessSpelledInSource());
  const clang::CXXMethodDecl* method = call ? call->getMethodDecl() : nullptr;
  return method && method->getIdentifier() && method->getName() == end
             ? call->getImplicitObjectArgument()
             : nullptr;
}

// Where the library calls the lambda, which says how it passes an element.
const clang::CXXOperatorCallExpr* lambda_call_in(const clang::Stmt* stmt) {
  const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(stmt);
  const auto* method =
      call ? llvm::dyn_cast_or_null<clang::CXXMethodDecl>(call->getCalleeDecl()) : nullptr;
  if (method && method->getParent()->isLambda() && call->getNumArgs() == 2) return call;
  for (const clang::Stmt* part : parts_of(stmt))
    if (const auto* found = lambda_call_in(part)) return found;
  return nullptr;
}

}  // namespace

// `std::views::iota(first, end)`, as a struct of those two.
std::optional<Value> Builder::iota_call(const clang::CallExpr* source) {
  const clang::QualType integers = iota_integers(source->getType());
  const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(source);
  if (integers.isNull() || !call || call->getOperator() != clang::OO_Call ||
      call->getNumArgs() != 3)
    return std::nullopt;
  Record result;
  for (const auto& [field, end] : llvm::zip(source->getType()->getAsRecordDecl()->fields(),
                                            operands({call->getArg(1), call->getArg(2)})))
    result.members[field] = share(copy("range", integers, end, /*constant=*/true));
  return Value{result};
}

void Builder::for_each_in(const clang::Expr* source, const std::string& name,
                          llvm::function_ref<void(const Value&)> body) {
  const Value range = hold("row", evaluate(source));
  if (const clang::QualType integers = iota_integers(source->getType()); !integers.isNull()) {
    std::vector<Expr> ends;
    for (const clang::FieldDecl* field : source->getType()->getAsRecordDecl()->fields())
      ends.push_back(pin(name + (ends.empty() ? "_first" : "_end"), number(member(range, field))));
    if (ends.size() != 2) refuse(Message::Type, source->getType().getAsString());
    const SymbolId counter =
        region_.add({.name = name, .type = type_of(integers), .role = ir::Role::Counter});
    stable_.insert(counter);
    if (is_natural(with_values(ends[0]))) natural_.insert(counter);
    emit(ir::Loop{counter, ends[0], ends[1], ir::integer(1),
                  nested([&] { scoped([&] { body({Number{region_.read(counter)}}); }); })});
    return;
  }
  const Value start = decay(range);
  const auto* numbers = start.as<Pointer>();
  for_each_element(bare(size_of(range, type_of(unit_.context.getSizeType()))),
                   [&](const Expr& at) { scoped([&] { body(dereference(advance(start, at))); }); });
  if (numbers ? swapped_.contains(numbers->field) : !swapped_.empty()) refuse(Message::Swap);
}

void Builder::range_loop(const clang::CXXForRangeStmt* source) {
  if (source->getInit() || leaves(source->getBody()))
    refuse(Message::Statement, "leaving a range-based 'for' early");
  if (index_space_loop(source)) return;
  const clang::VarDecl* item = source->getLoopVariable();
  for_each_in(source->getRangeInit(), item->getNameAsString(), [&](const Value& element) {
    const clang::QualType type = item->getType().getNonReferenceType();
    if (item->getType()->isReferenceType() && (element.as<Cell>() || element.as<Number>()) &&
        (type_of(type) != number(element)->type))
      refuse(Message::Expression, "this conversion");
    bind(item, copy(item->getNameAsString(), item->getType(), element, usage_.never_changes(item)));
    append(loop_body(source->getBody(), add_local("done", ir::bool_type())));
  });
  ir::Loop& loop = *block_->back().as<ir::Loop>();
  loop.promised = map_pragma(unit_, source) != nullptr;
  if (unit_.has_catalog) take_map_clauses(source, loop);
}

// `std::for_each(range.begin(), range.end(), lambda)`
Value Builder::for_each_call(const clang::CallExpr* source) {
  const clang::Stmt* library = source->getDirectCallee()->getBody();
  const auto* inner = library && source->getNumArgs() == 3 ? lambda_call_in(library) : nullptr;
  const clang::Expr* range = inner ? range_of(source->getArg(0), "begin") : nullptr;
  if (!range || !variable_of(range) || range->getType()->isPointerType() ||
      variable_of(range) != variable_of(range_of(source->getArg(1), "end")))
    refuse(Message::Expression, "'for_each' over anything but one whole range");
  const Value function = evaluate(source->getArg(2));
  const auto* lambda = function.as<Closure>();
  const clang::FunctionDecl* callee = inner->getDirectCallee()->getDefinition();
  if (!lambda || !callee) refuse(Message::IndirectCall);
  check_nesting(callee);
  premises_.rely_on(callee);
  const clang::ParmVarDecl* parameter = callee->getParamDecl(0);
  for_each_in(
      range, parameter->getName().empty() ? "item" : parameter->getNameAsString(),
      [&](const Value& element) {
        // The library's own code would convert the element.
        const clang::QualType type = parameter->getType().getNonReferenceType();
        if (parameter->getType()->isReferenceType() && element.as<Cell>() &&
            type_of(type) != number(element)->type)
          refuse(Message::Expression, "this conversion");
        inline_call(
            inner,
            {.function = callee, .call = current_, .copies = lambda->copies, .self = lambda->self},
            {element}, {inner->getArg(1)}, "value");
      });
  return function;
}

}  // namespace stencilcc::frontend
