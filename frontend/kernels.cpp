#include "frontend/kernels.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <deque>

#include "frontend/builder.h"
#include "frontend/exact_marks.h"
#include "frontend/interfaces.h"
#include "frontend/names.h"
#include "frontend/requests.h"
#include "frontend/sites.h"

namespace stencilcc::frontend {
namespace {

using namespace clang;

// The function whose text this one has: itself, unless it is an instantiation.
const FunctionDecl* written(const FunctionDecl* function) {
  const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
  return pattern ? pattern : function;
}

// The parameters of the templates around a definition, outermost first, by the names used there.
std::vector<const TemplateParameterList*> parameter_lists(const FunctionDecl* pattern) {
  std::vector<const TemplateParameterList*> lists;
  for (const DeclContext* outer = pattern->getLexicalDeclContext(); outer;
       outer = outer->getLexicalParent())
    if (const auto* record = dyn_cast<CXXRecordDecl>(outer))
      if (const TemplateParameterList* list = record->getDescribedTemplateParams())
        lists.insert(lists.begin(), list);
  for (unsigned n = 0; n < pattern->getNumTemplateParameterLists(); ++n)
    if (!pattern->getTemplateParameterList(n)->asArray().empty())
      lists.push_back(pattern->getTemplateParameterList(n));
  if (const TemplateParameterList* list = pattern->getDescribedTemplateParams())
    lists.push_back(list);
  return lists;
}

std::vector<const TemplateArgumentList*> argument_lists(const FunctionDecl* instance) {
  std::vector<const TemplateArgumentList*> lists;
  for (const DeclContext* outer = instance->getLexicalDeclContext(); outer;
       outer = outer->getParent())
    if (const auto* record = dyn_cast<ClassTemplateSpecializationDecl>(outer))
      if (!record->isExplicitSpecialization())
        lists.insert(lists.begin(), &record->getTemplateInstantiationArgs());
  if (const TemplateArgumentList* list = instance->getTemplateSpecializationArgs())
    lists.push_back(list);
  return lists;
}

class Translator {
 public:
  Translator(const Unit& unit, const Options& options)
      : unit_(unit), options_(options), usage_(unit), strict_(options.warnings_are_errors) {}

