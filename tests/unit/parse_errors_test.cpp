// Faults in the IR's text, each with its place.
#include "tests/unit/regions.h"

namespace stencilcc::testing {
namespace {

std::string in_text(const std::string& text) {
  return input_error([&] { ir::parse(text); });
}

std::string in_declarations(const std::string& declarations) {
  return in_text(text_of("oir", declarations, ""));
}

std::string error_in_body(const std::string& body) {
  return in_text(text_of("oir", "external n: int; constant two: int = 2", body));
}

TEST_CASE("the heading is checked") {
  CHECK(in_text("") == "1:1: expected 'stencil_ir', not the end of the text");
  CHECK(in_text("stencil_ir 3\n") ==
        "1:12: IR version 3 is not supported; this stencilcc reads versions 1 to 2");
  CHECK(in_text("stencil_ir 1\nmlir f\n") ==
        "2:1: expected one of 'defir', 'gtir', 'oir', not 'mlir'");
  CHECK(in_text("stencil_ir 1\noir f\n") ==
        "3:1: expected a declaration or 'body', not the end of the text");
  CHECK(in_text("stencil_ir 1\noir f\nbody {}\nbody {}") ==
        "4:1: expected the end of the text, not 'body'");
}

TEST_CASE("faults in tokens") {
  CHECK(error_in_body("n = `") == "5:5: unexpected character \"`\"");
  CHECK(error_in_body("n = \"f(1)") == "5:5: the string has no end");
  CHECK(error_in_body(R"(n = "\q"())") == R"(5:6: expected one of the escapes \", \\ and \xNN)");
  CHECK(error_in_body("n' = 1") == "5:1: expected a number after the name's apostrophe");
  CHECK(error_in_body("n = 12q") == "5:5: invalid number '12q'");
  CHECK(error_in_body("n = 99999999999999999999") == "5:5: invalid number '99999999999999999999'");
  CHECK(error_in_body("n = 1 @99999999999:1") == "5:8: expected a count, not '99999999999'");
}

TEST_CASE("faults in declarations") {
  CHECK(in_declarations("external x: real") == "3:13: unknown type 'real'");
  CHECK(in_declarations("external x, x: int") == "3:13: 'x' is already declared");
  CHECK(in_declarations("type int: signed 64") == "3:6: the type 'int' is already declared");
  CHECK(in_declarations("external cast: int") == "3:10: 'cast' is reserved; write cast'1");
  CHECK(in_declarations("external a: int[?] fast") == "3:20: unknown attribute 'fast'");
  CHECK(in_declarations("external a: int[?] strides(1, 1)") ==
        "3:27: expected a stride for each axis");
  CHECK(in_declarations("constant c: int = 1.5") == "3:19: expected a 64-bit integer, not '1.5'");
  CHECK(in_declarations("reduction - s") == "3:11: expected '+' or '*', not '-'");
  CHECK(in_declarations("assume nothing") ==
        "3:8: expected 'apart', 'apart_or_same' or 'rows_fit', not 'nothing'");
  CHECK(in_declarations("check true") == "3:11: expected 'else', not the end of the line");
  CHECK(in_declarations("global x: int") == "3:1: expected a declaration or 'body', not 'global'");
}

TEST_CASE("faults in statements") {
  CHECK(error_in_body("n = m") == "5:5: unknown symbol 'm'");
  CHECK(error_in_body("n = 1 +") == "5:8: expected an expression, not the end of the line");
  CHECK(error_in_body("n = 1 2") == "5:7: expected the end of the line, not '2'");
  CHECK(error_in_body("two = 3") == "5:1: only a scalar or an element can be assigned");
  CHECK(error_in_body("var t") == "5:5: 't' needs a type or a value");
  CHECK(error_in_body("var t'2 = 1") == "5:5: unknown symbol 't'2'");
  CHECK(error_in_body("if n { var t = 1 }; n = t") == "5:25: unknown symbol 't'");
  CHECK(error_in_body("n = min(1)") == "5:5: 'min' takes two operands and no type");
  CHECK(error_in_body("n = exact<int>(\"!\", n, n)") == "5:16: no operator '!' takes 2 operands");
  CHECK(error_in_body("for i in 0 .. n {}") == "5:12: expected '..<' or 'down_to', not '..'");
  CHECK(error_in_body("for i in n ..< 0 step -1 {}") ==
        "5:12: a loop has 'down_to' if its step is negative, and '..<' if not");
  CHECK(error_in_body("for i in 0 ..< n fast {}") ==
        "5:18: expected a schedule or '{', not 'fast'");
  CHECK(error_in_body("// about nothing") == "6:1: expected a statement, not '}'");
}

TEST_CASE("deep nesting is an error, not an overflow of the stack") {
  const char opener = GENERATE('(', '-');
  CHECK_THAT(error_in_body("n = " + std::string(100000, opener)),
             Catch::EndsWith("the text is nested too deeply"));
}

TEST_CASE("a text that is cut short anywhere is an error") {
  const std::string text = text_of(
      "oir", "external n: int; external a: float[?] strides(1) spelling \"g.a\"; extent a[0 .. n]",
      "// Why.\nfor i in 0 ..< n simd { @1:2-3\n note \"x\"\n a[i] = i'1 < 2 ? f<int>(n) : 0.5 }");
  for (std::size_t length = 0; length < text.size() - 1; ++length)
    CHECK(in_text(text.substr(0, length)) != "no error");
}

}  // namespace
}  // namespace stencilcc::testing
