#include "frontend/sites.h"

#include <clang/AST/StmtOpenMP.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>

#include "frontend/builder.h"
#include "frontend/edges.h"
#include "frontend/host_uses.h"
#include "frontend/instances.h"
#include "frontend/lambda_loops.h"
#include "frontend/site_shapes.h"
#include "frontend/teams.h"
#include "ir/walk.h"

namespace stencilcc::frontend {
namespace {

using namespace clang;

// The function that this expression calls, if it has a loop.
const FunctionDecl* looping_callee(const Stmt* stmt) {
  const auto* call = dyn_cast<CallExpr>(stmt);
  const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  return callee && !callee->isInStdNamespace() && callee->getBody() &&
                 contains(callee->getBody(), is_loop)
             ? callee
             : nullptr;
}

bool declares_array(const Stmt* stmt) {
  const auto* group = dyn_cast<DeclStmt>(stmt);
  return group && std::ranges::any_of(group->decls(), [](const Decl* decl) {
           const auto* variable = dyn_cast<VarDecl>(decl);
           return variable && variable->hasLocalStorage() &&
                  (variable->getType()->isArrayType() ||
                   !std_argument(variable->getType(), "vector").isNull() ||
                   !std_argument(variable->getType(), "array").isNull());
         });
}

bool moves_data(const Stmt* stmt) {
  const auto* call = dyn_cast<CallExpr>(stmt);
  const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  return callee &&
         llvm::is_contained({"memset", "memcpy", "fill", "fill_n", "copy", "copy_n", "subspan"},
                            callee->getNameAsString());
}

bool always_leaves(const Stmt* stmt) {
  if (const auto* block = dyn_cast<CompoundStmt>(stmt))
    return !block->body_empty() && always_leaves(block->body_back());
  if (const auto* expr = dyn_cast<Expr>(stmt)) {
    const auto* call = dyn_cast<CallExpr>(expr->IgnoreImplicit());
    return isa<CXXThrowExpr>(expr->IgnoreImplicit()) ||
           (call && call->getDirectCallee() && call->getDirectCallee()->isNoReturn());
  }
  return isa<ReturnStmt, BreakStmt, ContinueStmt>(stmt);
}

void note(const Stmt* stmt, Surroundings& around) {
  if (const auto* group = dyn_cast<DeclStmt>(stmt)) {
    const auto add = [&](const NamedDecl* decl) {
      if (!isa<TagDecl>(decl)) around.locals[decl->getNameAsString()] = decl->getUnderlyingDecl();
    };
    for (const Decl* decl : group->decls()) {
      if (const auto* named = dyn_cast<NamedDecl>(decl)) add(named);
      if (const auto* imported = dyn_cast<UsingDecl>(decl))
        llvm::for_each(imported->shadows(), add);
      if (const auto* enumeration = dyn_cast<EnumDecl>(decl))
        llvm::for_each(enumeration->enumerators(), add);
      if (const auto* parts = dyn_cast<DecompositionDecl>(decl))
        llvm::for_each(parts->bindings(), add);
    }
  }
  if (isa<LabelStmt, SwitchCase>(stmt)) note(parts_of(stmt).back(), around);
  if (const auto* branch = dyn_cast<IfStmt>(stmt))
    if (branch->getCond() && !branch->isConstexpr() && always_leaves(branch->getThen()))
      around.guards.push_back({branch->getCond(), false});
}

constexpr int most_called_nests = 16;

// The loops that hold another in the source's text, where a lambda's loop counts as a nest of
// three.
int written_loops(const Stmt* stmt) {
  const auto holds_loop = [](const Stmt* part) { return contains(part, is_loop); };
  int count = is_lambda_loop(stmt)
                  ? 2
                  : static_cast<int>(is_loop(stmt) && llvm::any_of(parts_of(stmt), holds_loop));
  for (const Stmt* part : parts_of(stmt)) count += written_loops(part);
  return count;
}

// Nothing fuses across its arms, and as one region they take far longer to analyse.
bool is_choice_of_nests(const Stmt* stmt) {
  constexpr int few = 6;
  const auto* branch = dyn_cast<IfStmt>(stmt);
  return branch && branch->getElse() && written_loops(stmt) > few;
}

class SiteFinder {
 public:
  SiteFinder(const Unit& unit, Usage& usage, const Kernel& kernel)
      : unit_(unit), usage_(usage), kernel_(kernel), edges_(unit, kernel.scop) {}

