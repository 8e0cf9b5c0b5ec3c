#include "frontend/kernels.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <deque>

#include <clang/AST/ASTLambda.h>
#include "frontend/builder.h"
#include "frontend/exact_marks.h"
#include "frontend/instances.h"
#include "frontend/interfaces.h"
#include "frontend/lambda_loops.h"
#include "frontend/mentions.h"
#include "frontend/names.h"
#include "frontend/requests.h"
#include "frontend/sites.h"
#include "frontend/workload.h"

namespace stencilcc::frontend {
namespace {

using namespace clang;

class Translator {
 public:
  Translator(const Unit& unit, const Options& options, const std::vector<Request>& requests)
      : unit_(unit),
        options_(options),
        requests_(requests),
        usage_(unit),
        strict_(options.warnings_are_errors) {}

  Source run(llvm::ArrayRef<const Decl*> declarations) {
    const SourceManager& sources = unit_.sources;
    start_ = sources.getLocForStartOfFile(unit_.file).getRawEncoding();
    source_.file = unit_.file == sources.getMainFileID()
                       ? options_.file
                       : llvm::sys::path::remove_leading_dotslash(
                             sources.getFileEntryRefForID(unit_.file)->getName())
                             .str();
    source_.text = sources.getBufferData(unit_.file).str();
    llvm::for_each(declarations, [&](const Decl* decl) { collect(decl); });
    for (const FunctionDecl* function : functions_) abstraction_in(function->getBody());
    std::vector<Kernel> kernels = find_kernels();
    for (const Kernel& kernel : kernels) check_names({kernel.function}, *kernel.pragma);
    for (const Request& request : requests_) add_request(request, kernels);
    for (const Kernel& kernel : kernels)
      if (!kernel.scop) annotated_[kernel.function] = kernel.pragma;
    add_unannotated(kernels);
    check_maps(kernels);
    if (kernels.empty() && reported_errors_ == 0 && !options_.is_any_file && !options_.is_automatic)
      report({Message::NoKernel, location_of(start_)}, true);
    if (!kernels.empty() && readings_.size() > 1 && options_.is_any_file) {
      if (!kernels.front().is_automatic)
        report({Message::IncludedTwice, kernels.front().pragma->location}, false);
      return {};
    }
    for (const Kernel& kernel : kernels) translate(kernel);
    if (!source_.sites.empty() || unit_.file == sources.getMainFileID())
      describe_names(unit_, source_);
    if (!source_.sites.empty() && takes_liberties(unit_))
      source_.dialect.liberty = ir::Liberty::Loose;
    std::ranges::sort(source_.sites, {},
                      [](const ir::Site& site) { return std::pair(site.begin, site.is_inner); });
    remove_pragmas();
    return std::move(source_);
  }

  void report(const Refusal& refusal, bool error, const std::string& prefix = "") {
    DiagnosticsEngine& engine = unit_.context.getDiagnostics();
    const std::string text = prefix + text_of(refusal.message, refusal.argument);
    const SourceLocation place = unit_.sources.getFileLoc(refusal.location);
    if (!reported_.emplace(place.getRawEncoding(), refusal.message).second) return;
    error = error || strict_;
    reported_errors_ += error ? 1 : 0;
    const auto level = error ? DiagnosticsEngine::Error : DiagnosticsEngine::Warning;
    engine.Report(place, engine.getCustomDiagID(level, "%0")) << text;
    if (refusal.inlined.isValid() && refusal.inlined != refusal.location)
      engine.Report(unit_.sources.getFileLoc(refusal.inlined),
                    engine.getCustomDiagID(DiagnosticsEngine::Note, "the call leads here"));
  }

 private:
  void report_nest(const Refusal& refusal, bool error) {
    report(refusal, error,
           error || strict_ ? "cannot translate this nest: " : "nest left as written: ");
  }

  void collect(const Decl* decl) {
    const FunctionDecl* function = as_definition(decl);
    if (!function) return;
    const FileID file =
        unit_.sources.getFileID(unit_.sources.getExpansionLoc(function->getBody()->getBeginLoc()));
    if (file == unit_.file) functions_.push_back(function);
    if (unit_.sources.getFileEntryForID(file) == unit_.sources.getFileEntryForID(unit_.file))
      readings_.insert(file);
  }

