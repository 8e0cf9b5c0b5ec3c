// The canonical form of integer expressions.
#include "ir/polynomial.h"

#include "tests/unit/regions.h"

namespace stencilcc::testing {
namespace {

using namespace ir;

Polynomial poly(const std::string& text) { return Polynomial(expr(text)); }
SymbolId id(const std::string& name) { return id_of(common_region(), name); }

TEST_CASE("equal sums of products have one form") {
  CHECK(poly("(n + 1) * (n - 1)") == poly("n * n - 1"));
  CHECK(poly("n * m - m * n") == Polynomial());
  CHECK(poly("-(n - m)") == poly("m - n"));
  CHECK(poly("cast<long>(n + 1) * m") == poly("n * m + m"));
  CHECK(poly("n * m * n + l").degree() == 3);
}

TEST_CASE("what may wrap or round is an atom") {
  const std::string text = GENERATE("u + 1", "z - 1", "n / 2", "cast<int>(l + 1)",
                                    "cast<unsigned>(n)", "cast<int>(x)", "min(n, m)", "halo");
  CAPTURE(text);
  CHECK(poly(text) == Polynomial::atom(expr(text)));
}

TEST_CASE("named constants are kept until their value is asked for") {
  CHECK(poly("2 * halo + 1").constant_term() == 1);
  CHECK(poly("2 * halo + 1").as_constant() == 5);
  CHECK(poly("n * halo").folded() == poly("2 * n"));
  CHECK_FALSE(poly("n + halo").as_constant());
  CHECK(constant_difference(expr("n + halo"), expr("n - 1")) == 3);
  CHECK_FALSE(constant_difference(expr("n"), expr("m")));
}

TEST_CASE("symbols in a polynomial") {
  CHECK(poly("n + 0").as_symbol() == id("n"));
  CHECK_FALSE(poly("2 * n").as_symbol());
  CHECK_FALSE(poly("row[0]").as_symbol());
  CHECK(poly("row[n] + 1").mentions(id("n")));
  CHECK_FALSE(poly("n - n + m").mentions(id("n")));
  CHECK(poly("n * m + 2 * n + l").coefficient(id("n")) == poly("m + 2"));
  CHECK(poly("m").coefficient(id("n")) == Polynomial());
  CHECK_FALSE(poly("n * n").coefficient(id("n")));
  CHECK_FALSE(poly("n / 2").coefficient(id("n")));
}

TEST_CASE("division leaves a remainder") {
  const auto [dividend, divisor, quotient] = GENERATE(table<std::string, std::string, std::string>({
      {"l * n + m", "n", "l"},
      {"l * (n + 2) + m", "n + 2", "l"},
      {"8 * l + 3 * m", "4", "2 * l"},
      {"m", "n", "0"},
      {"m", "0", "0"},
  }));
  const auto [found, remainder] = poly(dividend).divide(poly(divisor));
  CHECK(found == poly(quotient));
  CHECK(found * poly(divisor) + remainder == poly(dividend));
}

TEST_CASE("a polynomial is written as a person would") {
  CHECK(shown(poly("-1 + n").expr()) == "n - 1");
  CHECK(shown(poly("-n + 3").expr()) == "3 - n");
  CHECK(shown(poly("0 - n - 1").expr()) == "-n - 1");
  CHECK(shown(poly("1 - halo + n + n").expr()) == "2 * n - halo + 1");
  CHECK(shown(Polynomial().expr()) == "0");
  CHECK(shown(offset_by(expr("min(n + 1, m)"), -1)) == "min(n, m - 1)");
}

TEST_CASE("a polynomial is computed in a type that holds its atoms") {
  CHECK(poly("s + n").expr()->type == int_type());
  CHECK((poly("u") - 1).expr()->type == wide_type());
  CHECK((poly("n") + (std::int64_t{1} << 40)).expr()->type == wide_type());
  CHECK(poly("n * m").expr(wide_type())->operands[0]->type == wide_type());
}

TEST_CASE("a coefficient never wraps around") {
  const Polynomial huge = poly("n * 9223372036854775807");
  CHECK_THROWS_AS(huge + huge, std::overflow_error);
  CHECK_THROWS_AS(huge * 2, std::overflow_error);
}

}  // namespace
}  // namespace stencilcc::testing