  Findings run() {
    if (kernel_.function->isConsteval())
      return {.refusals = {{Message::Statement, kernel_.pragma->location, "'consteval'"}}};
    Surroundings around{.in_team = has_orphaned_loop(kernel_.function->getBody())};
    for (const ParmVarDecl* parameter : kernel_.function->parameters())
      around.locals[parameter->getNameAsString()] = parameter;
    if (around.in_team && unit_.for_device)
      return {.refusals = {{Message::DeviceTeam, kernel_.pragma->location}}};
    descend(kernel_.function->getBody(), around);
    if (unit_.for_device) note_host_uses(unit_, kernel_, findings_.refusals, findings_.sites);
    return std::move(findings_);
  }

 private:
  // Statements that the builder takes together, and the part of its body that they gave.
  struct Step {
    std::size_t end = 0;
    std::size_t body_end = 0;
    bool has_loop = false;
    bool has_work = false;  // A loop, or for a device any use of an element.
  };

  void search(Statements statements, Surroundings around) {
    while (!statements.empty()) {
      const Stmt* stmt = statements.front();
      std::size_t taken = 1;
      const Extent extent = unit_.extent(stmt);
      if (!kernel_.scop || kernel_.scop->holds(extent)) {
        taken = attempt(statements.take_while([&](const Stmt* next) {
          return !kernel_.scop || kernel_.scop->holds(unit_.position(next->getBeginLoc()));
        }),
                        around);
      } else if (extent.holds(*kernel_.scop)) {
        descend(stmt, around);
      } else if (extent.meets(*kernel_.scop)) {
        findings_.errors.push_back({Message::UnbalancedScop, kernel_.pragma->location});
      }
      for (const Stmt* done : statements.take_front(taken)) {
        note(done, around);
        if (const auto* group = dyn_cast<DeclStmt>(done); group && in_blocks_.contains(done))
          around.in_blocks.insert(group->decl_begin(), group->decl_end());
      }
      statements = statements.drop_front(taken);
    }
  }

  // Looks for sites in the blocks of a statement that is not taken whole.
  void descend(const Stmt* stmt, Surroundings around) {
    const std::vector<const Stmt*> parts = parts_of(stmt);
    if (isa<CompoundStmt>(stmt)) {
      in_blocks_.insert(parts.begin(), parts.end());
      return search(parts, around);
    }
    if (isa<OMPTargetDataDirective>(stmt) && unit_.for_host) return descend(parts.back(), around);
    if (const auto* directive = dyn_cast<OMPExecutableDirective>(stmt))
      return descend_in_team(directive, around);
    if (isa<Expr, DeclStmt, ReturnStmt>(stmt)) return;
    const auto* branch = dyn_cast<IfStmt>(stmt);
    const auto* counted = dyn_cast<ForStmt>(stmt);
    if (const auto* handler = dyn_cast<CXXCatchStmt>(stmt); handler && handler->getExceptionDecl())
      around.locals[handler->getExceptionDecl()->getNameAsString()] = handler->getExceptionDecl();
    for (const Stmt* part : parts) {
      if (isa<DeclStmt>(part) || (counted && part != counted->getBody())) {
        note(part, around);
      } else if (branch && (part == branch->getThen() || part == branch->getElse())) {
        Surroundings inside = around;
        if (branch->getCond())
          inside.guards.push_back({branch->getCond(), part == branch->getThen()});
        search({part}, inside);
      } else if (isa<AttributedStmt, CXXTryStmt, CXXCatchStmt>(stmt) ||
                 (isa<SwitchStmt>(stmt) && isa<CompoundStmt>(part))) {
        descend(part, around);
      } else if (!isa<Expr>(part)) {
        search({part}, around);
      }
    }
  }

  // The user's directive stays, and so do the headers of the loops that it shares out.
  void descend_in_team(const OMPExecutableDirective* directive, Surroundings around) {
    if (unit_.for_device) {
      if (contains(directive, is_loop))
        findings_.refusals.push_back({Message::DeviceTeam, directive->getBeginLoc()});
      return;
    }
    const Stmt* body = enter_directive(unit_, directive, around);
    const std::size_t before = count();
    if (body) {
      for (const ForStmt* loop : shared_loops(directive))
        if (loop->getInit()) note(loop->getInit(), around);
      search({body}, around);
    }
    if (is_team_loop(directive) && count() == before) ++findings_.kept_loops;
  }