  [[nodiscard]] bool stands_before(const Pragma& pragma, const FunctionDecl* function) const {
    const Position begin = unit_.position(function->getBeginLoc());
    if (unit_.position(function->getLocation()) < pragma.extent.end ||
        !unit_.sources.isWrittenInSameFile(location_of(pragma.extent.begin), location_of(begin)))
      return false;
    for (Position at = unit_.next_code(pragma.extent.end); at < begin; at = unit_.next_code(at + 1))
      if (unit_.text({at, at + 1}).find_first_of(";{}") == 0) return false;
    return true;
  }

  // The annotated loop, in any file, that the statement hands a lambda to, perhaps through others.
  const Pragma* abstraction_called(const Stmt* stmt, int depth = 0) {
    constexpr int deepest_wrapper = 8;
    if (depth > deepest_wrapper || !is_lambda_loop(stmt)) return nullptr;
    const FunctionDecl* callee = cast<CallExpr>(stmt)->getDirectCallee();
    if (callee->getDefinition()) callee = callee->getDefinition();
    const auto use = [&](const Pragma& pragma) {
      abstractions_.insert(pragma.location);
      return annotated_.try_emplace(written(callee), &pragma).first->second;
    };
    for (const Pragma& pragma : unit_.directives.pragmas)
      if (pragma.kind == Pragma::Kind::Kernel && stands_before(pragma, written(callee)))
        return use(pragma);
    for (const Request& request : requests_)
      if (is_called(written(callee), request.name)) return use(request.pragma);
    return callee->getBody() && !unit_.is_system(callee)
               ? abstraction_in(callee->getBody(), depth + 1)
               : nullptr;
  }

  const Pragma* abstraction_in(const Stmt* stmt, int depth = 0) {
    const Pragma* found = abstraction_called(stmt, depth);
    for (const Stmt* part : parts_of(stmt))
      if (const Pragma* inner = abstraction_in(part, depth); !found) found = inner;
    return found;
  }

  // Those that use an annotated loop, and in automatic mode all others that may run on the host.
  void add_unannotated(std::vector<Kernel>& kernels) {
    std::set<const FunctionDecl*> taken;
    for (const Kernel& kernel : kernels) taken.insert(kernel.function);
    for (const FunctionDecl* function : functions_) {
      if (function->isTemplated() || takes_lambda(function)) continue;
      const Pragma* abstraction = abstraction_in(function->getBody());
      const bool may_run =
          function->isUsed() || (!function->isInlined() && function->isExternallyVisible()) ||
          function->getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition;
      const bool is_automatic =
          options_.is_automatic && !options_.is_restricted && may_run && !function->isConstexpr() &&
          !function->hasAttr<OMPDeclareTargetDeclAttr>() &&
          !function->hasAttr<OMPDeclareSimdDeclAttr>() && !isLambdaCallOperator(function);
      if ((!abstraction && !is_automatic) || !taken.insert(written(function)).second) continue;
      const Pragma& pragma =
          requested_.emplace_back(Pragma{.location = written(function)->getLocation(),
                                         .vector_math = abstraction && abstraction->vector_math});
      Kernel& kernel = kernels.emplace_back(Kernel{written(function), &pragma});
      kernel.is_automatic = is_automatic;
      if (!is_automatic)
        kernel.is_wanted = [this](const Stmt* stmt) { return abstraction_called(stmt) != nullptr; };
    }
  }

  [[nodiscard]] const FunctionDecl* function_after(const Pragma& pragma) const {
    const FunctionDecl* nearest = nullptr;
    const auto name_of = [&](const FunctionDecl* function) {
      return unit_.position(function->getLocation());
    };
    for (const FunctionDecl* function : functions_)
      if (written(function) == function && name_of(function) >= pragma.extent.end &&
          (!nearest || name_of(function) < name_of(nearest)))
        nearest = function;
    return nearest && stands_before(pragma, nearest) ? nearest : nullptr;
  }

