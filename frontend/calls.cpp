// Inlines functions and lambdas.
#include <clang/AST/Attr.h>
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>

#include <clang/AST/ASTLambda.h>
#include "frontend/builder.h"
#include "frontend/instances.h"
#include "frontend/jumps.h"
#include "frontend/lambda_loops.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using clang::QualType;
using clang::VarDecl;
using ir::Op;
using llvm::dyn_cast;
using llvm::isa;

namespace {

constexpr std::size_t deepest_inlining = 64;

// A larger argument gets a name, or nested calls could double the expression at each level.
bool is_small(const ir::Expr& expr) {
  int nodes = 0;
  return !ir::any(expr, [&](const ir::Expr&) { return ++nodes > 100; });
}

bool is_leaf(const ir::Expr& expr) {
  if (expr->op == Op::Convert || expr->op == Op::Negate) return is_leaf(expr->operands[0]);
  return expr->op == Op::Literal || expr->op == Op::Constant || expr->op == Op::Read;
}

// The standard library's classes differ from one implementation to the next, so only the plainest
// of its functions are followed.
bool is_followed(const clang::FunctionDecl* function) {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(function);
  const clang::NamedDecl* named =
      method ? static_cast<const clang::NamedDecl*>(method->getParent()) : function;
  return !named->isInStdNamespace() ||
         llvm::is_contained({"pair", "tuple", "get", "make_pair", "make_tuple", "tie", "bit_cast",
                             "valarray", "__shared_ptr", "__shared_ptr_access", "shared_ptr"},
                            named->getNameAsString());
}

int count_returns(const clang::Stmt* stmt) {
  int count = isa<clang::ReturnStmt>(stmt) ? 1 : 0;
  for (const clang::Stmt* part : parts_of(stmt)) count += count_returns(part);
  return count;
}

}  // namespace

void Builder::check_nesting(const clang::FunctionDecl* callee) const {
  if (!is_followed(callee) && !unit_.is_system(frames_.back().function))
    refuse(Message::Expression, "'" + callee->getNameAsString() + "'");
  if (llvm::is_contained(llvm::map_range(frames_, std::mem_fn(&Frame::function)), callee))
    refuse(Message::Recursion, callee->getNameAsString());
  if (frames_.size() > deepest_inlining) refuse(Message::Limit, "64 nested calls");
}

Value Builder::call(const clang::CallExpr* source) {
  const clang::FunctionDecl* callee = source->getDirectCallee();
  if (!callee) refuse(Message::IndirectCall);
  if (auto value = openmp_call(source)) return *value;
  if (auto value = framework_call(source)) return *value;
  if (auto value = mdspan_call(source)) return *value;
  if (auto value = library_call(source)) return *value;
  std::string name = callee->getNameAsString();
  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  if (method && method->isVirtual() && !method->hasAttr<clang::FinalAttr>() &&
      !method->getParent()->isEffectivelyFinal())
    refuse(Message::IndirectCall);
  if (method && method->isTrivial() && isa<clang::CXXOperatorCallExpr>(source) &&
      method->getOverloadedOperator() == clang::OO_Equal) {
    const auto parts = operands({source->getArg(1), source->getArg(0)});
    return assign_record(parts[1], parts[0], source->getType());
  }
  const clang::FunctionDecl* definition = nullptr;
  if (!callee->hasBody(definition) || !definition->getBody() || definition->isWeak())
    refuse(Message::UnseenFunction, name);
  if (definition->isVariadic()) refuse(Message::Expression, "'" + name + "'");
  check_nesting(definition);

  std::vector<const clang::Expr*> written(source->arg_begin(), source->arg_end());
  const auto* through_member = dyn_cast<clang::CXXMemberCallExpr>(source);
  if (through_member) written.insert(written.begin(), through_member->getImplicitObjectArgument());
  const bool has_object = method && method->isImplicitObjectMemberFunction();
  if (written.size() != definition->getNumParams() + (has_object ? 1 : 0))
    refuse(Message::Expression, "this call");
  std::vector<Value> arguments = operands(written);

  Frame frame{.function = definition, .call = current_};
  if (has_object) {
    const clang::Expr* object = written.front();
    if (!callee->getIdentifier()) name = variable_of(object) ? variable_of(object)->getName() : "";
    const Value self =
        object->getType()->isPointerType() ? dereference(arguments.front()) : arguments.front();
    if (method->getParent()->isLambda()) {
      if (!self.as<Closure>()) refuse(Message::IndirectCall);
      frame.copies = self.as<Closure>()->copies;
      frame.self = self.as<Closure>()->self;
    } else {
      frame.self = share(self);
    }
    arguments.erase(arguments.begin());
    written.erase(written.begin());
  } else if (!callee->getIdentifier()) {
    name.clear();
  }
  premises_.rely_on(definition);
  return inline_call(source, std::move(frame), arguments, written, name.empty() ? "value" : name);
}