  // Tries to begin a site at the first statement. Returns how many statements are dealt with.
  std::size_t attempt(Statements statements, const Surroundings& around) {
    const Stmt* stmt = statements.front();
    const bool has_loop = contains(stmt, [](const Stmt* part) {
      const CXXMethodDecl* method = dyn_cast_or_null<CXXMethodDecl>(looping_callee(part));
      return is_loop(part) || is_lambda_loop(part) || (method && method->getParent()->isLambda());
    });
    const bool calls = !isa<ReturnStmt>(stmt) && contains(stmt, llvm::IsaPred<CallExpr>);
    if (!has_loop && !calls && !declares_array(stmt) &&
        !(unit_.for_device && contains(stmt, llvm::IsaPred<ArraySubscriptExpr>)))
      return 1;
    // A function that only calls others leaves the work to their own sites.
    if ((kernel_.is_automatic && !has_loop && !declares_array(stmt)) || !is_wanted(stmt)) return 1;
    if (kernel_.is_automatic) statements = statements.take_until(is_choice_of_nests);
    if (kernel_.is_wanted)
      statements = statements.take_while(
          [&](const Stmt* next) { return is_wanted(next) || !contains(next, is_loop); });
    try {
      if (unit_.only_regions) statements = stored_run(statements);
      if (statements.empty()) descend(stmt, around);
      return statements.empty() ? 1 : std::max<std::size_t>(take(statements, around), 1);
    } catch (const Refusal& refusal) {
      if (has_loop) findings_.obstacles.emplace_back(unit_.extent(stmt), refusal);
      // Such a loop keeps the threads that the user gave it.
      if (refusal.message == Message::Atomic && isa<OMPExecutableDirective>(stmt))
        ++findings_.kept_loops;
      if (!has_loop &&
          contains(stmt, [](const Stmt* part) { return looping_callee(part) != nullptr; }))
        findings_.calls.push_back(refusal);
      const bool promised =
          !is_team_loop(stmt) && is_loop(unwrapped(stmt)) && map_pragma(unit_, unwrapped(stmt));
      if (promised || (has_loop && refusal.message == Message::Recursion)) {
        findings_.errors.push_back(refusal);
        return 1;
      }
      if (!kernel_.is_automatic && only_calls_kernels(stmt)) {
        ++findings_.kept_loops;
        return 1;
      }
      const std::size_t before = count();
      const std::size_t sites = findings_.sites.size();
      if (refusal.message != Message::Limit || kernel_.is_automatic) descend(stmt, around);
      const std::size_t slight = llvm::count_if(
          llvm::drop_begin(findings_.sites, sites),
          [](const ir::Site& site) { return is_slight(site.instances.front().region); });
      const bool holds_promise = contains(
          stmt, [&](const Stmt* inner) { return is_loop(inner) && map_pragma(unit_, inner); });
      // A loop around a timer or a message is expected to stay. One around a copy is not.
      const bool is_about_data = contains(stmt, [&](const Stmt* part) {
        return moves_data(part) && unit_.extent(part).holds(unit_.position(refusal.location));
      });
      if (has_loop && (count() == before + slight || (is_about_data && is_loop(stmt))))
        (holds_promise && count() == before ? findings_.errors : findings_.refusals)
            .push_back(refusal);
      if (is_loop(unwrapped(stmt)) && !holds_promise) drop_tiny_sites(sites);
      return 1;
    }
  }

  // In a loop that stays, such a kernel would be entered at each point, and only add to its time.
  void drop_tiny_sites(std::size_t first) {
    if (unit_.for_device || unit_.only_regions) return;
    auto& sites = findings_.sites;
    const auto dropped = std::ranges::remove_if(
        sites.begin() + std::ptrdiff_t(first), sites.end(),
        [](const ir::Site& site) { return is_tiny(site.instances.front().region); });
    findings_.kept_loops += dropped.size();
    sites.erase(dropped.begin(), dropped.end());
  }

  [[nodiscard]] bool is_wanted(const Stmt* stmt) const {
    return !kernel_.is_wanted || contains(stmt, kernel_.is_wanted);
  }

  // A loop whose work is in other kernels loses nothing by staying as it is.
  [[nodiscard]] bool only_calls_kernels(const Stmt* stmt) const {
    const auto calls_kernel = [&](const Stmt* part) {
      const auto* call = dyn_cast<CallExpr>(part);
      const FunctionDecl* callee =
          call && call->getDirectCallee() ? call->getDirectCallee()->getDefinition() : nullptr;

      return callee && !takes_lambda(callee) && kernel_.others.contains(written(callee));
    };
    return is_loop(stmt) && contains(stmt, calls_kernel) &&
           !contains(stmt, [&](const Stmt* part) { return part != stmt && is_loop(part); });
  }