  std::vector<Kernel> find_kernels() {
    std::vector<Kernel> kernels;
    const Pragma* open = nullptr;
    for (const Pragma& pragma : unit_.directives.pragmas) {
      using enum Pragma::Kind;
      // Those two may be meant for another tool.
      if (options_.is_automatic && (pragma.kind == Scop || pragma.kind == EndScop)) continue;
      if (!unit_.is_in_file(pragma.location)) {
        if ((pragma.kind == Kernel || pragma.kind == Scop) && !options_.is_any_file &&
            !abstractions_.contains(pragma.location))
          report({Message::KernelInHeader, pragma.location}, false);
      } else if (pragma.kind == Kernel) {
        const FunctionDecl* function = function_after(pragma);
        if (!function || (!kernels.empty() && kernels.back().function == function)) {
          report({Message::KernelWithoutFunction, pragma.location}, true);
        } else {
          kernels.push_back({function, &pragma});
        }
      } else if (pragma.kind == Scop) {
        if (open) report({Message::UnbalancedScop, open->location}, true);
        open = &pragma;
      } else if (pragma.kind == EndScop) {
        const Extent scop{open ? open->extent.end : 0, pragma.extent.begin};
        const auto around = std::ranges::find_if(functions_, [&](const FunctionDecl* function) {
          return written(function) == function && unit_.extent(function->getBody()).holds(scop);
        });
        if (around == functions_.end()) {
          report({Message::UnbalancedScop, (open ? open : &pragma)->location}, true);
        } else if (kernels.empty() || kernels.back().function != *around || kernels.back().scop) {
          kernels.push_back({*around, open, scop});
        }
        open = nullptr;
      }
    }
    if (open) report({Message::UnbalancedScop, open->location}, true);
    return kernels;
  }

  // The clauses add to those that a function has already, and a `scop` in it has no further use.
  void add_request(const Request& request, std::vector<Kernel>& kernels) {
    std::vector<const FunctionDecl*> overloads;
    for (const FunctionDecl* function : functions_)
      if (written(function) == function && is_called(function, request.name))
        overloads.push_back(function);
    if (overloads.empty() &&
        (options_.is_any_file || abstractions_.contains(request.pragma.location)))
      return;
    if (overloads.empty()) return report(unmatched(request, functions_), true);
    check_names(overloads, request.pragma);
    for (const FunctionDecl* function : overloads) {
      Pragma& pragma = requested_.emplace_back(request.pragma);
      std::erase_if(kernels, [&](const Kernel& kernel) {
        if (kernel.function != function) return false;
        llvm::append_range(pragma.scratch, kernel.pragma->scratch);
        pragma.reductions.insert(kernel.pragma->reductions.begin(),
                                 kernel.pragma->reductions.end());
        llvm::append_range(pragma.uses, kernel.pragma->uses);
        pragma.vector_math |= kernel.pragma->vector_math;
        --overloads_[kernel.pragma->location];
        return true;
      });
      kernels.push_back({function, &pragma});
      ++overloads_[pragma.location];
    }
  }

  void check_maps(const std::vector<Kernel>& kernels) {
    std::set<const Pragma*> placed;
    const std::function<void(const Stmt*)> walk = [&](const Stmt* stmt) {
      if (isa<ForStmt, CXXForRangeStmt>(stmt)) placed.insert(map_pragma(unit_, stmt));
      if (const auto* lambda = dyn_cast<LambdaExpr>(stmt)) walk(lambda->getBody());
      std::ranges::for_each(parts_of(stmt), walk);
    };
    for (const Kernel& kernel : kernels) walk(kernel.function->getBody());
    for (const Pragma& pragma : unit_.directives.pragmas) {
      if (pragma.kind != Pragma::Kind::Map || !unit_.is_in_file(pragma.location)) continue;
      const auto kernel = std::ranges::find_if(kernels, [&](const Kernel& candidate) {
        return candidate.scop.value_or(unit_.extent(candidate.function->getBody()))
            .holds(pragma.extent.begin);
      });
      if (kernel == kernels.end()) {
        report({Message::MapOutsideKernel, pragma.location}, true);
      } else if (!placed.contains(&pragma)) {
        report({Message::MapWithoutLoop, pragma.location}, true);
      } else {
        check_names({kernel->function}, pragma);
      }
    }
  }

  void check_names(const std::vector<const FunctionDecl*>& overloads, const Pragma& pragma) {
    std::vector<std::string> names = pragma.scratch;
    llvm::append_range(names, llvm::make_first_range(pragma.reductions));
    const Surroundings none;
    for (const std::string& name : names) {
      const auto is_named = [&](const NamedDecl* decl) { return decl->getNameAsString() == name; };
      const std::function<bool(const Stmt*)> mentions = [&](const Stmt* stmt) {
        if (const auto* use = dyn_cast<DeclRefExpr>(stmt)) return is_named(use->getDecl());
        const auto* member = dyn_cast<MemberExpr>(stmt);
        const auto* dependent = dyn_cast<CXXDependentScopeMemberExpr>(stmt);
        return (member && is_named(member->getMemberDecl())) ||
               (dependent && dependent->getMember().getAsString() == name) ||
               std::ranges::any_of(parts_of(stmt), mentions);
      };
      const auto sees = [&](const FunctionDecl* function) {
        const Kernel kernel{function, &pragma};
        const Scope scope(unit_, kernel, none, unit_.position(function->getEndLoc()));
        return std::ranges::any_of(function->parameters(), is_named) ||
               isa_and_nonnull<VarDecl, FieldDecl>(scope.find(name)) ||
               mentions(function->getBody());
      };
      if (std::ranges::none_of(overloads, sees))
        report({Message::UnknownVariable, pragma.location, name}, true);
    }
  }

