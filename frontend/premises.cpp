#include "frontend/premises.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include "frontend/clang_versions.h"

namespace stencilcc::frontend {

using namespace clang;

namespace {

std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result + '"';
}

// With a space wherever two tokens would otherwise become one.
std::string spaced(const std::vector<std::string>& words) {
  const auto kind = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; };
  const StringRef separators = "()[],;";
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty() && kind(text.back()) == kind(word[0]) && !separators.contains(text.back()) &&
        !separators.contains(word[0]))
      text += ' ';
    text += word;
  }
  return text;
}

bool has_word(StringRef text, StringRef word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && (llvm::isAlnum(text[at]) || text[at] == '_');
  };
  for (std::size_t at = text.find(word); at != StringRef::npos; at = text.find(word, at + 1))
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  return false;
}

}  // namespace

void Premises::add(const std::string& condition) {
  if (!llvm::is_contained(conditions, condition)) conditions.push_back(condition);
}

void Premises::add(const ir::Premise& premise) {
  if (!llvm::is_contained(llvm::map_range(premises, std::mem_fn(&ir::Premise::condition)),
                          premise.condition))
    premises.push_back(premise);
}

// A conditional around the site takes the output with it, so it needs no check.
std::vector<const Conditional*> Premises::conditionals_over(Extent extent) const {
  std::vector<const Conditional*> result;
  while (location_of(extent.begin).isValid()) {
    for (const Conditional& group : unit_.directives.conditionals)
      if (group.extent.meets(extent) && !group.include_guard && !group.outcome.empty() &&
          !(group.extent.holds(site_) && group.extent.begin != site_))
        result.push_back(&group);
    const FileID file = unit_.sources.getFileID(location_of(extent.begin));
    const Position include = unit_.sources.getIncludeLoc(file).getRawEncoding();
    extent = {include, include + 1};
  }
  return result;
}

void Premises::rely_on_branches(Extent extent) {
  for (const Conditional* group : conditionals_over(extent)) {
    // Macros are checked one by one, and of the pragmas only an `omp for` changes what a thread
    // does.
    if (group->only_directives &&
        (!unit_.text(group->extent).contains("omp for") || group->names.contains("_OPENMP")))
      continue;
    const auto changed = llvm::find_if(group->names, [&](const std::string& name) {
      return unit_.macro(name, group->extent.begin) != unit_.macro(name, site_);
    });
    if (changed == group->names.end())
      for (const std::string& condition : group->outcome) add(condition);
    else if (!unit_.has_final_flags)
      throw Refusal{Message::Unverifiable, location_of(site_), *changed};
  }
}

bool Premises::can_vary(const Expansion& expansion) const {
  if (expansion.macro == nullptr || expansion.macro->isBuiltinMacro()) return false;
  const SourceLocation defined = expansion.macro->getDefinitionLoc();
  if (unit_.sources.isWrittenInBuiltinFile(defined) ||
      unit_.sources.isWrittenInCommandLineFile(defined))
    return true;
  if (unit_.sources.isInSystemHeader(defined)) return false;
  const Position at = defined.getRawEncoding();
  return unit_.directives.skipped_macros.contains(expansion.name) ||
         !conditionals_over({at, at + 1}).empty();
}

void Premises::rely_on_statement_macros(Extent extent) { rely_on_macros(extent, true); }

void Premises::rely_on_macros(Extent extent, bool only_statements) {
  const auto& all = unit_.directives.expansions;
  for (auto entry = all.lower_bound(extent.begin); entry != all.lower_bound(extent.end); ++entry) {
    const auto& [name, macro] = entry->second;
    if (only_statements && (!macro || (macro->isObjectLike() && macro->getNumTokens() == 1) ||
                            unit_.macro(name, site_) != macro))
      continue;
    // A macro in the test of an #if is covered by that test.
    const Position at = entry->first;
    const StringRef before = unit_.text({at - unit_.sources.getFileOffset(location_of(at)), at});
    if (before.substr(before.rfind('\n') + 1).ltrim().starts_with("#")) continue;
    if (!seen_.insert(macro).second || !can_vary(entry->second)) continue;
    // It only makes a string, as for `_Pragma`.
    if (macro->getNumTokens() == 2 && macro->getReplacementToken(0).is(tok::hash)) continue;
    if (unit_.macro(name, site_) != macro) {
      const SourceLocation defined = macro->getDefinitionLoc();
      if (unit_.has_final_flags) continue;
      if (!unit_.is_in_file(defined) || defined.getRawEncoding() < site_)
        throw Refusal{Message::Unverifiable, location_of(site_), name};
      // It is defined in the nest, and so by the conditionals there alone.
      rely_on_branches({defined.getRawEncoding(), at});
      continue;
    }
    Words invocation = {name};
    if (macro->isFunctionLike()) {
      invocation.emplace_back("(");
      for (unsigned n = 0; n < macro->getNumParams(); ++n) {
        if (n > 0) invocation.emplace_back(",");
        invocation.push_back(fmt::format("{}_", static_cast<char>('a' + n % 26)));
      }
      invocation.emplace_back(")");
    }
    const Words words = expand(invocation, {});
    if (llvm::is_contained(words, "_Pragma")) continue;
    // What a system macro stands for depends on the compiler, which must then expand both sides.
    const bool portable = std::ranges::none_of(
        words, [&](const std::string& word) { return unit_.macro(word, site_) != nullptr; });
    const std::string text = spaced(words);
    add({fmt::format("STENCILCC_EXPANDS({}, {})", llvm::join(invocation, ""),
                     portable ? quoted(text) : "STENCILCC_TEXT(" + text + ")"),
         fmt::format("the macro {} has another definition", name)});
  }
  for (const std::string& name : unit_.directives.skipped_macros)
    if (has_word(unit_.text(extent), name) && unit_.macro(name, site_) == nullptr &&
        unit_.macro(name, extent.begin) == nullptr)
      add("!defined(" + name + ")");
}

