// Literals, constants that print by name, and assertions.
#include <clang/Lex/Lexer.h>
#include <clang/Lex/MacroInfo.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "frontend/builder.h"
#include "frontend/layout.h"
#include "frontend/literals.h"

namespace stencilcc::frontend {

using clang::Lexer;
using clang::QualType;
using clang::SourceLocation;
using ir::Op;
using llvm::dyn_cast;
using llvm::isa;

namespace {

std::optional<std::int64_t> to_integer(const llvm::APSInt& value) { return value.tryExtValue(); }

ir::Expr exactly(std::int64_t value, const ir::Type& type) {
  if (type.kind == ir::Kind::Bool) return ir::boolean(value != 0);
  const ir::Expr wide = ir::integer(value, ir::wide_type());
  return ir::cast(wide->op == Op::Convert ? wide->operands[0] : wide, type);
}

// Adds the small integers of an array, or of a std::array, unless they are too many.
bool add_entries(const clang::APValue& value, std::vector<std::int64_t>& entries) {
  constexpr std::size_t most_entries = 128;
  constexpr std::int64_t largest = 1 << 20;
  if (value.isStruct())
    return value.getStructNumFields() == 1 && add_entries(value.getStructField(0), entries);
  if (value.isArray()) {
    for (unsigned n = 0; n < value.getArraySize(); ++n)
      if (!add_entries(n < value.getArrayInitializedElts() ? value.getArrayInitializedElt(n)
                                                           : value.getArrayFiller(),
                       entries))
        return false;
    return true;
  }
  const auto entry = value.isInt() ? to_integer(value.getInt()) : std::nullopt;
  if (!entry || *entry < -largest || *entry > largest) return false;
  entries.push_back(*entry);
  return entries.size() <= most_entries;
}

// Whether the text of a constant expression means the same wherever it is put.
bool is_self_contained(const clang::Stmt* stmt) {
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(stmt)) {
    const auto* function = dyn_cast<clang::FunctionDecl>(name->getDecl());
    return function && function->getName().starts_with("__builtin_");
  }
  return !isa<clang::StmtExpr, clang::UnaryExprOrTypeTraitExpr>(stmt) &&
         std::ranges::all_of(parts_of(stmt), is_self_contained);
}

// The name of the outermost macro without arguments that expands to just this expression.
SourceLocation whole_macro(const Unit& unit, const clang::Expr* source) {
  const clang::SourceManager& sources = unit.sources;
  SourceLocation begin = source->getBeginLoc();
  SourceLocation end = source->getEndLoc();
  SourceLocation name;
  while (begin.isMacroID() && end.isMacroID()) {
    if (sources.isMacroArgExpansion(begin) && sources.isMacroArgExpansion(end)) {
      begin = sources.getImmediateSpellingLoc(begin);
      end = sources.getImmediateSpellingLoc(end);
      continue;
    }
    const auto length = static_cast<int>(Lexer::MeasureTokenLength(
        sources.getSpellingLoc(end), sources, unit.context.getLangOpts()));
    if (sources.getFileID(begin) != sources.getFileID(end) ||
        !sources.isAtStartOfImmediateMacroExpansion(begin) ||
        !sources.isAtEndOfImmediateMacroExpansion(end.getLocWithOffset(length)))
      break;
    const clang::CharSourceRange invocation = sources.getImmediateExpansionRange(begin);
    if (invocation.getBegin() != invocation.getEnd()) break;
    name = begin = end = invocation.getBegin();
  }
  return name;
}

std::string token_at(const Unit& unit, SourceLocation location) {
  llvm::SmallString<32> buffer;
  return Lexer::getSpelling(unit.sources.getSpellingLoc(location), buffer, unit.sources,
                            unit.context.getLangOpts())
      .str();
}

// The condition inside the C library's expansion of `assert`.
const clang::Expr* asserted(const clang::Stmt* stmt) {
  if (const auto* select = dyn_cast<clang::ConditionalOperator>(stmt)) {
    const auto* cast = dyn_cast<clang::CXXStaticCastExpr>(select->getCond()->IgnoreImpCasts());
    return cast ? cast->getSubExpr() : select->getCond();
  }
  if (const auto* branch = dyn_cast<clang::IfStmt>(stmt)) return branch->getCond();
  if (!isa<clang::UnaryExprOrTypeTraitExpr>(stmt))
    for (const clang::Stmt* part : parts_of(stmt))
      if (const clang::Expr* found = asserted(part)) return found;
  return nullptr;
}

}  // namespace

