#include "frontend/workload.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cmath>

#include <clang/AST/ExprCXX.h>
#include <llvm/Support/Regex.h>
#include "frontend/instances.h"
#include "frontend/lambda_loops.h"
#include "frontend/mentions.h"
#include "frontend/requests.h"
#include "ir/intrinsics.h"

namespace stencilcc::frontend {
namespace {

using namespace clang;

// Sizes are mostly read at run time, so a loop counts as running along one axis of a grid, or else
// over a few things, such as neighbours or tracers.
constexpr double along_axis = 100;
constexpr double over_few = 4;
constexpr int most_axes = 3;
constexpr std::size_t least_steps = 4;

int loop_depth(const Stmt* stmt) {
  int deepest = 0;
  for (const Stmt* part : parts_of(stmt)) deepest = std::max(deepest, loop_depth(part));
  return deepest + (is_loop(stmt) ? 1 : 0);
}

// Whether the bound is named after something of which models have few.
bool names_few(const Expr* bound, bool looks_back = true) {
  static const llvm::Regex few("halo|ghost|radius|comp|var|tracer|species|stage|dim$|order",
                               llvm::Regex::IgnoreCase);
  const auto is_named = [&](const Stmt* part) {
    const auto* member = dyn_cast<MemberExpr>(part);
    const NamedDecl* decl = member ? member->getMemberDecl() : variable_of(dyn_cast<Expr>(part));
    const auto* local = dyn_cast_or_null<VarDecl>(decl);
    return decl && (few.match(decl->getNameAsString()) ||
                    (looks_back && local && local->isLocalVarDecl() && local->getInit() &&
                     names_few(local->getInit(), false)));
  };
  return contains(bound, is_named) && !contains(bound, llvm::IsaPred<BinaryOperator>);
}

// Whether the counter picks elements or goes to calls. Otherwise its loop only repeats.
bool is_index(const VarDecl* counter, const Stmt* body) {
  const auto is_counter = [&](const Stmt* part) {
    return variable_of(dyn_cast<Expr>(part)) == counter;
  };
  return !counter || contains(body, [&](const Stmt* part) {
    const auto* call = dyn_cast<CallExpr>(part);
    const auto* store = dyn_cast<BinaryOperator>(part);
    // A message may give the number of the step.
    const bool uses = isa<ArraySubscriptExpr, DeclStmt>(part) ||
                      (store && store->isAssignmentOp()) ||
                      (call && call->getDirectCallee() && !call->getDirectCallee()->isVariadic());
    return uses && contains(part, is_counter);
  });
}

class Guesser {
 public:
  Guesser(const Unit& unit, const FunctionDecl* function, Routine& routine)
      : unit_(&unit),
        text_(unit.extent(function->getBody())),
        routine_(&routine),
        is_main_(function->isMain()) {}

  void walk(const Stmt* stmt, double times) {
    if (!stmt) return;
    const Position at = unit_->position(stmt->getBeginLoc());
    const llvm::SaveAndRestore place(
        line_, text_.holds(at)
                   ? static_cast<int>(unit_->sources.getExpansionLineNumber(location_of(at)))
                   : line_);
    if (is_loop(stmt)) {
      const double trips = std::max(trips_of(stmt) / step_of(stmt), 1.0);
      routine_->has_nest |= trips * own_trips_ >= along_axis / 2;
      const llvm::SaveAndRestore inner(own_trips_, own_trips_ * trips);
      const Stmt* body = isa<DoStmt>(stmt) ? cast<DoStmt>(stmt)->getBody() : parts_of(stmt).back();
      const auto* counted = dyn_cast<ForStmt>(stmt);
      for (const Stmt* part : parts_of(stmt))
        walk(part,
             part == body || (!counted && !isa<CXXForRangeStmt>(stmt)) ? times * trips : times);
    } else if (const auto* branch = dyn_cast<IfStmt>(stmt)) {
      // Output is written every so many steps.
      const double share =
          contains(branch->getCond(), is_remainder) && !branch->getElse() ? 0.05 : 0.5;
      for (const Stmt* part : parts_of(stmt))
        walk(part, part == branch->getThen() || part == branch->getElse() ? times * share : times);
    } else if (const auto* call = dyn_cast<CallExpr>(stmt)) {
      walk_call(call, times);
    } else {
      work[{line_, ""}] += times * price(stmt);
      if (const auto* made = dyn_cast<CXXConstructExpr>(stmt))
        note_call(made->getConstructor(), times);
      // A function whose address is taken may be called at each step.
      if (const auto* name = dyn_cast<DeclRefExpr>(stmt))
        note_call(dyn_cast<FunctionDecl>(name->getDecl()), times * along_axis / 2);
      for (const Stmt* part : parts_of(stmt)) walk(part, times);
    }
  }

