// Loops over a container, a list in braces or a `std::views::iota`: a range-based `for`,
// `std::for_each` and `std::transform`.
#include <clang/AST/ExprCXX.h>

#include "frontend/builder.h"
#include "frontend/layout.h"
#include "frontend/loops.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using llvm::dyn_cast;

namespace {

constexpr unsigned longest_list = 32;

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

void Builder::range_body(const clang::CXXForRangeStmt* source, const Value& element) {
  const clang::VarDecl* item = source->getLoopVariable();
  const bool is_unpacked = llvm::isa<clang::DecompositionDecl>(item);
  check_binding(item->getType(), element);
  bind(item,
       copy(is_unpacked ? "parts" : item->getNameAsString(), item->getType(), element,
            usage_.never_changes(item) && (!is_unpacked || item->getType().isConstQualified())));
  declare_bindings(item);
  append(loop_body(source->getBody(), add_local("done", ir::bool_type())));
}

// `for (int side : {-1, 1})` is unrolled.
void Builder::list_loop(const clang::CXXForRangeStmt* source, const clang::InitListExpr* list) {
  const clang::VarDecl* item = source->getLoopVariable();
  const std::string name = item->getNameAsString();
  const clang::QualType type = list->getType()->getAsArrayTypeUnsafe()->getElementType();
  if (list->getNumInits() > longest_list ||
      !unit_.context.hasSimilarType(type, item->getType().getNonReferenceType()))
    refuse(Message::Statement, "this list in braces");
  std::vector<Value> elements;
  for (const clang::Expr* init : list->inits())
    elements.push_back(copy(name, type, evaluate(init), /*constant=*/true));
  for (const Value& element : elements) {
    ir::Block body = nested([&] { scoped([&] { range_body(source, element); }); });
    // Whole nests are better off as sites of their own than in copies. After a swap, the pointers
    // in the list would go by other names.
    if (ir::loop_depth(body) > 1 || !ir::swapped(body).empty())
      refuse(Message::Statement, "a list in braces around a nest or a swap");
    append(std::move(body));
  }
}

void Builder::range_loop(const clang::CXXForRangeStmt* source) {
  if (source->getInit() || leaves(source->getBody()))
    refuse(Message::Statement, "leaving a range-based 'for' early");
  if (index_space_loop(source)) return;
  if (const auto* braces =
          dyn_cast<clang::CXXStdInitializerListExpr>(source->getRangeInit()->IgnoreImplicit()))
    return list_loop(source,
                     llvm::cast<clang::InitListExpr>(braces->getSubExpr()->IgnoreImplicit()));
  const clang::VarDecl* item = source->getLoopVariable();
  for_each_in(source->getRangeInit(), item->getNameAsString(),
              [&](const Value& element) { range_body(source, element); });
  ir::Loop& loop = *block_->back().as<ir::Loop>();
  loop.promised = map_pragma(unit_, source) != nullptr;
  if (unit_.has_catalog) take_map_clauses(source, loop);
}

// The library's own code would convert the element, and bind the reference to the copy.
void Builder::check_binding(clang::QualType type, const Value& value) {
  if (type->isReferenceType() && value.as<Cell>() &&
      type_of(type.getNonReferenceType()) != number(value)->type)
    refuse(Message::Expression, "this conversion");
}

// `std::for_each(first, last, body)`, or if it `stores`, `std::transform(first, last, [other,] out,
// body)`
Value Builder::algorithm_call(const clang::CallExpr* source, bool stores) {
  llvm::ArrayRef<const clang::Expr*> given(source->getArgs(), source->getNumArgs());
  // Running in order is one of the ways that an execution policy allows.
  if (given[0]->getType().getCanonicalType().getUnqualifiedType() !=
          given[1]->getType().getCanonicalType().getUnqualifiedType() &&
      variable_of(given[0]))
    given = given.drop_front();
  const clang::Expr* body = given.back();
  const std::size_t inputs = stores ? given.size() - 3 : 1;
  const clang::FunctionDecl* callee = body_function(body, inputs);
  Value function = copy("body", body->getType(), evaluate(body), /*constant=*/true);

  const clang::Expr* range = range_of(given[0], "begin");
  if (!stores && variable_of(range) && !range->getType()->isPointerType() &&
      variable_of(range) == variable_of(range_of(given[1], "end"))) {
    const llvm::StringRef name = callee->getParamDecl(0)->getName();
    for_each_in(range, name.empty() ? "item" : name.str(),
                [&](const Value& element) { call_body(source, callee, function, {element}); });
    return function;
  }

  std::vector<Value> starts;
  for (const clang::Expr* start : given.drop_back())
    starts.push_back(hold("start", iterator(start)));
  const Expr count = pin("count", distance(starts[0], starts[1]));
  starts.erase(starts.begin() + 1);
  for_each_element(count, [&](const Expr& at) {
    std::vector<Value> elements;
    elements.reserve(starts.size());
    for (const Value& start : starts) elements.push_back(dereference(advance(start, at)));
    const Value result =
        call_body(source, callee, function, llvm::ArrayRef(elements).take_front(inputs));
    if (stores) assign(elements.back(), number(result));
  });
  if (!swapped_.empty()) refuse(Message::Swap);
  return stores ? Value{} : function;
}

}  // namespace stencilcc::frontend