ir::Expr Builder::constant(std::string text, QualType type, std::optional<std::int64_t> value) {
  const ir::Type result = type_of(type);
  if (type->isScopedEnumeralType())
    text = fmt::format("static_cast<{}>({})", result.spelling, text);
  return Expr({.op = Op::Constant, .type = result, .value = value, .text = std::move(text)});
}

std::optional<ir::Expr> Builder::macro_constant(const clang::Expr* source) {
  if (!isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::ParenExpr, clang::CallExpr>(
          source) ||
      !source->isPRValue() || !source->getBeginLoc().isMacroID())
    return std::nullopt;
  const SourceLocation location = whole_macro(unit_, source);
  if (location.isInvalid() || !scope_.type(source->getType()) || !is_self_contained(source))
    return std::nullopt;
  const std::string name = token_at(unit_, location);
  const clang::MacroInfo* macro = unit_.macro(name, site_.begin);
  if (!macro || macro->isBuiltinMacro() || macro != unit_.macro(name, unit_.position(location)))
    return std::nullopt;
  clang::Expr::EvalResult result;
  if (!source->EvaluateAsRValue(result, unit_.context) || result.HasSideEffects)
    return std::nullopt;
  // The compiler leaves such arithmetic for the run, and for its rounding mode.
  if (unit_.context.getLangOpts().RoundingMath && !result.Val.isInt() &&
      !isa<clang::FloatingLiteral>(source))
    return std::nullopt;
  premises_.rely_on_names(source);
  if (const auto literal = literal_of(result.Val, source->getType(), unit_.context);
      literal && result.Val.isFloat())
    facts_.literals[name] = *literal;
  return constant(name, source->getType(),
                  result.Val.isInt() ? to_integer(result.Val.getInt()) : std::nullopt);
}

std::optional<ir::Expr> Builder::named_constant(const clang::ValueDecl* decl) {
  QualType type = decl->getType();
  const clang::Expr* init = nullptr;
  std::optional<std::int64_t> value;
  std::optional<std::string> literal;
  if (const auto* enumerator = dyn_cast<clang::EnumConstantDecl>(decl)) {
    value = to_integer(enumerator->getInitVal());
    // An enumerator is promoted before any use, to a type that need not be the underlying one.
    if (const auto* enumeration = type->getAs<clang::EnumType>();
        enumeration && !type->isScopedEnumeralType())
      type = enumeration->getDecl()->getPromotionType();
  } else if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) {
    if (!type.isConstQualified() || type.isVolatileQualified() || !scope_.type(type) ||
        isa<clang::ParmVarDecl>(variable) || variable->isWeak())
      return std::nullopt;
    const clang::VarDecl* definition = nullptr;
    init = variable->getAnyInitializer(definition);
    if (!init || init->isValueDependent() || !init->isEvaluatable(unit_.context))
      return std::nullopt;
    const clang::APValue* known = definition->evaluateValue();
    if (!known) return std::nullopt;
    if (known->isInt()) value = to_integer(known->getInt());
    if (known->isFloat()) literal = literal_of(*known, type, unit_.context);
    if (!value && variable->hasLocalStorage() && !variable->isConstexpr()) return std::nullopt;
    // If the output could not tell that it has changed, it crosses as a value.
    if (literal && !premises_.try_to_rely_on_initialiser(definition)) literal.reset();
  } else {
    return std::nullopt;
  }

  const auto name = scope_.spell(decl);
  if (!name) {
    premises_.rely_on(decl);
    if (value) return exactly(*value, type_of(type));
    if (!init) return std::nullopt;
    premises_.rely_on_text(unit_.extent(init));
    return number(init);
  }
  Expr result = constant(*name, type, value);
  if (value) premises_.rely_on_value(decl, result->text, *value);
  if (!value) premises_.rely_on(decl);
  if (literal) facts_.literals[result->text] = *literal;
  return result;
}