  Source run(const std::vector<Request>& requests) {
    const SourceManager& sources = unit_.sources;
    start_ = sources.getLocForStartOfFile(unit_.file).getRawEncoding();
    source_.file = unit_.file == sources.getMainFileID()
                       ? options_.file
                       : llvm::sys::path::remove_leading_dotslash(
                             sources.getFileEntryRefForID(unit_.file)->getName())
                             .str();
    source_.text = sources.getBufferData(unit_.file).str();
    collect(unit_.context.getTranslationUnitDecl());
    std::vector<Kernel> kernels = find_kernels();
    for (const Kernel& kernel : kernels) check_names({kernel.function}, *kernel.pragma);
    for (const Request& request : requests) add_request(request, kernels);
    check_maps(kernels);
    if (kernels.empty() && reported_errors_ == 0 && !options_.is_any_file)
      report({Message::NoKernel, location_of(start_)}, true);
    if (!kernels.empty() && readings_.size() > 1 && options_.is_any_file) {
      report({Message::IncludedTwice, kernels.front().pragma->location}, false);
      return {};
    }
    if (!kernels.empty() || unit_.file == sources.getMainFileID()) describe_names(unit_, source_);
    if (!kernels.empty() && takes_liberties(unit_)) source_.dialect.liberty = ir::Liberty::Loose;
    for (const Kernel& kernel : kernels)
      if (!kernel.scop) annotated_[kernel.function] = kernel.pragma;
    for (const Kernel& kernel : kernels) translate(kernel);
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

  // Every function that is defined in the file, with the instantiations of its templates.
  void collect(const Decl* decl) {
    if (decl == nullptr || (unit_.is_system(decl) && !isa<TranslationUnitDecl>(decl)) ||
        !visited_.insert(decl).second)
      return;
    if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
      if (!function->doesThisDeclarationHaveABody() || !function->getBody() ||
          function->isDefaulted())
        return;
      const FileID file = unit_.sources.getFileID(
          unit_.sources.getExpansionLoc(function->getBody()->getBeginLoc()));
      if (file == unit_.file) functions_.push_back(function);
      if (unit_.sources.getFileEntryForID(file) == unit_.sources.getFileEntryForID(unit_.file))
        readings_.insert(file);
    } else if (const auto* generic = dyn_cast<FunctionTemplateDecl>(decl)) {
      collect(generic->getTemplatedDecl());
      for (const FunctionDecl* instance : generic->specializations())
        for (const FunctionDecl* version : instance->redecls()) collect(version);
    } else if (const auto* family = dyn_cast<ClassTemplateDecl>(decl)) {
      collect(family->getTemplatedDecl());
      for (const Decl* instance : family->specializations()) collect(instance);
    } else if (const auto* friendly = dyn_cast<FriendDecl>(decl)) {
      collect(friendly->getFriendDecl());
    } else if (const auto* context = dyn_cast<DeclContext>(decl)) {
      for (const Decl* member : context->decls()) collect(member);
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
    if (!nearest) return nullptr;
    const Position begin = unit_.position(nearest->getBeginLoc());
    for (Position at = unit_.next_code(pragma.extent.end); at < begin; at = unit_.next_code(at + 1))
      if (unit_.text({at, at + 1}).find_first_of(";{}") == 0) return nullptr;
    return nearest;
  }

  std::vector<Kernel> find_kernels() {
    std::vector<Kernel> kernels;
    const Pragma* open = nullptr;
    for (const Pragma& pragma : unit_.directives.pragmas) {
      using enum Pragma::Kind;
      if (!unit_.is_in_file(pragma.location)) {
        if ((pragma.kind == Kernel || pragma.kind == Scop) && !options_.is_any_file)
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
    if (overloads.empty() && options_.is_any_file) return;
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

  // Whether the type is declared, under a name that can be used, before the kernel's body.
  [[nodiscard]] bool can_name(QualType type, const FunctionDecl* pattern) const {
    if (type->isPointerType() || type->isReferenceType())
      return can_name(type->getPointeeType(), pattern);
    const TagDecl* tag = type->getAsTagDecl();
    if (!tag) return type->isBuiltinType() || type->isAnyComplexType();
    if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(tag))
      for (const TemplateArgument& argument : instance->getTemplateArgs().asArray())
        if (argument.getKind() == TemplateArgument::Type
                ? !can_name(argument.getAsType(), pattern)
                : argument.getKind() != TemplateArgument::Integral)
          return false;
    return tag->getIdentifier() && !tag->getParentFunctionOrMethod() &&
           tag->getAccess() != AS_private && tag->getAccess() != AS_protected &&
           unit_.sources.isBeforeInTranslationUnit(
               unit_.sources.getExpansionLoc(tag->getCanonicalDecl()->getLocation()),
               unit_.sources.getExpansionLoc(pattern->getBody()->getBeginLoc()));
  }

  // Fills in the instance's template arguments, and returns the condition that singles it out.
  std::string single_out(Kernel& instance, const FunctionDecl* pattern) const {
    const auto parameters = parameter_lists(pattern);
    const auto arguments = argument_lists(instance.function);
    const auto refuse = [&](const std::string& what) {
      return Refusal{Message::TemplateArgument, instance.pragma->location, what};
    };
    if (parameters.size() != arguments.size()) throw refuse("list");
    PrintingPolicy policy = unit_.context.getPrintingPolicy();
    policy.SuppressUnwrittenScope = true;
    std::vector<std::string> tests;
    for (const auto& [names, values] : llvm::zip(parameters, arguments)) {
      for (const auto& [parameter, value] : llvm::zip(*names, values->asArray())) {
        std::string name = parameter->getNameAsString();
        if (parameter->isImplicit() || name.empty()) {
          // An unnamed parameter with a default only enables the overload.
          if (!parameter->isImplicit()) continue;
          throw refuse("'auto'");
        }
        instance.template_arguments[name] = value;
        if (value.getKind() == TemplateArgument::Type && can_name(value.getAsType(), pattern)) {
          tests.push_back(fmt::format("stencilcc_same<{}, {}>::value_", name,
                                      value.getAsType().getCanonicalType().getAsString(policy)));
        } else if (value.getKind() == TemplateArgument::Integral &&
                   !cast<ValueDecl>(parameter)->getType()->getContainedAutoType()) {
          const QualType type = value.getIntegralType();
          if (type->isEnumeralType()) name = "static_cast<long>(" + name + ")";
          tests.push_back(type->isBooleanType()
                              ? (value.getAsIntegral().isZero() ? "!" : "") + name
                              : name + " == " + llvm::toString(value.getAsIntegral(), 10));
        } else {
          throw refuse("for '" + name + "'");
        }
      }
    }
    return tests.empty() ? "true" : llvm::join(tests, " && ");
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

  void translate(const Kernel& kernel) {
    const int errors_before = reported_errors_;
    const bool is_template = kernel.function->isTemplated();
    const std::string name = kernel.function->getNameAsString();
    std::vector<Refusal> refusals;
    std::vector<Refusal> calls;
    bool instantiated = false;
    bool translated = false;
    for (const FunctionDecl* function : functions_) {
      if (written(function) != kernel.function || function->isTemplated()) continue;
      instantiated = true;
      Kernel instance = kernel;
      instance.function = function;
      instance.others = annotated_;
      try {
        const std::string condition = is_template ? single_out(instance, kernel.function) : "";
        if (options_.with_interfaces && described_.insert(function).second)
          source_.interfaces.push_back(interface_of(unit_, usage_, instance));
        Findings findings = find_sites(unit_, usage_, instance);
        for (ir::Site& site : findings.sites) {
          site.instances.front().condition = condition;
          merge(std::move(site));
          translated = true;
        }
        for (const auto& [at, statements] : findings.insertions)
          for (const std::string& statement : statements) insert(at, " " + statement);
        translated = translated || findings.shared_loops > 0;
        for (const Refusal& error : findings.errors) {
          if (error.message == Message::UnbalancedScop) report(error, true);
          if (error.message != Message::UnbalancedScop) report_nest(error, true);
        }
        llvm::append_range(refusals, findings.refusals);
        llvm::append_range(calls, findings.calls);
      } catch (const Refusal& refusal) {
        report(refusal, !translated);
      }
    }
    if (translated)
      for (const auto& marks :
           {exact_marks(unit_, kernel.function), register_marks(unit_, kernel.function)})
        for (const auto& [at, mark] : marks) insert(at, mark);
    // Another of the build's files may use a header's template.
    if (!instantiated && unit_.file != unit_.sources.getMainFileID()) return;
    if (!translated && refusals.empty()) refusals = calls;
    // A loop that the caller's team shares out is parallel already.
    for (const Refusal& refusal : refusals)
      report_nest(refusal, !translated && refusal.message != Message::Orphaned);
    // Of the overloads that one name stands for, some may have nothing to translate.
    const SourceLocation place = kernel.pragma->location;
    if (!translated && refusals.empty() && reported_errors_ == errors_before &&
        --overloads_[place] <= 0)
      report({instantiated ? Message::NoNest : Message::NoInstantiation, place, name}, true);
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
  Usage usage_;
  bool strict_;
  Position start_ = 0;
  Source source_;
  std::vector<const FunctionDecl*> functions_;
  std::map<const FunctionDecl*, const Pragma*> annotated_;
  std::deque<Pragma> requested_;
  std::map<SourceLocation, int> overloads_;  // For each request, those that may still have a nest.
  std::set<const Decl*> visited_;
  std::set<FileID> readings_;  // Of this file, if they define functions. One text must serve all.
  std::set<const FunctionDecl*> described_;
  std::set<std::pair<Position, Message>> reported_;
  int reported_errors_ = 0;
};

}  // namespace

std::vector<Source> translate_kernels(Unit unit, const Options& options) {
  std::vector<Refusal> faults = unit.directives.faults;
  const std::vector<Request> requests = read_requests(unit, options.kernels, faults);
  const auto check = [&](const Pragma& pragma) {
    if (const auto fault = check_uses(pragma, options.catalog_kernels)) faults.push_back(*fault);
  };
  std::ranges::for_each(unit.directives.pragmas, check);
  std::ranges::for_each(requests, check, &Request::pragma);
  for (const Refusal& fault : faults) Translator(unit, options).report(fault, true);
  if (!faults.empty()) return {};
  std::vector<Source> sources;
  for (const FileID file : unit.directives.files) {
    unit.file = file;
    const auto is_here = [&](const Pragma& pragma) { return unit.is_in_file(pragma.location); };
    if (!sources.empty() && requests.empty() && llvm::none_of(unit.directives.pragmas, is_here))
      continue;
    Source source = Translator(unit, options).run(requests);
    if (sources.empty() || !source.sites.empty() || !source.pragmas.empty())
      sources.push_back(std::move(source));
  }
  return sources;
}

}  // namespace stencilcc::frontend