  std::map<std::pair<int, std::string>, double> work;

 private:
  static bool is_remainder(const Stmt* stmt) {
    return isa<BinaryOperator>(stmt) && cast<BinaryOperator>(stmt)->getOpcode() == BO_Rem;
  }

  static double price(const Stmt* stmt) {
    const auto* binary = dyn_cast<BinaryOperator>(stmt);
    if (!binary) return isa<ArraySubscriptExpr>(stmt) ? 1 : 0;
    if (!binary->getType()->isFloatingType()) return 0.25;
    return binary->getOpcode() == BO_Div || binary->getOpcode() == BO_DivAssign ? 6 : 1;
  }

  [[nodiscard]] std::optional<double> constant(const Expr* expr) const {
    Expr::EvalResult result;
    if (!expr || expr->isValueDependent() || !expr->EvaluateAsInt(result, unit_->context))
      return std::nullopt;
    return result.Val.getInt().roundToDouble(result.Val.getInt().isSigned());
  }

  [[nodiscard]] double step_of(const Stmt* loop) const {
    const auto* step = isa<ForStmt>(loop)
                           ? dyn_cast_or_null<CompoundAssignOperator>(cast<ForStmt>(loop)->getInc())
                           : nullptr;
    return std::max(std::abs(constant(step ? step->getRHS() : nullptr).value_or(1)), 1.0);
  }

  // How many lengths are multiplied in a bound, as in `nx * ny`.
  [[nodiscard]] int factors(const Expr* bound, int depth = 0) const {
    bound = bound->IgnoreParenCasts();
    if (constant(bound)) return 0;
    if (const auto* binary = dyn_cast<BinaryOperator>(bound)) {
      const int left = factors(binary->getLHS(), depth);
      const int right = factors(binary->getRHS(), depth);
      return binary->getOpcode() == BO_Mul ? left + right : std::max(left, right);
    }
    const VarDecl* variable = variable_of(bound);
    return variable && variable->isLocalVarDecl() && variable->getInit() && depth < most_axes
               ? std::max(factors(variable->getInit(), depth + 1), 1)
               : 1;
  }

  // How many different functions of the user's a loop calls for their effects. A time loop has
  // several.
  [[nodiscard]] std::size_t steps_in(const Stmt* loop) const {
    std::set<const FunctionDecl*> steps;
    contains(loop, [&](const Stmt* part) {
      if (isa<CompoundStmt, IfStmt>(part))
        for (const Stmt* stmt : parts_of(part))
          if (const auto* call = dyn_cast<CallExpr>(stmt);
              call && call->getDirectCallee() && !unit_->is_system(call->getDirectCallee()))
            steps.insert(call->getDirectCallee());
      return false;
    });
    return steps.size();
  }

  [[nodiscard]] double trips_of(const Stmt* loop) const {
    const auto* counted = dyn_cast<ForStmt>(loop);
    const double repeats =
        own_trips_ == 1 && (is_main_ || steps_in(loop) >= least_steps) ? along_axis : over_few;
    if (!counted && !isa<CXXForRangeStmt>(loop)) return repeats;
    if (!counted)
      if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(
              cast<CXXForRangeStmt>(loop)->getRangeInit()->IgnoreImplicit()))
        return static_cast<double>(parts_of(list->getSubExpr()->IgnoreImplicit()).size());
    const double usual = loop_depth(loop) > most_axes && own_trips_ > 1 ? over_few : along_axis;
    const auto* test = counted && counted->getCond()
                           ? dyn_cast<BinaryOperator>(counted->getCond()->IgnoreParenImpCasts())
                           : nullptr;
    if (!test || !test->isComparisonOp())
      return counted                                                  ? repeats
             : names_few(cast<CXXForRangeStmt>(loop)->getRangeInit()) ? over_few
                                                                      : usual;

