// Types, the builders of expressions, and constant folding.
#include <limits>

#include "tests/unit/regions.h"

namespace stencilcc::testing {
namespace {

using namespace ir;

Type type(const std::string& text) { return expr(text)->type; }

TEST_CASE("the usual arithmetic conversions") {
  CHECK(type("s + s") == int_type());
  CHECK(type("p + p") == int_type());
  CHECK(type("-s") == int_type());
  CHECK(type("n + u") == type("u"));
  CHECK(type("u + l") == type("l"));
  CHECK(type("l + z") == type("z"));
  CHECK(type("z + f") == type("f"));
  CHECK(type("f + x") == type("x"));
  CHECK(type("s << l") == int_type());
  CHECK(type("x * c") == type("c"));
  CHECK(type("p ? s : s") == type("s"));
  CHECK(type("p ? s : f") == type("f"));
  CHECK(type("n < x") == bool_type());
  CHECK(expr("n < x") == expr("convert<double>(n) < x"));
}

TEST_CASE("which types hold all of another's values") {
  CHECK(holds_all_values(type("l"), type("u")));
  CHECK(holds_all_values(type("u"), type("p")));
  CHECK_FALSE(holds_all_values(type("n"), type("u")));
  CHECK_FALSE(holds_all_values(type("z"), type("s")));
  CHECK_FALSE(holds_all_values(type("n"), type("l")));
  CHECK_FALSE(holds_all_values(type("l"), type("f")));
}

TEST_CASE("the table of operators is in the order of Op") {
  for (const OpInfo& entry : operators()) CHECK(&info(entry.op) == &entry);
  CHECK(operators().back().op == Op::FloorDivide);
}

TEST_CASE("equality ignores the spellings of types and integers, and nothing else") {
  CHECK(expr("0x10") == expr("16"));
  CHECK(convert(expr("n"), {Kind::Signed, 64, "std::ptrdiff_t"}) == expr("convert<long>(n)"));
  CHECK(expr("16") != expr("16L"));
  CHECK(expr("0.1") != expr("0.2"));
  CHECK(expr("halo") != expr("2"));
  CHECK(expr("cast<long>(n)") != expr("convert<long>(n)"));
  CHECK(expr("sin(x)") != expr("cos(x)"));
  CHECK(compare(expr("n + m"), expr("m + n")) == -compare(expr("m + n"), expr("n + m")));
  CHECK(expr("n + m") != expr("m + n"));
}

TEST_CASE("any integer can be built, and keeps its value") {
  using Limits = std::numeric_limits<std::int64_t>;
  const auto value =
      GENERATE(as<std::int64_t>(), 0, -1, 1L << 31, -(1L << 31), Limits::max(), Limits::min());
  CHECK(constant_value(integer(value, wide_type())) == value);
  CHECK(integer(value, wide_type())->type == wide_type());
}

TEST_CASE("constants fold as in C") {
  CHECK(constant_value(expr("2 * halo + 1")) == 5);
  CHECK(constant_value(expr("-7 / 2")) == -3);
  CHECK(constant_value(expr("-7 % 2")) == -1);
  CHECK(constant_value(expr("floor_div(-7, 2)")) == -4);
  CHECK(constant_value(expr("max(1 << 4, ~0)")) == 16);
  CHECK(constant_value(expr("halo > 1 ? 3 : n")) == 3);
  CHECK(constant_value(expr("2 && 1")) == 1);
  CHECK(constant_value(expr("2147483647L + 1")) == 2147483648);
}

TEST_CASE("what wraps, overflows or is not known does not fold") {
  const std::string text =
      GENERATE("n + 1", "1.0", "pi", "1 / 0", "2147483647 + 1", "0u - 1", "cast<short>(70000)",
               "-1 < 1u", "1 << 40", "9223372036854775807 * 2", "abs(1)");
  CAPTURE(text);
  CHECK_FALSE(constant_value(expr(text)));
}

TEST_CASE("logic drops literal operands") {
  CHECK(both(boolean(true), expr("p")) == expr("p"));
  CHECK(both(expr("p"), boolean(false)) == boolean(false));
  CHECK(either(expr("p"), boolean(false)) == expr("p"));
  CHECK(either(boolean(true), expr("p")) == boolean(true));
  CHECK(both(expr("p"), expr("q")) == expr("p && q"));
}

TEST_CASE("a negation turns integer comparisons around, but not those that a NaN can reach") {
  CHECK(shown(negation(expr("n < m && (n == 0 || !p)"))) == "n >= m || n != 0 && p");
  CHECK(shown(negation(expr("x < y"))) == "!(x < y)");
  CHECK(negation(boolean(true)) == boolean(false));
}

}  // namespace
}  // namespace stencilcc::testing
