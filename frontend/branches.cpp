// `if` statements, with two kinds of branch that need not be translated: one that ends the program,
// and an optional one, such as a timer, whose condition is known on entry.
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "frontend/builder.h"
#include "ir/analysis/dependence.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using clang::CallExpr;
using ir::Op;
using llvm::dyn_cast;

namespace {

void add_conjuncts(const ir::Expr& test, std::vector<ir::Expr>& terms) {
  if (test->op != Op::And) return terms.push_back(test);
  for (const ir::Expr& part : test->operands) add_conjuncts(part, terms);
}

bool names(const Unit& unit, const clang::Expr* expr, llvm::StringRef name) {
  const auto* reference = dyn_cast<clang::DeclRefExpr>(expr->IgnoreParenImpCasts());
  return reference && unit.is_system(reference->getDecl()) &&
         reference->getDecl()->getNameAsString() == name;
}

// Plain lines of text.
std::optional<std::string> text_in(const clang::Expr* expr) {
  const auto* literal = dyn_cast<clang::StringLiteral>(expr->IgnoreParenImpCasts());
  if (!literal || !literal->isOrdinary() ||
      !llvm::all_of(literal->getString(), [](char c) { return c == '\n' || llvm::isPrint(c); }))
    return std::nullopt;
  return literal->getString().str();
}

// `std::cerr << "text" << std::endl`
bool add_insertions(const Unit& unit, const clang::Expr* expr, std::string& error) {
  if (names(unit, expr, "cerr")) return true;
  const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr->IgnoreParenImpCasts());
  if (!call || library_name(unit, call) != "operator<<" ||
      !add_insertions(unit, call->getArg(0), error))
    return false;
  const auto text = names(unit, call->getArg(1), "endl") ? "\n" : text_in(call->getArg(1));
  error += text.value_or("");
  return text.has_value();
}

// Whether the call writes a fixed text, which it then adds.
bool add_message(const Unit& unit, const CallExpr* call, ir::Exit& exit) {
  const std::string name = library_name(unit, call);
  if (name == "operator<<") return add_insertions(unit, call, exit.error);
  const bool names_stream = name == "fprintf" || name == "fputs";
  if ((!names_stream && name != "printf" && name != "puts") ||
      call->getNumArgs() != (names_stream ? 2 : 1))
    return false;
  const auto text = text_in(call->getArg(name == "fprintf" ? 1 : 0));
  const clang::Expr* stream = names_stream ? call->getArg(name == "fprintf" ? 0 : 1) : nullptr;
  const bool is_error = stream && names(unit, stream, "stderr");
  if (!text || (name.ends_with("printf") && text->find('%') != std::string::npos) ||
      (stream && !is_error && !names(unit, stream, "stdout")))
    return false;
  (is_error ? exit.error : exit.output) += *text + (name == "puts" ? "\n" : "");
  return true;
}

// Timers and reports call something, or leave. A branch that manages memory, or stores real numbers
// to an array in a loop, is part of the model.
bool may_be_a_report(const Unit& unit, const clang::Stmt* branch) {
  const auto is_store = [](const clang::Stmt* stmt) {
    const auto* assignment = dyn_cast<clang::BinaryOperator>(stmt);
    return assignment && assignment->isAssignmentOp() && assignment->getType()->isFloatingType() &&
           contains(assignment->getLHS(), [](const clang::Stmt* part) {
             return llvm::isa<clang::ArraySubscriptExpr, clang::UnaryOperator, CallExpr>(part);
           });
  };
  const auto is_work = [&](const clang::Stmt* stmt) {
    if (const auto* call = dyn_cast<CallExpr>(stmt)) return library_name(unit, call) == "free";
    return llvm::isa<clang::CXXDeleteExpr>(stmt) || (is_loop(stmt) && contains(stmt, is_store));
  };
  const auto is_call = [](const clang::Stmt* stmt) {
    return llvm::isa<CallExpr, clang::CXXThrowExpr, clang::ReturnStmt, clang::GotoStmt>(stmt);
  };
  return contains(branch, is_call) && !contains(branch, is_work);
}

}  // namespace