void Premises::rely_on_text(Extent extent) {
  if (extent.begin == 0 || extent.end <= extent.begin ||
      !unit_.sources.isWrittenInSameFile(location_of(extent.begin), location_of(extent.end - 1)))
    return;
  rely_on_branches(extent);
  rely_on_macros(extent, false);
  if (const auto next = unit_.directives.openacc.lower_bound(extent.begin);
      next != unit_.directives.openacc.end() && extent.holds(*next))
    add("!defined(_OPENACC)");
}

void Premises::rely_on(const Decl* decl) {
  if (decl == nullptr || decl->getLocation().isInvalid() || unit_.is_system(decl) ||
      !seen_.insert(decl).second)
    return;
  if (const auto* alias = dyn_cast<TypedefNameDecl>(decl)) return rely_on_typedef(alias);
  SourceRange range = decl->getSourceRange();
  if (const auto* variable = dyn_cast<VarDecl>(decl); variable && variable->hasInit()) {
    const QualType type = variable->getType();
    if (type->getContainedAutoType() || (type.isConstQualified() && type->isIntegerType())) {
      rely_on_names(variable->getInit());
    } else if (!type->isArrayType()) {
      range.setEnd(variable->DeclaratorDecl::getSourceRange().getEnd());
    }
  }
  rely_on_text(unit_.extent(range));
  if (const auto* value = dyn_cast<ValueDecl>(decl)) rely_on(value->getType());
  if (const auto* declarator = dyn_cast<DeclaratorDecl>(decl))
    if (const TypeSourceInfo* written = declarator->getTypeSourceInfo())
      for (TypeLoc part = written->getTypeLoc(); part; part = part.getNextTypeLoc())
        if (const auto array = part.getAs<ArrayTypeLoc>()) rely_on_names(array.getSizeExpr());
  if (const auto* enumerator = dyn_cast<EnumConstantDecl>(decl))
    rely_on(cast<Decl>(enumerator->getDeclContext()));
  if (const auto* enumeration = dyn_cast<EnumDecl>(decl))
    for (const EnumConstantDecl* enumerator : enumeration->enumerators())
      rely_on_names(enumerator->getInitExpr());
}

void Premises::rely_on_typedef(const TypedefNameDecl* decl) {
  const Extent extent = unit_.extent(decl->getSourceRange());
  const QualType type = decl->getUnderlyingType();
  rely_on(type);
  if (!type->isBuiltinType() || type->isVoidType() ||
      !decl->getDeclContext()->isTranslationUnit() || conditionals_over(extent).empty())
    return rely_on_text(extent);
  const std::string exact = type.getCanonicalType().getAsString(unit_.context.getPrintingPolicy());
  const std::string name = decl->getNameAsString();
  add({fmt::format("STENCILCC_HAS_TYPE(({})0, {})", name, exact),
       fmt::format("{} is no longer {}", name, exact)});
}

void Premises::rely_on(QualType type) {
  if (type.isNull() || !seen_.insert(type.getTypePtr()).second) return;
  if (const auto* alias = dyn_cast<TypedefType>(type)) rely_on(alias->getDecl());
  if (const auto* instance = dyn_cast<TemplateSpecializationType>(type)) {
    for (const TemplateArgument& argument : instance->template_arguments()) rely_on(argument);
  }
  if (const auto* array = dyn_cast<ArrayType>(type)) rely_on(array->getElementType());
  rely_on(type->getPointeeType());
  rely_on(type->getLocallyUnqualifiedSingleStepDesugaredType());
}

