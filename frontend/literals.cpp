#include "frontend/literals.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/unit.h"
#include "ir/identifiers.h"

namespace stencilcc::frontend {
namespace {

std::optional<std::string> real_literal(const llvm::APFloat& value) {
  const bool is_float = &value.getSemantics() == &llvm::APFloat::IEEEsingle();
  const bool is_double = &value.getSemantics() == &llvm::APFloat::IEEEdouble();
  if (value.isNaN()) return std::nullopt;
  if (value.isInfinity()) return value.isNegative() ? "-__builtin_inff()" : "__builtin_inff()";
  if (!is_float && !is_double) {
    std::array<char, 64> digits{};
    value.convertToHexString(digits.data(), 0, false, llvm::RoundingMode::NearestTiesToEven);
    return std::string(digits.data()) + "L";
  }
  // The shortest that reads back the same.
  std::string text = is_float ? fmt::format("{}", value.convertToFloat())
                              : fmt::format("{}", value.convertToDouble());
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return is_float ? text + "f" : text;
}

}  // namespace

std::optional<std::string> literal_of(const clang::APValue& value, clang::QualType type,
                                      const clang::ASTContext& context) {
  if (value.isFloat()) return real_literal(value.getFloat());
  if (value.isInt()) {
    const auto small = value.getInt().tryExtValue();
    return small ? ir::integer_literal(*small) : llvm::toString(value.getInt(), 10) + "u";
  }
  if (value.isStruct() && !std_argument(type, "array").isNull())
    return literal_of(value.getStructField(0), type->getAsRecordDecl()->field_begin()->getType(),
                      context);
  const auto* array = context.getAsConstantArrayType(type);
  if (!value.isArray() || !array) return std::nullopt;
  std::vector<std::string> items;
  for (unsigned n = 0; n < value.getArraySize(); ++n) {
    const bool is_given = n < value.getArrayInitializedElts();
    const auto item =
        literal_of(is_given ? value.getArrayInitializedElt(n) : value.getArrayFiller(),
                   array->getElementType(), context);
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return "{" + llvm::join(items, ", ") + "}";
}

}  // namespace stencilcc::frontend