void Builder::if_statement(const clang::IfStmt* source) {
  if (source->isConsteval()) refuse(Message::Statement, "'if consteval'");
  if (source->getInit()) statement(source->getInit());
  if (source->getConditionVariable()) declaration(source->getConditionVariable());
  if (const auto taken = source->getNondiscardedCase(unit_.context)) {
    premises_.rely_on_names(source->getCond());
    return append(block(*taken));
  }
  const Expr test = condition(source->getCond());
  if (const auto exit = exit_in(source->getThen())) {
    emit(ir::Assert{ir::negation(test), exit});
    return append(block(source->getElse()));
  }
  // Two branches with nests are better off as sites of their own.
  const bool may_be_optional =
      unit_.for_host && !surroundings_.is_inner && !unit_.only_regions &&
      !(contains(source->getThen(), is_loop) && contains(source->getElse(), is_loop));
  const std::size_t before = optional_.size();
  ir::If result{test, branch(source->getThen(), test, may_be_optional),
                branch(source->getElse(), ir::negation(test), may_be_optional)};
  if (optional_.size() == before || !result.then_body.empty() || !result.else_body.empty())
    emit(std::move(result));
}

ir::Block Builder::branch(const clang::Stmt* source, const Expr& taken, bool may_be_optional) {
  const std::size_t loops = frames_.back().loops.size();
  const std::size_t others = optional_.size();
  try {
    return block(source);
  } catch (const Refusal& refusal) {
    std::vector<Expr> terms;
    add_conjuncts(with_values(taken), terms);
    std::erase_if(terms, [&](const Expr& term) {
      return ir::constant_value(term).value_or(0) != 0 || ir::any(term, [&](const Expr& node) {
               if (node->op == Op::Read)
                 return !origins_.contains(node->symbol) || !node->operands.empty();
               return node->op == Op::Call || node->op == Op::Divide || node->op == Op::Remainder;
             });
    });
    if (!may_be_optional || terms.empty() || refusal.message == Message::Limit ||
        !may_be_a_report(unit_, source))
      throw;
    frames_.back().loops.resize(loops);
    optional_.erase(optional_.begin() + std::ptrdiff_t(others), optional_.end());
    optional_.push_back({std::move(terms), refusal, unit_.extent(source)});
    return {};
  }
}

// Set if the statement writes fixed texts, and then calls `abort`, or `exit` with a constant.
std::optional<ir::Exit> Builder::exit_in(const clang::Stmt* source) {
  std::vector<const CallExpr*> calls;
  for (const clang::Stmt* stmt :
       llvm::isa<clang::CompoundStmt>(source) ? parts_of(source) : std::vector{source}) {
    const auto* expr = dyn_cast<clang::Expr>(stmt);
    calls.push_back(expr ? dyn_cast<CallExpr>(expr->IgnoreImplicit()) : nullptr);
  }
  if (!unit_.for_host || calls.empty() || llvm::is_contained(calls, nullptr)) return std::nullopt;
  ir::Exit exit;
  const std::string last = library_name(unit_, calls.back());
  if (last == "exit" && calls.back()->getArg(0)->isIntegerConstantExpr(unit_.context)) {
    const auto status = ir::constant_value(number(calls.back()->getArg(0)));
    if (!status) return std::nullopt;
    exit.status = static_cast<int>(*status);
  } else if (last != "abort") {
    return std::nullopt;
  }
  for (const CallExpr* call : llvm::drop_end(calls))
    if (!add_message(unit_, call, exit)) return std::nullopt;
  return exit;
}

void Builder::decline_optional_statements() {
  const std::set<SymbolId> stored = ir::assigned(region_.body);
  const auto changes = [&](const Expr& node) {
    return node->op == Op::Read &&
           (swapped_.contains(properties_.contains(node->symbol) ? properties_.at(node->symbol)
                                                                 : node->symbol) ||
            std::ranges::any_of(
                stored, [&](SymbolId id) { return ir::may_overlap(region_, id, node->symbol); }));
  };
  const ir::Uses used = ir::uses(region_.body);
  // One that sets what the nests use is part of the work.
  const auto prepares = [&](Extent extent) {
    return std::ranges::any_of(origins_, [&](const auto& entry) {
      return used.contains(entry.first) && entry.second.variable &&
             entry.second.variable->getType()->isPointerType() &&
             usage_.changes_in(entry.second.variable, extent);
    });
  };
  for (const auto& [terms, refusal, extent] : optional_) {
    Expr is_on = ir::boolean(true);
    for (const Expr& term : terms)
      if (!ir::any(term, changes)) is_on = ir::both(is_on, term);
    if (is_on == ir::boolean(true) || prepares(extent)) throw Refusal(refusal);
    region_.decline_if(is_on);
  }
}

}  // namespace stencilcc::frontend