void Premises::rely_on(const TemplateArgument& argument) {
  if (argument.getKind() == TemplateArgument::Type) rely_on(argument.getAsType());
  if (argument.getKind() == TemplateArgument::Expression) rely_on_names(argument.getAsExpr());
}

void Premises::rely_on_expression(const Expr* expr) {
  if (expr == nullptr || expr->getBeginLoc().isInvalid() || !seen_.insert(expr).second) return;
  rely_on_text(unit_.extent(expr->getSourceRange()));
  rely_on_names(expr);
}

void Premises::rely_on_initialiser(const VarDecl* variable) {
  if (!variable || !variable->getType().isConstant(unit_.context) || unit_.is_system(variable) ||
      isa<ParmVarDecl>(variable))
    return;
  const VarDecl* definition = nullptr;
  const Expr* init = variable->getAnyInitializer(definition);
  if (init && !init->isValueDependent() && definition->evaluateValue()) rely_on_expression(init);
}

bool Premises::try_to_rely_on_initialiser(const VarDecl* variable) {
  const Premises before = *this;
  try {
    rely_on(variable);
    rely_on_initialiser(variable);
    return true;
  } catch (const Refusal&) {
    restore(before);
    return false;
  }
}

void Premises::restore(const Premises& copy) {
  conditions = copy.conditions;
  premises = copy.premises;
  seen_ = copy.seen_;
  tested_ = copy.tested_;
  laid_out_ = copy.laid_out_;
}

void Premises::rely_on_function(const FunctionDecl* function) {
  if (!function || !function->hasBody() || unit_.is_system(function) ||
      !seen_.insert(function->getBody()).second)
    return;
  rely_on(function->getDefinition());
  rely_on_names(function->getBody());
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function->getDefinition()))
    for (const CXXCtorInitializer* entry : constructor->inits()) rely_on_names(entry->getInit());
}

void Premises::rely_on_names(const Stmt* stmt) {
  if (stmt == nullptr) return;
  if (const auto* name = dyn_cast<DeclRefExpr>(stmt)) {
    rely_on_function(dyn_cast<FunctionDecl>(name->getDecl()));
    rely_on(name->getDecl());
    rely_on_initialiser(dyn_cast<VarDecl>(name->getDecl()));
    for (const TemplateArgumentLoc& argument : name->template_arguments())
      rely_on(argument.getArgument());
    for (const QualType scope : qualifying_types(name)) rely_on(scope);
  }
  if (const auto* member = dyn_cast<MemberExpr>(stmt)) {
    const auto* method = dyn_cast<FunctionDecl>(member->getMemberDecl());
    if (method && method->isConstexpr()) rely_on_function(method);
    rely_on_initialiser(dyn_cast<VarDecl>(member->getMemberDecl()));
  }
  if (const auto* made = dyn_cast<CXXConstructExpr>(stmt);
      made && made->getConstructor()->isConstexpr())
    rely_on_function(made->getConstructor());
  if (const auto* given = dyn_cast<CXXDefaultInitExpr>(stmt)) rely_on_expression(given->getExpr());
  if (const auto* given = dyn_cast<CXXDefaultArgExpr>(stmt)) rely_on_expression(given->getExpr());
  if (const auto* size = dyn_cast<UnaryExprOrTypeTraitExpr>(stmt)) {
    rely_on(size->getTypeOfArgument());
    rely_on(size->getTypeOfArgument()->getAsRecordDecl());
  }
  if (const auto* cast = dyn_cast<ExplicitCastExpr>(stmt)) rely_on(cast->getTypeAsWritten());
  for (const Stmt* part : parts_of(stmt)) rely_on_names(part);
}

void Premises::rely_on_layout(QualType type) {
  if (type.isNull() || !laid_out_.insert(type.getCanonicalType().getTypePtr()).second) return;
  rely_on(type);
  if (type->isPointerType() || type->isArrayType())
    return rely_on_layout(QualType(type->getPointeeOrArrayElementType(), 0));
  rely_on_layout(container_element(type));
  const RecordDecl* record = type->getAsRecordDecl();
  record = record ? record->getDefinition() : nullptr;
  if (!record || unit_.is_system(record)) return;
  const auto* derived = dyn_cast<CXXRecordDecl>(record);
  if (derived)
    for (const CXXBaseSpecifier& base : derived->bases()) rely_on_layout(base.getType());
  const CXXRecordDecl* pattern = derived ? derived->getTemplateInstantiationPattern() : nullptr;
  const Extent text = unit_.extent((pattern ? pattern : record)->getSourceRange());
  // A conditional inside a method adds no member.
  for (const Conditional& group : unit_.directives.conditionals)
    if (text.holds(group.extent) && !group.only_directives &&
        llvm::none_of((pattern ? pattern : record)->decls(), [&](const Decl* member) {
          return member->getAsFunction() &&
                 unit_.extent(member->getSourceRange()).holds(group.extent);
        }))
      rely_on_branches(group.extent);
  for (const FieldDecl* field : record->fields()) {
    rely_on(field);
    if (!field->getType()->isPointerType()) rely_on_layout(field->getType());
  }
}

