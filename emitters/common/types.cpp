#include "emitters/common/types.h"

#include <map>
#include <regex>
#include <string>

namespace stencilcc::emitters {
using namespace ir;
namespace {

bool is_built_in(const Type& type) {
  static const std::regex keywords("((signed|unsigned|char|short|int|long|float|double) ?)+");
  return type.kind == Kind::Bool || std::regex_match(type.spelling, keywords);
}

// For a complex type, that of its parts.
std::string built_in_name(const Type& type) {
  if (type.kind == Kind::Complex) return type.bits == 64 ? "float" : "double";
  if (is_built_in(type)) return type.spelling;
  if (type.kind == Kind::Floating) return type.bits == 32 ? "float" : "double";
  static const std::map<int, std::string> integers = {
      {8, "char"}, {16, "short"}, {32, "int"}, {64, "long"}};
  const char* sign = type.kind == Kind::Unsigned ? "unsigned " : type.bits == 8 ? "signed " : "";
  return sign + integers.at(type.bits);
}

Type spelled(Type type, const std::string& spelling) {
  type.spelling = spelling;
  return type;
}

bool is_size(const Type& type) {
  return type.spelling == "size_t" || type.spelling == "std::size_t";
}

}  // namespace

bool is_template_parameter(const Type& type, const Dialect& source) {
  static const std::regex own_name(R"((?!(size|ptrdiff|u?int\w+|w?char\d*)_t$)[A-Za-z]\w*)");
  return source.cplusplus && (type.is_integer() || type.kind == Kind::Floating) &&
         !is_built_in(type) && std::regex_match(type.spelling, own_name);
}

Type on_device(const Type& type, const Dialect& source) {
  if (type.kind == Kind::Pointer) return bool_type();  // Only whether it is null is ever used.
  if (type.kind == Kind::Complex)
    return spelled(type, "stencilcc::complex<" + built_in_name(type) + ">");
  if (is_template_parameter(type, source)) return type;
  return spelled(type, is_size(type) ? "size_t" : built_in_name(type));
}

Type on_host(const Type& type, const Dialect& source) {
  if (source.cplusplus) return type.kind == Kind::Complex ? type : on_device(type, source);
  if (type.kind == Kind::Pointer) return bool_type();
  return spelled(type, built_in_name(type) + (type.kind == Kind::Complex ? " _Complex" : ""));
}

}  // namespace stencilcc::emitters