  // Those of the statements that a stored region covers, if one begins at the first.
  [[nodiscard]] Statements stored_run(Statements statements) const {
    const auto line_of = [&](Position at) {
      return static_cast<int>(unit_.sources.getExpansionLineNumber(location_of(at)));
    };
    const Stmt* first = unwrapped(statements.front());
    const Extent extent = unit_.extent(first);
    for (const ir::Location& place : *unit_.only_regions) {
      const bool begins = isa<CompoundStmt>(first) ? line_of(extent.begin) <= place.line &&
                                                         place.line <= line_of(extent.end)
                                                   : line_of(extent.begin) == place.line;
      if (begins)
        return statements.take_while([&](const Stmt* stmt) {
          return line_of(unit_.extent(stmt).end - 1) <= place.last_line;
        });
    }
    return {};
  }

  [[nodiscard]] std::size_t count() const {
    return findings_.sites.size() + findings_.refusals.size() + findings_.errors.size() +
           findings_.kept_loops;
  }

  // Throws only if the first statement itself is at fault.
  std::size_t take(Statements statements, const Surroundings& around) {
    const Position begin = edges_.begin_of(statements.front());
    std::vector<Step> steps = probe(statements, around, begin);
    for (int failures = 0;;) {
      while (!steps.empty() && !steps.back().has_work) steps.pop_back();
      const auto has_loop = [&](const Step& step) { return step.has_loop; };
      if (steps.empty() || (!unit_.for_device && std::ranges::none_of(steps, has_loop))) return 0;
      const Statements run = statements.take_front(steps.back().end);
      std::size_t limit = first_used_later(run);
      if (limit == run.size()) {
        try {
          if (build(run, around,
                    edges_.with_whole_conditionals({begin, edges_.end_of(run.back())})))
            add_inner_sites(run, around);
          return run.size();
        } catch (const Refusal& refusal) {
          if (steps.size() == 1) throw;
          const auto* culprit = llvm::find_if(run.drop_front(steps[0].end), [&](const Stmt* stmt) {
            return unit_.extent(stmt).holds(unit_.position(refusal.location));
          });
          // Halving keeps a long run from being built once for each of its statements.
          limit = culprit != run.end() ? culprit - run.begin()
                  : ++failures > 3     ? limit / 2
                                       : limit - 1;
        }
      }
      std::erase_if(steps, [&](const Step& step) { return step.end > limit; });
    }
  }

  // With a timer switched on, the nests between the timers are still worth their own sites.
  void add_inner_sites(Statements run, Surroundings around) {
    around.is_inner = true;
    Findings before = std::exchange(findings_, {});
    search(run, around);
    std::ranges::move(findings_.sites, std::back_inserter(before.sites));
    for (auto& [at, statements] : findings_.insertions) before.insertions[at].merge(statements);
    findings_ = std::move(before);
  }

  // Translates statements until one is refused, to see how far a site could reach.
  std::vector<Step> probe(Statements statements, const Surroundings& around, Position begin) {
    Builder builder(unit_, usage_, kernel_, around, {begin, unit_.extent(statements.back()).end});
    const ir::Block& body = builder.region().body;
    std::vector<Step> steps;
    int called_nests = 0;
    for (Step step; step.end < statements.size(); steps.push_back(step)) {
      const std::size_t optional = builder.optional_statements();
      try {
        step.end += builder.add(statements.drop_front(step.end));
        edges_.check_directives({begin, unit_.extent(statements[step.end - 1]).end}, false);
        // Each of the functions that it calls is translated anyway.
        called_nests += outer_loops(std::span(body).subspan(step.body_end)) -
                        written_loops(statements[step.end - 1]);
        if (kernel_.is_automatic && called_nests > most_called_nests)
          throw Refusal{Message::ManyCallees, statements[step.end - 1]->getBeginLoc()};
      } catch (const Refusal&) {
        if (steps.empty()) throw;
        break;
      }
      const auto added = std::span(body).subspan(step.body_end);
      step.has_loop = ir::has_loop(added);
      step.has_work = (step.has_loop && is_wanted(statements[step.end - 1])) ||
                      (unit_.for_device && uses_data(builder.region(), added));
      // After the site, a timer's call could read a `scratch` array for all we know.
      if (builder.optional_statements() > optional && !steps.empty() &&
          !kernel_.pragma->scratch.empty())
        step.has_work = true;
      step.body_end = body.size();
      // The nests may all be in a branch that was left out.
      if (steps.empty() && !step.has_work && builder.optional_statements() > 0)
        throw Refusal(builder.first_optional());
      if (steps.empty() && !step.has_work && !declares_array(statements.front())) return {};
    }
    for (std::size_t n = 1; n < steps.size(); ++n)
      for (std::size_t at = steps[n - 1].body_end; !steps[n].has_work && at < steps[n].body_end;
           ++at)
        if (reshapes(builder.region(), at))
          return {steps.begin(), steps.begin() + std::ptrdiff_t(n)};
    return steps;
  }