// What a library's loop calls, if `body` is the lambda or the functor that it is given.
const clang::FunctionDecl* Builder::body_function(const clang::Expr* body, std::size_t parameters) {
  const clang::CXXMethodDecl* method = call_operator(body->getType());
  if (!method || method->isVirtual() || !(method->isConst() || method->getParent()->isLambda()))
    refuse(Message::IndirectCall);
  const clang::FunctionDecl* definition = method->getDefinition();
  if (!definition || !definition->getBody()) refuse(Message::UnseenFunction, "operator()");
  if (definition->getNumParams() != parameters) refuse(Message::Expression, "this call");
  return definition;
}

// Inlines a method on a library's behalf.
Value Builder::call_body(const clang::CallExpr* source, const clang::FunctionDecl* callee,
                         const Value& object, const std::vector<Value>& arguments) {
  check_nesting(callee);
  premises_.rely_on(callee);
  for (const auto& [parameter, argument] : llvm::zip(callee->parameters(), arguments))
    check_binding(parameter->getType(), argument);
  Frame frame{.function = callee, .call = current_, .self = share(object)};
  if (clang::isLambdaCallOperator(callee)) {
    if (!object.as<Closure>()) refuse(Message::IndirectCall);
    frame.copies = object.as<Closure>()->copies;
    frame.self = object.as<Closure>()->self;
  }
  return inline_call(source, std::move(frame), arguments,
                     std::vector<const clang::Expr*>(arguments.size(), source), "value");
}

Value Builder::inline_call(const clang::Expr* source, Frame frame,
                           const std::vector<Value>& arguments,
                           llvm::ArrayRef<const clang::Expr*> written, const std::string& name) {
  const clang::FunctionDecl* function = frame.function;
  std::vector<Expr> point;
  for (const Value& argument : arguments)
    if (argument.as<Number>()) point.push_back(number(argument));
  frame.suffix = ir::name_at(region_, "", point);

  // Arguments are first put in place of the parameters as they are, which is right if the body
  // turns out to change nothing that they read.
  const bool optimistic = !impure_.contains(function);
  std::vector<Expr> borrowed;
  Value result;
  ir::Block statements = nested([&] {
    frames_.push_back(frame);
    const auto leave = llvm::make_scope_exit([&] { frames_.pop_back(); });
    scoped([&] {
      std::vector<Expr>* const loans = optimistic ? &borrowed : nullptr;
      if (frame.self) frames_.back().self = share(hold("self", *frame.self, loans));
      for (const auto& [parameter, argument, text] :
           llvm::zip(function->parameters(), arguments, written))
        bind(parameter, pass(parameter, argument, text, loans));
      result = inline_body(name);
    });
  });
  const auto changed = ir::assigned(statements);
  if (std::ranges::any_of(borrowed, [&](const Expr& expr) { return may_change(expr, changed); })) {
    impure_.insert(function);
    return inline_call(source, std::move(frame), arguments, written, name);
  }
  keep_clauses(function, arguments, statements);
  append(std::move(statements));

  const auto* value = result.as<Number>();
  if (!value || source->isGLValue()) return result;
  const bool floating = !value->expr->type.is_integer() && value->expr->type != ir::bool_type();
  if ((floating && guard_depth_ == 0 && !is_leaf(value->expr)) || !is_small(value->expr))
    return {Number{declare(name + frame.suffix, value->expr)}};
  return result;
}