    const Expr* first = nullptr;
    if (const auto* start = dyn_cast_or_null<BinaryOperator>(counted->getInit());
        start && start->isAssignmentOp())
      first = start->getRHS();
    if (const auto* group = dyn_cast_or_null<DeclStmt>(counted->getInit());
        group && isa<VarDecl>(*group->decl_begin()))
      first = cast<VarDecl>(*group->decl_begin())->getInit();
    if (const auto from = constant(first), to = constant(test->getRHS()); from && to)
      return std::max(std::abs(*to - *from) +
                          (test->getOpcode() == BO_LE || test->getOpcode() == BO_GE ? 1 : 0),
                      1.0);
    if (names_few(test->getRHS())) return over_few;
    if (!is_index(variable_of(test->getLHS()), counted->getBody())) return repeats;
    // Such as a row of a sparse matrix.
    const auto shares_variable = [&](const Stmt* part) {
      const VarDecl* variable = variable_of(dyn_cast<Expr>(part));
      return variable && variable->getType()->isIntegerType() &&
             contains(first, [&](const Stmt* other) {
               return variable_of(dyn_cast<Expr>(other)) == variable;
             });
    };
    if (own_trips_ > 1 && contains(test->getRHS(), shares_variable) &&
        contains(test->getRHS(), llvm::IsaPred<ArraySubscriptExpr>))
      return over_few;
    return std::max(
        usual,
        usual == over_few ? 0 : std::pow(along_axis, std::min(factors(test->getRHS()), most_axes)));
  }

  void note_call(const FunctionDecl* callee, double times) {
    if (callee && !unit_->is_system(callee)) work[{line_, function_id(callee)}] += times;
  }

  // A lambda counts where it is written, and not in the loop that it is given to.
  void run(const FunctionDecl* callee, double times) {
    if (!isLambdaCallOperator(callee)) return note_call(callee, times);
    if (!text_.holds(unit_->position(callee->getLocation())) || !running_.insert(callee).second)
      return;
    walk(callee->getBody(), times);
    running_.erase(callee);
  }

  void walk_call(const CallExpr* call, double times) {
    const FunctionDecl* callee = call->getDirectCallee();
    const bool loops = is_lambda_loop(call);
    for (const Expr* argument : call->arguments()) {
      walk(argument, times);
      const CXXMethodDecl* body = call_operator(argument->getType());
      if (!body || body == callee ||
          !(body->getParent()->isLambda() ||
            (argument != call->getArg(0) && library_loop_of(call) != LibraryLoop::None)))
        continue;
      const auto indices = llvm::count_if(body->parameters(), [](const ParmVarDecl* parameter) {
        return parameter->getType().getNonReferenceType()->isIntegerType();
      });
      const double trips =
          loops ? std::pow(along_axis, std::clamp<long>(indices, 1, most_axes)) : 1;
      routine_->has_nest |= loops && (!body->getParent()->isLambda() ||
                                      text_.holds(unit_->position(body->getLocation())));
      const llvm::SaveAndRestore inner(own_trips_, own_trips_ * trips);
      run(body, times * trips);
    }
    if (const auto* method = dyn_cast<CXXMemberCallExpr>(call))
      walk(method->getImplicitObjectArgument(), times);
    if (!callee || loops) return;
    run(callee, times);
    if (!unit_->is_system(callee)) return;
    const ir::Family family = ir::info(ir::intrinsic_named(callee->getNameAsString())).family;
    work[{line_, ""}] += times * (family == ir::Family::Inexact ? 30
                                  : family == ir::Family::Root  ? 10
                                                                : 1);
  }

  const Unit* unit_;
  Extent text_;
  Routine* routine_;
  bool is_main_;
  int line_ = 0;
  double own_trips_ = 1;  // Of the function's own loops around this place.
  std::set<const FunctionDecl*> running_;
};

void add_overridden(const CXXMethodDecl* method, std::vector<std::string>& ids) {
  for (const CXXMethodDecl* base : method->overridden_methods()) {
    ids.push_back(function_id(base));
    add_overridden(base, ids);
  }
}

}  // namespace

Routine outline_of(const Unit& unit, const FunctionDecl* function) {
  const SourceLocation place = unit.sources.getExpansionLoc(function->getBody()->getBeginLoc());
  Routine routine{.id = function_id(function),
                  .name = qualified_name(written(function)),
                  .file = unit.sources.getFilename(place).str(),
                  .line = static_cast<int>(
                      unit.sources.getExpansionLineNumber(written(function)->getLocation()))};
  if (const auto* method = dyn_cast<CXXMethodDecl>(function))
    add_overridden(method, routine.overridden);
  Guesser guesser(unit, function, routine);
  guesser.walk(function->getBody(), 1);
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function))
    for (const CXXCtorInitializer* entry : constructor->inits()) guesser.walk(entry->getInit(), 1);
  for (const auto& [key, amount] : guesser.work)
    if (amount > 0) routine.work.push_back({key.first, key.second, amount});
  // Its loops count where their bodies are written.
  routine.has_nest &= !takes_lambda(function);
  return routine;
}

}  // namespace stencilcc::frontend