  // Instantiations share a site if they agree on its text. Otherwise the first has its way.
  void merge(ir::Site site) {
    for (ir::Site& other : source_.sites) {
      if (site.end <= other.begin || other.end <= site.begin) continue;
      if (site.is_inner && !other.is_inner && other.begin <= site.begin && site.end <= other.end &&
          site.end - site.begin < other.end - other.begin)
        continue;
      const auto same_condition = [&](const ir::Instance& instance) {
        return instance.condition == site.instances.front().condition;
      };
      if (site.begin != other.begin || site.end != other.end ||
          std::ranges::any_of(other.instances, same_condition))
        return;
      other.instances.push_back(std::move(site.instances.front()));
      for (const std::string& condition : site.conditions)
        if (!llvm::is_contained(other.conditions, condition)) other.conditions.push_back(condition);
      return;
    }
    source_.sites.push_back(std::move(site));
  }

  void insert(Position at, const std::string& text) {
    const auto [first, last] = source_.insertions.equal_range(at - start_);
    if (std::none_of(first, last, [&](const auto& old) { return old.second == text; }))
      source_.insertions.emplace(at - start_, text);
  }

  [[nodiscard]] ir::Location place_of(Extent extent) const {
    const auto line = [&](Position at) {
      return static_cast<int>(unit_.sources.getExpansionLineNumber(location_of(at)));
    };
    return {line(extent.begin),
            static_cast<int>(unit_.sources.getExpansionColumnNumber(location_of(extent.begin))),
            line(std::max(extent.begin + 1, extent.end) - 1)};
  }

  void translate(const Kernel& kernel) {
    const int errors_before = reported_errors_;
    const bool is_template = kernel.function->isTemplated();
    const std::string name = kernel.function->getNameAsString();
    std::vector<Refusal> refusals;
    std::vector<Refusal> calls;
    bool instantiated = false;
    bool translated = false;
    const Extent text = unit_.extent(kernel.function->getSourceRange());
    Function& record = source_.functions.emplace_back(
        Function{name,
                 place_of(unit_.extent(kernel.function->getLocation())).line,
                 {text.begin - start_, text.end - start_},
                 kernel.is_automatic});
    const auto note = [&](Extent statement, const Refusal& refusal) {
      record.obstacles.push_back({place_of(statement), place_of(unit_.extent(refusal.location)),
                                  text_of(refusal.message, refusal.argument),
                                  text_of(refusal.message, "...")});
    };
    bool serves_callers = false;
    for (const FunctionDecl* function : functions_) {
      if (written(function) != kernel.function || function->isTemplated()) continue;
      instantiated = true;
      // The lambda is only known where it is written.
      serves_callers |= takes_lambda(function);
      if (takes_lambda(function)) continue;
      Kernel instance = kernel;
      instance.function = function;
      instance.others = annotated_;
      try {
        const std::string condition = is_template ? single_out(unit_, instance) : "";
        if (options_.with_interfaces && !kernel.is_wanted && described_.insert(function).second)
          source_.interfaces.push_back(interface_of(unit_, usage_, instance));
        Findings findings = find_sites(unit_, usage_, instance);
        for (ir::Site& site : findings.sites) {
          site.instances.front().condition = condition;
          merge(std::move(site));
          translated = true;
        }
        for (const auto& [at, statements] : findings.insertions)
          for (const std::string& statement : statements) insert(at, " " + statement);
        translated = translated || findings.kept_loops > 0;
        for (const auto& [statement, refusal] : findings.obstacles) note(statement, refusal);
        if (kernel.is_automatic) continue;
        for (const Refusal& error : findings.errors) {
          if (error.message == Message::UnbalancedScop) report(error, true);
          if (error.message != Message::UnbalancedScop) report_nest(error, true);
        }
        llvm::append_range(refusals, findings.refusals);
        llvm::append_range(calls, findings.calls);
      } catch (const Refusal& refusal) {
        note(text, refusal);
        if (!kernel.is_automatic) report(refusal, !translated && !kernel.is_wanted);
      }
    }
    if (translated)
      for (const auto& marks :
           {exact_marks(unit_, kernel.function), register_marks(unit_, kernel.function)})
        for (const auto& [at, mark] : marks) insert(at, mark);
    if (kernel.is_automatic) return;
    // Another of the build's files may use a header's template.
    if (!instantiated && unit_.file != unit_.sources.getMainFileID()) return;
    if (!translated && refusals.empty()) refusals = calls;
    // A loop that the caller's team shares out is parallel already.
    for (const Refusal& refusal : refusals)
      report_nest(refusal,
                  !translated && !kernel.is_wanted && refusal.message != Message::Orphaned);
    // A list of a model's routines may well hold one without loops.
    const bool is_listed = kernel.pragma->extent.begin == kernel.pragma->extent.end;
    // Of the overloads that one name stands for, some may have nothing to translate.
    const SourceLocation place = kernel.pragma->location;
    if (!translated && !serves_callers && !kernel.is_wanted && refusals.empty() &&
        reported_errors_ == errors_before && --overloads_[place] <= 0)
      report({instantiated ? Message::NoNest : Message::NoInstantiation, place, name},
             !instantiated || !is_listed);
  }