void Premises::rely_on_size(const std::string& object, QualType type, std::int64_t bytes) {
  if (!type.isNull() && !sized_.insert(type.getCanonicalType().getTypePtr()).second) return;
  add({fmt::format("sizeof({}) == {}", object, bytes), "a class has another layout"});
}

void Premises::rely_on_library() {
  const bool is_checked = unit_.preprocessor.isMacroDefined("_GLIBCXX_DEBUG");
  add(std::string(is_checked ? "" : "!") + "defined(_GLIBCXX_DEBUG)");
}

void Premises::rely_on_host() {
  add(ir::Premise{"stencilcc_devices() == 0", "'omp target' has a device to run on"});
}

void Premises::rely_on_value(const ValueDecl* decl, const std::string& name, std::int64_t value) {
  if (!tested_.insert(decl).second) return;
  bool varies = true;
  try {
    Premises sources(unit_, site_);
    sources.rely_on(decl);
    varies = !sources.conditions.empty() || !sources.premises.empty();
  } catch (const Refusal&) {
    varies = true;
  }
  if (varies)
    add({fmt::format("{} == {}", name, value), fmt::format("{} is no longer {}", name, value)});
}

// The user's macros are expanded as the preprocessor would; the system's are left alone.
Premises::Words Premises::expand(const Words& words, std::set<std::string> active) const {
  Words result;
  for (std::size_t n = 0; n < words.size(); ++n) {
    const MacroInfo* macro = active.contains(words[n]) ? nullptr : unit_.macro(words[n], site_);
    const bool called = n + 1 < words.size() && words[n + 1] == "(";
    if (!macro || macro->isBuiltinMacro() || (macro->isFunctionLike() && !called) ||
        (unit_.sources.isInSystemHeader(macro->getDefinitionLoc()) &&
         !unit_.sources.isWrittenInCommandLineFile(macro->getDefinitionLoc()))) {
      result.push_back(words[n]);
      continue;
    }
    const std::string& name = words[n];
    std::vector<Words> arguments;
    if (macro->isFunctionLike()) {
      arguments.emplace_back();
      int depth = 0;
      for (n += 2; n < words.size() && (depth > 0 || words[n] != ")"); ++n) {
        depth += static_cast<int>(words[n] == "(") - static_cast<int>(words[n] == ")");
        if (depth == 0 && words[n] == "," && arguments.size() < macro->getNumParams()) {
          arguments.emplace_back();
        } else {
          arguments.back().push_back(words[n]);
        }
      }
      arguments.resize(std::max<std::size_t>(arguments.size(), macro->getNumParams()));
    }
    const Words replaced = replace(*macro, arguments, active);
    active.insert(name);
    llvm::append_range(result, expand(replaced, active));
    active.erase(name);
  }
  return result;
}

Premises::Words Premises::replace(const MacroInfo& macro, const std::vector<Words>& arguments,
                                  const std::set<std::string>& active) const {
  Words result;
  const auto tokens = macro.tokens();
  for (std::size_t n = 0; n < tokens.size(); ++n) {
    if (tokens[n].is(tok::hashhash) || (tokens[n].is(tok::hash) && macro.isFunctionLike()))
      continue;
    const bool pasted = n > 0 && tokens[n - 1].is(tok::hashhash);
    const IdentifierInfo* name = tokens[n].getIdentifierInfo();
    const int parameter = name ? macro.getParameterNum(name) : -1;
    Words part = {unit_.preprocessor.getSpelling(tokens[n])};
    if (parameter >= 0) {
      part = arguments[parameter];
      if (n > 0 && tokens[n - 1].is(tok::hash)) {
        part = {quoted(llvm::join(part, ""))};
      } else if (!pasted && !(n + 1 < tokens.size() && tokens[n + 1].is(tok::hashhash))) {
        part = expand(part, active);
      }
    }
    if (pasted && !result.empty() && !part.empty()) {
      result.back() += part.front();
      part.erase(part.begin());
    }
    llvm::append_range(result, part);
  }
  return result;
}

}  // namespace stencilcc::frontend