  // The site is one block, so it cannot hold a declaration that is used after it.
  std::size_t first_used_later(Statements run) {
    const Position end = unit_.extent(run.back()).end;
    const auto used_later = [&](const Decl* decl) {
      const auto* variable = dyn_cast<VarDecl>(decl);
      if (const auto* parts = dyn_cast<DecompositionDecl>(decl);
          parts && llvm::any_of(parts->bindings(), [&](const BindingDecl* part) {
            return is_named_later(part->getName(), end);
          }))
        return true;
      return !variable || usage_.of(kernel_.function).irregular ||
             std::ranges::any_of(usage_.uses(variable),
                                 [&](const Use& use) { return use.at >= end; }) ||
             is_named_later(variable->getName(), end);
    };
    for (std::size_t n = 0; n < run.size(); ++n)
      if (const auto* group = dyn_cast<DeclStmt>(run[n]))
        if (std::ranges::any_of(group->decls(), used_later)) return n;
    return run.size();
  }

  // The tree does not show a name in `decltype`, in a constant or in a branch that was not taken.
  [[nodiscard]] bool is_named_later(StringRef name, Position from) const {
    const auto [file, offset] = unit_.sources.getDecomposedLoc(location_of(from));
    const StringRef buffer = unit_.sources.getBufferData(file);
    Lexer lexer(unit_.sources.getLocForStartOfFile(file), unit_.context.getLangOpts(),
                buffer.begin(), buffer.begin() + offset, buffer.end());
    Token token;
    for (int depth = 0; depth >= 0 && !lexer.LexFromRawLexer(token);) {
      depth += static_cast<int>(token.is(tok::l_brace)) - static_cast<int>(token.is(tok::r_brace));
      if (token.is(tok::raw_identifier) && token.getRawIdentifier() == name) return true;
    }
    return false;
  }

  // Whether a `return` before the statements would skip them and nothing else, not even text that
  // only another compiler sees.
  [[nodiscard]] bool ends_function(Statements run, std::size_t end) const {
    const FunctionDecl& function = *kernel_.function;
    const auto* body = dyn_cast<CompoundStmt>(function.getBody());
    if (!body || body->body_back() != run.back() || !function.getReturnType()->isVoidType() ||
        function.isNoReturn())
      return false;
    // Older C has no declarations after a statement.
    if (!unit_.cplusplus() && llvm::any_of(run, llvm::IsaPred<DeclStmt>)) return false;
    return unit_.sources
        .getBufferData(unit_.sources.getFileID(location_of(unit_.extent(run.back()).begin)))
        .substr(end)
        .ltrim()
        .starts_with('}');
  }

  // Returns whether the site has left out optional statements.
  bool build(Statements run, const Surroundings& around, Extent extent) {
    edges_.check_directives(extent, true);
    Builder builder(unit_, usage_, kernel_, around, extent);
    for (Statements rest = run; !rest.empty();) rest = rest.drop_front(builder.add(rest));
    ir::Site site{.begin = unit_.sources.getFileOffset(location_of(extent.begin)),
                  .end = unit_.sources.getFileOffset(location_of(extent.end))};
    site.needs_braces = !in_blocks_.contains(run.front());
    site.ends_function = ends_function(run, site.end);
    site.is_inner = around.is_inner;
    site.is_automatic = kernel_.is_automatic;
    site.is_constexpr = kernel_.function->isConstexpr();
    site.instances.push_back(
        {.region = builder.finish(), .threaded = builder.threaded(), .facts = builder.facts()});
    for (const auto& [at, statements] : builder.insertions())
      findings_.insertions[at].insert(statements.begin(), statements.end());
    site.conditions = builder.conditions();
    findings_.sites.push_back(std::move(site));
    return builder.optional_statements() > 0;
  }

  const Unit& unit_;
  Usage& usage_;
  const Kernel& kernel_;
  Edges edges_;
  Findings findings_;
  std::set<const Stmt*> in_blocks_;  // The statements that a block holds itself.
};

}  // namespace

Findings find_sites(const Unit& unit, Usage& usage, const Kernel& kernel) {
  return SiteFinder(unit, usage, kernel).run();
}

}  // namespace stencilcc::frontend