// A compiler works out `pow(x, e)` and `exp(e)` in other ways if it knows `e`, and with other last
// bits. So what it knows in the user's function, it must know in the kernel.
std::optional<ir::Expr> Builder::fixed_local(const clang::VarDecl* variable) {
  if (const auto known = fixed_locals_.find(variable); known != fixed_locals_.end())
    return known->second;
  std::optional<Expr>& result = fixed_locals_[variable];
  const clang::Expr* init = variable->getInit();
  if (!variable->hasLocalStorage() || isa<clang::ParmVarDecl>(variable) || !init ||
      !variable->getType()->isRealFloatingType() || variable->getType().isVolatileQualified() ||
      !usage_.never_changes(variable) || usage_.of(kernel_.function).irregular)
    return result;
  const Premises before = premises_;
  try {
    Expr value;
    const auto is_variable = [&](const Expr& node) {
      return node->op == Op::Read && !fixed_symbols_.contains(node->symbol);
    };
    if (nested([&] { value = number(init); }).empty() && !ir::any(value, is_variable) &&
        // The mode may have changed since.
        (!unit_.context.getLangOpts().RoundingMath || value->operands.empty())) {
      premises_.rely_on_text(unit_.extent(init));
      const llvm::SaveAndRestore at_entry(block_, &entry_);
      result =
          declare(variable->getNameAsString(), ir::convert(value, type_of(variable->getType())));
      fixed_symbols_.insert((*result)->symbol);
      return result;
    }
  } catch (const Refusal&) {
    result.reset();
  }
  premises_.restore(before);
  return result;
}

// A floating member of a constant struct.
std::optional<ir::Expr> Builder::fixed_part(const clang::Expr* source) {
  const auto* member = dyn_cast<clang::MemberExpr>(source->IgnoreParenImpCasts());
  const clang::VarDecl* whole = member ? variable_of(member->getBase()) : nullptr;
  clang::Expr::EvalResult known;
  if (!whole || member->isArrow() || !source->getType()->isRealFloatingType() ||
      whole->hasLocalStorage() || !source->EvaluateAsRValue(known, unit_.context) ||
      known.HasSideEffects)
    return std::nullopt;
  const auto literal = literal_of(known.Val, source->getType(), unit_.context);
  if (!literal || !premises_.try_to_rely_on_initialiser(whole)) return std::nullopt;
  const std::string text =
      whole->getQualifiedNameAsString() + "." + member->getMemberDecl()->getNameAsString();
  if (facts_.literals.try_emplace(text, *literal).first->second != *literal) return std::nullopt;
  return constant(text, source->getType(), std::nullopt);
}

// All the elements of a constant array that is short enough to be written again.
std::optional<std::string> Builder::table_literal(const clang::VarDecl* table) {
  constexpr std::int64_t most_bytes = 1 << 16;
  const QualType type = table->getType();
  const clang::VarDecl* definition = nullptr;
  const clang::Expr* init = table->getAnyInitializer(definition);
  if (!init || init->isValueDependent() || isa<clang::ParmVarDecl>(table) || table->isWeak() ||
      !type.isConstant(unit_.context) || type.isVolatileQualified() ||
      (!type->isConstantArrayType() && std_argument(type, "array").isNull()) ||
      !scope_.type(type->isArrayType() ? unit_.context.getBaseElementType(type)
                                       : container_element(type)) ||
      (bytes_of(unit_.context, type) > most_bytes && scope_.spell(table)))
    return std::nullopt;
  if (bytes_of(unit_.context, type) > 16 * most_bytes)
    refuse(Message::Limit, "1 MiB for a helper's table");
  const clang::APValue* known = definition->evaluateValue();
  auto literal = known ? literal_of(*known, type, unit_.context) : std::nullopt;
  return literal && premises_.try_to_rely_on_initialiser(definition) ? literal : std::nullopt;
}

std::vector<std::int64_t> Builder::table_entries(const clang::VarDecl* table) {
  const QualType type = table->getType();
  const clang::VarDecl* definition = nullptr;
  const clang::Expr* init = table->getAnyInitializer(definition);
  if (!init || init->isValueDependent() || isa<clang::ParmVarDecl>(table) || table->isWeak() ||
      !type.isConstant(unit_.context) ||
      (!type->isConstantArrayType() && std_argument(type, "array").isNull()))
    return {};
  const clang::APValue* known = definition->evaluateValue();
  std::vector<std::int64_t> entries;
  if (!known || !add_entries(*known, entries) || !premises_.try_to_rely_on_initialiser(definition))
    return {};
  return entries;
}