// What the annotation of an inlined kernel says about its own parameters and variables.
void Builder::keep_clauses(const clang::FunctionDecl* callee, const std::vector<Value>& arguments,
                           ir::Block& body) {
  const auto found = kernel_.others.find(written(callee));
  if (found == kernel_.others.end()) return;
  const Pragma& pragma = *found->second;
  keep_catalog_clauses(pragma, callee, arguments, body);
  std::map<SymbolId, bool> is_scratch;
  for (const auto& [parameter, argument] : llvm::zip(callee->parameters(), arguments))
    if (const auto* pointer = argument.as<Pointer>())
      is_scratch.try_emplace(pointer->field, true).first->second &=
          llvm::is_contained(pragma.scratch, parameter->getName());
  ir::visit(body, [&](const ir::Stmt& stmt) {
    const auto* store = stmt.as<ir::Assign>();
    if (!store) return;
    const SymbolId id = store->target->symbol;
    // The callee may also reach a global or a member by its own name.
    const auto* origin = llvm::dyn_cast_or_null<VarDecl>(source_of(id));
    if (is_scratch[id] && origin && origin->hasLocalStorage())
      scratch_stores_.emplace(&*store->target, store->target);
    if (origin && origin->getDeclContext() == callee &&
        pragma.reductions.contains(origin->getNameAsString()))
      permit_regrouping(origin, pragma.reductions.at(origin->getNameAsString()), stmt);
  });
}

Value Builder::inline_body(const std::string& name) {
  Frame& frame = frames_.back();
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(frame.function))
    return initial_members(constructor);
  const auto* body = dyn_cast<clang::CompoundStmt>(frame.function->getBody());
  if (!body) refuse(Message::Statement, "'try'");
  const QualType type = frame.function->getReturnType();
  const Statements statements(body->body_begin(), body->body_end());
  // The one `return` may be what a constant has chosen. A reference cannot be chosen later.
  const clang::Stmt* ending = body->body_back();
  while (const auto* branch = dyn_cast_or_null<clang::IfStmt>(ending)) {
    if (branch->getInit() || branch->getConditionVariable() || !branch->getCond()) break;
    const auto test = branch->isConstexpr() || type->isReferenceType()
                          ? branch->getCond()->getIntegerConstantExpr(unit_.context)
                          : std::nullopt;
    if (!test) break;
    premises_.rely_on_names(branch->getCond());
    ending = test->isZero() ? branch->getElse() : branch->getThen();
    if (const auto* braces = dyn_cast_or_null<clang::CompoundStmt>(ending);
        braces && braces->size() == 1)
      ending = braces->body_back();
  }
  const auto* last = dyn_cast_or_null<clang::ReturnStmt>(ending);
  if (last && last->getRetValue() && !type->isVoidType() &&
      llvm::none_of(statements.drop_back(), count_returns)) {
    sequence(statements.drop_back());
    const Value result = evaluate(last->getRetValue());
    if (type->isReferenceType() || !type->isRecordType() || scope_.type(type))
      return type->isReferenceType() ? result : load(result);
    return copy(name, type, result, /*constant=*/true);
  }

  if (type->isReferenceType() || type->isPointerType()) refuse(Message::PointerUse);
  frame.returned = add_local("returned", ir::bool_type());
  std::optional<SymbolId> result;
  if (scope_.type(type)) result = add_local(name + frame.suffix, type_of(type));
  if (!type->isVoidType())
    frame.result = share(result ? Value{Cell{region_.read(*result)}}
                                : blank_record(name + frame.suffix, type));
  ir::Block inner = nested([&] { sequence(statements); });
  honour_jumps(region_, inner, *frame.returned);
  const bool flagged = settle_flag(inner, *frame.returned, location_);
  // With a flag, the compiler could not see that the result is always set.
  if (result) {
    const Expr zero = ir::convert(ir::integer(0), region_[*result].type);
    emit(ir::Declare{*result, flagged ? std::optional(zero) : std::nullopt});
  }
  append(std::move(inner));
  return frame.result ? load(*frame.result) : Value{};
}

void Builder::return_statement(const clang::ReturnStmt* source) {
  const Frame& frame = frames_.back();
  if (!frame.returned) refuse(Message::Jump, "return");
  if (const clang::Expr* value = source->getRetValue()) {
    if (frame.result)
      assign_record(*frame.result, evaluate(value), frame.function->getReturnType());
    if (!frame.result) discard(value);
  }
  jump(*frame.returned);
}

