// Each rule of the verifier: a region that breaks it, and where it matters one that just keeps it.
#include "ir/verify.h"

#include "tests/unit/regions.h"

namespace stencilcc::testing {
namespace {

using namespace ir;
using Catch::Contains;

std::string fault(const Region& region) {
  try {
    verify(region);
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return "none";
}

std::string fault(const std::string& stage, const std::string& declarations,
                  const std::string& body) {
  return fault(region_of(stage, declarations, body));
}

std::string in_value(const std::string& expression) { return fault(region_with_value(expression)); }

std::string in_value(Node node) {
  Region region = region_with_value("0");
  region.body[0].as<Declare>()->value = Expr(std::move(node));
  return fault(region);
}

std::string in_body(const std::string& body) { return fault("defir", common_names, body); }

TEST_CASE("a fault names its rule, its subject and its line") {
  CHECK(in_body("x = a[x] @7:3") == "broken rule: an index is an integer: 'a[x]' at line 7");
}

TEST_CASE("operators have the right operands") {
  const auto [expression, rule] = GENERATE(table<std::string, std::string>({
      {"a", "an index for each axis"},
      {"n[0]", "an index for each axis"},
      {"\".real\"()", "the right number of operands"},
      {"\"\"(x)", "has a name"},
      {"literal<int>(\"-1\", -1)", "not negative"},
      {"cast<long>(mask)", "a Pointer is only converted to Bool"},
      {"cast<pointer>(l)", "a Pointer is only converted to Bool"},
      {"exact<bool>(\"==\", mask, mask)", "a Pointer is only converted to Bool"},
      {"exact<long>(\"+\", n, l)", "arithmetic operator have its type"},
      {"exact<bool>(\"-\", p)", "arithmetic operator have its type"},
      {"exact<complex>(\"*\", x, x)", "arithmetic operator have its type"},
      {"x % y", "integer operator"},
      {"min(x, y)", "integer operator"},
      {"~x", "integer operator"},
      {"floor_div(n, 0)", "by a positive integer"},
      {"n << x", "a shift"},
      {"exact<long>(\"<<\", n, n)", "a shift"},
      {"exact<int>(\"<\", n, n)", "a comparison is Bool"},
      {"exact<bool>(\"<\", n, u)", "have one type"},
      {"c < c", "no order"},
      {"exact<bool>(\"&&\", p, n)", "logic takes and gives Bool"},
      {"exact<int>(\"?\", n, n, n)", "a condition is Bool"},
      {"exact<int>(\"?\", p, n, l)", "both arms"},
  }));
  CAPTURE(expression);
  CHECK_THAT(in_value(expression), Contains(rule));
}

TEST_CASE("the exceptions to one type for all operands") {
  CHECK(in_value(GENERATE("l << n", "c * x", "x - c", "x == c", "!mask", "a[z]", "a[s]")) ==
        "none");
}

TEST_CASE("nodes that no text can give") {
  CHECK_THAT(in_value({.op = Op::Add, .operands = {Expr()}}), Contains("number of operands"));
  CHECK_THAT(in_value({.op = Op::Read, .symbol = SymbolId{999}}), Contains("is in the table"));
  CHECK_THAT(in_value({.op = Op::Read, .symbol = id_of(common_region(), "x")}),
             Contains("the type of its symbol"));
  CHECK_THAT(in_value(*expr("x")), Contains("a value has the type of its target"));

  Region region = region_of("defir", common_names, "");
  const auto with = [&](auto node) {
    region.body = {{node}};
    return fault(region);
  };
  CHECK_THAT(with(Assign{expr("n"), expr("x")}), Contains("a value has the type of its target"));
  CHECK_THAT(with(Assign{expr("1"), expr("n")}), Contains("the target of an Assign is a Read"));
  CHECK_THAT(with(If{expr("n")}), Contains("a condition is Bool"));
  CHECK_THAT(with(While{expr("n")}), Contains("a condition is Bool"));
  CHECK_THAT(with(Assert{expr("n")}), Contains("a condition is Bool"));
  region[id_of(region, "p")].name = "g.p";
  CHECK_THAT(with(Assert{expr("p")}), Contains("name is an identifier"));
}

TEST_CASE("a Local lives in the scope of its one Declare") {
  const auto with_local = [](const std::string& body) {
    return fault("gtir",
                 "external n: int; local t: int; local w: int[4] strides(1)\n"
                 "local v: int[?, ?] strides(2, 1) view_of w",
                 body);
  };
  const auto out_of_scope = Contains("within the scope of its Declare");
  CHECK(with_local("var t = 1; if n { n = t }; var w; v[0, 0] = t") == "none");
  CHECK_THAT(with_local("n = t; var t"), out_of_scope);
  CHECK_THAT(with_local("var t = t"), out_of_scope);
  CHECK_THAT(with_local("if n { var t } else { t = 1 }"), out_of_scope);
  CHECK_THAT(with_local("if n { var w }; v[0, 0] = 1"), out_of_scope);
  CHECK_THAT(with_local("if n { var t }; var t'1"), Contains("declared twice"));
  CHECK_THAT(with_local("var n'1"), Contains("only a Local"));
  CHECK_THAT(with_local("var v"), Contains("not a view"));
  CHECK_THAT(in_body("var w: int[?]"), Contains("a Local field has a size"));
  CHECK(in_body("var w: int[?] size(n)") == "none");
  CHECK_THAT(in_body("var w: int[x]"), Contains("are integers"));
}

TEST_CASE("a Counter belongs to one Loop") {
  const auto with_counter = [](const std::string& body) {
    return fault("defir", "external n: int; counter i: int; counter x: float", body);
  };
  CHECK_THAT(with_counter("for i in 0 ..< n {}; n = i"), Contains("only within its Loop"));
  CHECK_THAT(with_counter("for i in 0 ..< i {}"), Contains("only within its Loop"));
  CHECK_THAT(with_counter("for i in 0 ..< n {}; for i'1 in 0 ..< n {}"), Contains("one Loop"));
  CHECK_THAT(with_counter("for i in 0 ..< n { i = 0 }"), Contains("Counter is never assigned"));
  CHECK_THAT(with_counter("for n'1 in 0 ..< 4 {}"), Contains("an integer Counter"));
  CHECK_THAT(with_counter("for x in 0 ..< 4 {}"), Contains("an integer Counter"));
}

TEST_CASE("bounds and steps") {
  CHECK_THAT(in_body("for i in 0 ..< x {}"), Contains("are integers"));
  CHECK_THAT(in_body("for i in 0 ..< n step 0 {}"), Contains("a step is"));
  CHECK_THAT(in_body("for i in 0 ..< n step m {}"), Contains("a step is"));
  CHECK(in_body("for i in 0 ..< n step 2 * halo {}; n = 0") == "none");
  CHECK_THAT(in_body("for i in 0 ..< n { if p { n = 0 } }"), Contains("what its bounds read"));

  const std::string unsigned_counter = "counter i: unsigned";
  CHECK(fault("defir", unsigned_counter, "for i in 0 ..< 8 step 2 {}") == "none");
  CHECK(fault("gtir", unsigned_counter, "for i in 8 down_to 0 {}") == "none");
  CHECK_THAT(fault("gtir", unsigned_counter, "for i in 0 ..< 8 step 2 {}"), Contains("Unsigned"));
}

TEST_CASE("a Setting is defined, and never assigned") {
  CHECK(fault("oir", "setting w: int = 8", "for i in 0 ..< 99 step w {}") == "none");
  CHECK_THAT(fault("oir", "setting w: int = 8", "w = 4"), Contains("Setting is never assigned"));
  CHECK_THAT(fault("oir", "setting w: int", "assert(w)"), Contains("has a definition"));
}

TEST_CASE("a Swap is of fields of one type") {
  CHECK(in_body("var b: double[4]; swap(a, b)") == "none");
  CHECK_THAT(in_body("swap(a, row)"), Contains("a Swap"));
  CHECK_THAT(in_body("swap(x, y)"), Contains("a Swap"));
}

TEST_CASE("each stage has only what belongs to it") {
  const std::string bare = "external a: int[?]";
  const std::string strided = bare + " strides(1)";
  const std::string store = "a[0] = 0";
  CHECK_THAT(fault("defir", strided, store), Contains("no strides"));
  CHECK_THAT(fault("defir", bare + "; extent a[?]", store), Contains("no extents"));
  CHECK_THAT(fault("defir", "external b: int[?]; " + bare + " view_of b", store),
             Contains("no views"));
  CHECK_THAT(fault("gtir", bare, store), Contains("every axis has a stride"));
  CHECK(fault("gtir", bare, "") == "none");

  const std::string stored = "var w: int[4] strides(1) storage stack";
  CHECK_THAT(fault("gtir", "", stored), Contains("only OIR has storages"));
  CHECK(fault("oir", "", stored) == "none");

  const std::string schedule = GENERATE("threads", "simd", "collapse(2)", "worthwhile(true)");
  const std::string loop = "for j in 0 ..< 4 " + schedule + " { for i in 0 ..< 4 {} }";
  CHECK_THAT(fault("defir", "", loop), Contains("only OIR has schedules"));
  CHECK_THAT(fault("gtir", "", loop), Contains("only OIR has schedules"));
  CHECK(fault("oir", "", loop) == "none");
}

TEST_CASE("schedules nest properly") {
  const auto nest = [](const std::string& outer, const std::string& between,
                       const std::string& inner) {
    return fault("oir", "",
                 "for j in 0 ..< 4 " + outer + " {" + between + "; for i in 0 ..< 4 " + inner +
                     " {} }; for k in 0 ..< 4 threads simd {}");
  };
  CHECK(nest("threads collapse(2)", "", "simd") == "none");
  CHECK_THAT(nest("threads collapse(2)", "var t = 0", ""), Contains("perfectly nested"));
  CHECK_THAT(nest("threads collapse(3)", "", ""), Contains("perfectly nested"));
  CHECK_THAT(nest("threads collapse(0)", "", ""), Contains("perfectly nested"));
  CHECK_THAT(nest("threads", "", "threads"), Contains("no threads inside threads"));
  CHECK_THAT(nest("simd", "", "threads"), Contains("no threads inside a simd loop"));
  CHECK_THAT(nest("threads worthwhile(1)", "", ""), Contains("a condition is Bool"));
}

TEST_CASE("what is known about a region is well formed") {
  const auto with = [](const std::string& line) {
    return fault("oir", "external a: int[?] strides(1); local t: int; " + line, "var t = a[0]");
  };
  CHECK_THAT(with("fact 1"), Contains("a condition is Bool"));
  CHECK_THAT(with("check t > 0 else \"\""), Contains("reads no Local or Counter"));

  CHECK_THAT(with("extent a[?, ?]"), Contains("a range for each axis"));
  CHECK_THAT(with("extent a[0 .. 1.0]"), Contains("are integers"));
  CHECK_THAT(with("reduction + a"), Contains("a reduction is a scalar's"));
  CHECK_THAT(with("external b: float[?] strides(1) view_of a; fact b[0] > 0"),
             Contains("a view is of an owner"));

  Region region = region_of("gtir", "external x, y: int", "");
  region.assumptions.separate[{SymbolId{1}, SymbolId{0}}] = Separation::Apart;
  CHECK_THAT(fault(region), Contains("the smaller id"));
}

// Over a row of `n` points with `m` levels.
std::string in_computation(const std::string& sweeps) {
  return fault("oir",
               "external n, m: int; external a, b: double[?, ?] strides(n, 1);"
               "local t: double[?, ?, ?] strides(1, 1, 1) size(1); in_stages",
               "computation over(0 .. n - 1, 0 .. 0, 0 .. m - 1) { var t; " + sweeps + " }");
}

std::string stage(const std::string& body, const std::string& row = "0 ..< n") {
  return "for j in 0 ..< 1 { for i in " + row + " { for k in 0 ..< m { " + body + " } } }; ";
}

TEST_CASE("stages keep the rules that GridTools does not check") {
  const std::string wide = "-1 ..< n";
  const std::string produce = stage("t[k, j, i] = b[k, i]", wide);
  const std::string consume = stage("a[k, i] = t[k, j, i - 1]");
  const std::string recur = stage("t[k, j, i] = t[k - 1, j, i]");
  const auto [sweeps, rule] = GENERATE_COPY(table<std::string, std::string>({
      {"sweep parallel ij_cached(t) { " + produce + consume + "}", "none"},
      {"sweep parallel { " + produce + "}; sweep parallel { " + consume + "}", "follows another"},
      {"sweep forward { " + produce + consume + "}", "a sequential sweep has one stage"},
      {"sweep backward { " + recur + "}", "in the order of its sweep"},
      {"sweep parallel { " + stage("a[k, i] = 1", wide) + "}", "stores only to temporaries"},
      {"sweep parallel { " + stage("t[k, j, i] = a[k, i]", wide) + consume + "}",
       "reads no field that the computation stores to"},
      {"sweep parallel { " + stage("t[k, j, i] = 1") + consume + "}", "wherever it is read"},
      {"sweep parallel { " + produce + consume + stage("t[k, j, i] = 1") + "}",
       "follows a read of a neighbour"},
      {"sweep parallel ij_cached(t) { " + produce + "}; sweep forward { " + consume + "}",
       "one level and one sweep"},
      {"sweep forward k_cached(t) { " + recur + "}", "none"},
      {"sweep forward k_cached(t) { " + recur + "}; sweep parallel { " +
           stage("a[k, i] = t[k, j, i]") + "}",
       "is flushed if, and only if"},
      {"sweep forward k_cached(b) { " + stage("a[k, i] = b[k - 1, i]") + "}", "is filled"},
      {"sweep parallel { " + stage("t[k, j, i] = 1") + "}; sweep forward k_cached(t) { " +
           stage("t[k, j, i] = t[k, j, i] + t[k - 1, j, i]") + "}",
       "over older values is filled"},
  }));
  CHECK_THAT(in_computation(sweeps), Contains(rule));
}

}  // namespace
}  // namespace stencilcc::testing
