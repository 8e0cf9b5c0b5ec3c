// Small regions from text, for the tests.
#pragma once

#include <catch2/catch.hpp>
#include <string>

#include "ir/text/parse.h"
#include "ir/text/print.h"

namespace stencilcc::testing {

// The declarations are on line 3 of the text, and the body is on line 5.
inline std::string text_of(const std::string& stage, const std::string& declarations,
                           const std::string& body) {
  return "stencil_ir 1\n" + stage + " test\n" + declarations + "\nbody {\n" + body + "\n}\n";
}

inline ir::Region region_of(const std::string& stage, const std::string& declarations,
                            const std::string& body) {
  return ir::parse(text_of(stage, declarations, body));
}

// The first symbol of that name.
inline ir::SymbolId id_of(const ir::Region& region, const std::string& name) {
  for (const ir::SymbolId id : region.ids())
    if (region[id].name == name) return id;
  throw std::invalid_argument("no symbol is named " + name);
}

// The statements on one line, with a semicolon for each line end.
inline std::string body_of(const ir::Region& region) {
  const std::string text = ir::print(region);
  std::string result;
  for (std::size_t at = text.find("body {\n") + 6; at + 3 < text.size();) {
    const std::size_t start = text.find_first_not_of(' ', at + 1);
    at = text.find('\n', start);
    if (!result.empty()) result += result.ends_with('{') || text[start] == '}' ? " " : "; ";
    result += text.substr(start, at - start);
  }
  return result;
}

// Names of many types, for tests of expressions alone.
inline const std::string common_names =
    "type complex: complex 128; type pointer: pointer 64; constant halo: int = 2;"
    "constant pi: double; external n, m: int; external l: long; external s: short;"
    "external u: unsigned; external z: size_t; external f: float; external x, y: double;"
    "external p, q: bool; external c: complex; external mask: pointer; external a: double[?];"
    "external row: int[?]";

inline ir::Region region_with_value(const std::string& expression) {
  return region_of("defir", common_names, "var value = " + expression);
}

// Over `common_names`.
inline ir::Expr expr(const std::string& text) {
  return *region_with_value(text).body[0].as<ir::Declare>()->value;
}

inline const ir::Region& common_region() {
  static const ir::Region region = region_of("defir", common_names, "");
  return region;
}

inline std::string shown(const ir::Expr& value) { return ir::print(common_region(), value); }

// `line:column: message` of the InputError that the action throws.
template <class Action>
std::string input_error(Action action) {
  try {
    action();
  } catch (const ir::InputError& error) {
    return std::to_string(error.location.line) + ":" + std::to_string(error.location.column) +
           ": " + error.what();
  }
  return "no error";
}

}  // namespace stencilcc::testing