  void remove_pragmas() {
    std::vector<Stretch> all;
    for (const Pragma& pragma : unit_.directives.pragmas)
      if (unit_.is_in_file(pragma.location))
        all.push_back({pragma.extent.begin - start_, pragma.extent.end - start_});
    // A site that begins with our pragma takes the white space before it too.
    for (ir::Site& site : source_.sites)
      for (const Stretch& pragma : all)
        if (pragma.begin < site.begin && site.begin < pragma.end) site.begin = pragma.begin;
    source_.pragmas = all;
  }

  const Unit& unit_;
  const Options& options_;
  const std::vector<Request>& requests_;
  Usage usage_;
  bool strict_;
  Position start_ = 0;
  Source source_;
  std::vector<const FunctionDecl*> functions_;
  std::map<const FunctionDecl*, const Pragma*> annotated_;
  std::deque<Pragma> requested_;
  std::map<SourceLocation, int> overloads_;  // For each request, those that may still have a nest.
  std::set<SourceLocation> abstractions_;    // The annotations of loops that are given lambdas.
  std::set<FileID> readings_;  // Of this file, if they define functions. One text must serve all.
  std::set<const FunctionDecl*> described_;
  std::set<std::pair<Position, Message>> reported_;
  int reported_errors_ = 0;
};

}  // namespace

Reading translate_kernels(Unit unit, const Options& options) {
  std::vector<Refusal> faults = unit.directives.faults;
  const std::vector<Request> requests = read_requests(unit, options.kernels, faults);
  const auto check = [&](const Pragma& pragma) {
    if (const auto fault = check_uses(pragma, options.catalog_kernels)) faults.push_back(*fault);
  };
  std::ranges::for_each(unit.directives.pragmas, check);
  std::ranges::for_each(requests, check, &Request::pragma);
  for (const Refusal& fault : faults) Translator(unit, options, requests).report(fault, true);
  if (!faults.empty()) return {};
  const std::vector<const Decl*> declarations = users_declarations(unit);
  unit.has_final_flags =
      (options.is_any_file || options.is_automatic) && !options.compiler_macros.empty();
  std::optional<Mentions> mentions;
  if (options.is_automatic) unit.mentions = &mentions.emplace(unit, declarations);

  Reading reading;
  for (const FileID file : unit.directives.files) {
    unit.file = file;
    const bool is_main = reading.sources.empty();
    if (!is_main && requests.empty() && unit.directives.pragmas.empty() && !options.is_automatic)
      continue;
    Source source = Translator(unit, options, requests).run(declarations);
    if (is_main || !source.sites.empty() || !source.pragmas.empty() ||
        (options.with_outline && !source.functions.empty()))
      reading.sources.push_back(std::move(source));
  }
  if (!options.with_outline) return reading;
  for (const Decl* decl : declarations)
    if (const FunctionDecl* function = as_definition(decl); function && !function->isTemplated())
      reading.outline.routines.push_back(outline_of(unit, function));
  if (mentions) reading.outline.flows = mentions->flows();
  return reading;
}

}  // namespace stencilcc::frontend