std::optional<ir::Expr> Builder::literal(const clang::Expr* source) {
  if (const auto* flag = dyn_cast<clang::CXXBoolLiteralExpr>(source))
    return ir::boolean(flag->getValue());
  // The token of a user-defined literal has the suffix, which its operator stands for already.
  const auto is_plain = [](llvm::StringRef token) {
    return !token.empty() &&
           token.find_first_not_of("0123456789abcdefABCDEFxXpPlLuU.+-") == llvm::StringRef::npos;
  };
  if (const auto* real = dyn_cast<clang::FloatingLiteral>(source)) {
    std::string text = token_at(unit_, real->getLocation());
    if (!is_plain(text) ||
        (source->getType()->isSpecificBuiltinType(clang::BuiltinType::LongDouble) &&
         !llvm::StringRef(text).ends_with_insensitive("l")))
      text = *literal_of(clang::APValue(real->getValue()), source->getType(), unit_.context);
    return Expr({.type = type_of(source->getType()), .text = text});
  }
  if (const auto* whole = dyn_cast<clang::IntegerLiteral>(source)) {
    const auto value = to_integer(llvm::APSInt(whole->getValue(), true));
    const std::string text = token_at(unit_, whole->getLocation());
    if (is_plain(text) && llvm::isDigit(text[0]))
      return Expr({.type = type_of(source->getType()), .value = value, .text = text});
  }
  if (const auto* parameter = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(source)) {
    const auto found =
        kernel_.template_arguments.find(parameter->getParameter()->getNameAsString());
    const auto value = source->getIntegerConstantExpr(unit_.context);
    if (value && found != kernel_.template_arguments.end() &&
        found->second.getKind() == clang::TemplateArgument::Integral &&
        unit_.context.hasSameType(found->second.getIntegralType(), source->getType()) &&
        llvm::APSInt::isSameValue(found->second.getAsIntegral(), *value))
      return constant(found->first, source->getType(), to_integer(*value));
    if (!value) refuse(Message::Expression, "this template argument");
  } else if (!isa<clang::IntegerLiteral, clang::CharacterLiteral, clang::UnaryExprOrTypeTraitExpr,
                  clang::TypeTraitExpr, clang::SizeOfPackExpr>(source)) {
    return std::nullopt;
  }
  const auto value = source->getIntegerConstantExpr(unit_.context);
  if (!value || !to_integer(*value)) refuse(Message::Expression, "this size");
  premises_.rely_on_names(source);
  return exactly(*to_integer(*value), type_of(source->getType()));
}

bool Builder::assertion(const clang::Expr* source) {
  SourceLocation begin = source->getBeginLoc();
  if (!begin.isMacroID()) return false;
  while (unit_.sources.isMacroArgExpansion(begin))
    begin = unit_.sources.getImmediateSpellingLoc(begin);
  if (!begin.isMacroID() || !unit_.sources.isInSystemHeader(unit_.sources.getSpellingLoc(begin)) ||
      Lexer::getImmediateMacroName(begin, unit_.sources, unit_.context.getLangOpts()) != "assert")
    return false;
  // `assert(a), b` begins with the macro too.
  if (const auto* comma = dyn_cast<clang::BinaryOperator>(source);
      comma && unit_.sources.getFileID(comma->getOperatorLoc()) != unit_.sources.getFileID(begin) &&
      !unit_.sources.isInSystemHeader(unit_.sources.getSpellingLoc(comma->getOperatorLoc())))
    return false;
  const clang::Expr* test = asserted(source);
  if (!test) return false;

  // The message in `assert(ok && "why")` is always true.
  if (const auto* both = dyn_cast<clang::BinaryOperator>(test->IgnoreParenImpCasts());
      both && both->getOpcode() == clang::BO_LAnd &&
      isa<clang::StringLiteral>(both->getRHS()->IgnoreParenImpCasts()))
    test = both->getLHS();
  const llvm::SaveAndRestore guarded(guard_depth_, guard_depth_ + 1);
  Expr holds;
  if (!nested([&] { holds = condition(test); }).empty())
    refuse(Message::Expression, "an assertion that runs statements");
  emit(ir::Assert{holds});
  return true;
}

}  // namespace stencilcc::frontend