Value Builder::pass(const clang::ParmVarDecl* parameter, const Value& argument,
                    const clang::Expr* written, std::vector<Expr>* borrowed) {
  const std::string name = parameter->getNameAsString() + frames_.back().suffix;
  const QualType type = parameter->getType();
  const bool constant = type->isReferenceType() || usage_.never_changes(parameter);
  if (type->isPointerType() && !constant) return moving_pointer(parameter, argument);

  if (type->isReferenceType() && !argument.as<Number>() && is_temporary(written))
    return copy(name, type.getNonReferenceType(), argument,
                type.getNonReferenceType().isConstQualified());
  if (type->isPointerType() || (type->isReferenceType() && !argument.as<Number>()))
    return hold(name, argument, borrowed);
  if (!constant || !scope_.type(type.getNonReferenceType()))
    return copy(name, type, argument, constant);

  // A function without a prototype gets its arguments as they are.
  const Expr value = ir::convert(number(argument), type_of(type.getNonReferenceType()));
  // A reference to `c ? a : b` would see later stores to either.
  const bool aliased = type->isReferenceType() && !is_stable(value) && !is_temporary(written);
  int loads = 0;
  ir::visit(value, [&](const Expr& node) {
    loads += node->op == ir::Op::Read && !node->operands.empty() ? 1 : 0;
  });
  const bool is_index = (value->type.is_integer() || value->type == ir::bool_type()) && loads <= 2;
  const bool plain = is_index || is_leaf(value) || guard_depth_ > 0;
  if (aliased || (plain && is_small(value))) {
    if (is_stable(value)) return {Number{value}};
    if (borrowed) borrowed->push_back(value);
    if (borrowed) return {Number{value}};
    if (aliased) refuse(Message::PointerUse);
  }
  return {Number{declare(name, value)}};
}

// The same object or address, with subscripts that later statements cannot change.
// Those in `borrowed` are left as they are, for the caller to check.
Value Builder::hold(const std::string& name, const Value& value, std::vector<Expr>* borrowed) {
  const auto keep = [&](Expr& index) {
    if (!is_small(index)) index = declare(name + "_at", index);
    if (borrowed) borrowed->push_back(index);
    if (!borrowed) index = pin(name + "_at", index);
  };
  if (const auto* cell = value.as<Cell>()) {
    std::vector<Expr> index = cell->read->operands;
    std::ranges::for_each(index, keep);
    return {Cell{cell->read.with(index)}};
  }
  if (const auto* choice = value.as<Choice>())
    return part_of_each(*choice, [&](const Value& each) { return hold(name, each, borrowed); });
  if (const auto* record = value.as<Record>())
    return {part_of_each(*record, [&](const Value& each) {
      return each.as<Number>() ? each : hold(name, each, borrowed);
    })};
  Value result = value;
  if (auto* bytes = std::get_if<Bytes>(&result.is))
    bytes->number = number(hold(name, {Cell{bytes->number}}, borrowed));
  if (auto* array = std::get_if<Array>(&result.is)) std::ranges::for_each(array->index, keep);
  if (auto* item = std::get_if<Item>(&result.is)) std::ranges::for_each(item->index, keep);
  if (auto* pointer = std::get_if<Pointer>(&result.is)) {
    std::ranges::for_each(pointer->index, keep);
    if (pointer->offset) keep(*pointer->offset);
  }
  if (auto* plain = std::get_if<Number>(&result.is)) plain->expr = pin(name, plain->expr);
  if (auto* address = std::get_if<Address>(&result.is))
    address->target = share(hold(name, *address->target, borrowed));
  return result;
}

Closure Builder::closure(const clang::LambdaExpr* lambda) {
  Closure result{lambda, frames_.back().copies, frames_.back().self};
  if (result.self) result.self = share(hold("self", *result.self));  // It may outlive the call.
  for (const auto& [capture, init] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
    if (capture.getCaptureKind() == clang::LCK_StarThis) {
      if (lambda->isMutable() || !result.self) refuse(Message::Capture, "*this");
      result.self = share(copy("self", init->getType(), *result.self, true));
    }
    if (!capture.capturesVariable()) continue;
    const auto* captured = dyn_cast<VarDecl>(capture.getCapturedVar());
    const std::string name = capture.getCapturedVar()->getNameAsString();
    const bool by_value = capture.getCaptureKind() == clang::LCK_ByCopy;
    if (!captured && !by_value) continue;
    if (!captured || (by_value && lambda->isMutable())) refuse(Message::Capture, name);
    if (captured->isInitCapture()) {
      result.copies[captured] = share(copy(name, captured->getType(), evaluate(init), true));
    } else if (by_value) {
      const QualType type = captured->getType().getNonReferenceType();
      result.copies[captured] = share(copy(name + "_captured", type, variable(captured), true));
    }
  }
  return result;
}

}  // namespace stencilcc::frontend
