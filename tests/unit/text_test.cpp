// The IR's text: what is printed, and that it parses back to the same region.
#include <limits>
#include <random>

#include "ir/text/annotate.h"
#include "ir/verify.h"
#include "ir/walk.h"
#include "tests/unit/regions.h"

namespace stencilcc::testing {
namespace {

using namespace ir;

const char* const everything = R"ir(stencil_ir 2
oir "Model::operator()"  @3:1-40
  type Real: floating 64
  type unsigned_long: unsigned 64 spelling "unsigned long"
  constant Grid_3_halo: int spelling "Grid<3>::halo" = -2
  constant M_PI: double
  external in: Real[?, ?] strides(ni, 1) index long sharing restrict
  external nj, ni: int
  external plane: int = nj * ni
  external u: Real[?] strides(1) size(count) spelling "g->u" address "g->u.data()" through "g" scratch
  external count: unsigned_long spelling "g->u.size()"
  external table: Real[4, 8] strides(8, 1) nested sharing object
  external flat: Real[?] strides(1) view_of in
  external sum: Real sharing any may_change
  setting tile: int = 32
  local row: Real[?] strides(1) size(ni + Grid_3_halo) storage per_thread
  local t: Real
  counter j, i, k: int
  fact ni >= 2
  premise "STENCILCC_EXPANDS(N, \"100\")" else "N is no longer 100"
  reduction + sum
  extent in[0 .. nj - 1, ?] when nj > 0
  extent in[0 .. 0, 1 .. 2]
  extent u none
  assume apart_or_same in, u
  assume apart in, sum
  assume rows_fit in
  check ni <= 100 else "a row is too long"
body {
  // The user's comment,
  //
  //   over three lines.
  for j in 0 ..< nj step tile promised threads collapse(2) worthwhile(plane > 1000) {  @5:3-9
    merged @11:3-14
    note "fused with \"row\"\x0a"
    for i in 1 ..< min(j + tile, ni) simd {  @6:5
      var t = in[j, i - 1] * M_PI
      if t > 0 {  @7:7-9
        u[i] = t  @8:9
      } else {
        sum = sum + table[1, 2]
      }
    }
  }
  var row = 0  @20:3-0
  for k in ni - 1 down_to 0 step -2 {
    while flat[k] < row[k] {
      swap(u, row)  @22:5
    }
  }
  assert(ni)  @30:3
}
)ir";

TEST_CASE("every member of a region is printed as it was parsed") {
  const Region region = parse(everything);
  CHECK_NOTHROW(verify(region));
  CHECK(print(region) == everything);
}

TEST_CASE("format 1 is read as the same region") {
  std::string old = everything;
  old.replace(old.find("stencil_ir 2"), 12, "stencil_ir 1");
  old.replace(old.find("STENCILCC_"), 10, "STENCIL_");
  old.insert(old.find("body {"),
             "  span in[0 .. plane - 1] when nj > 0\n  overlap sum with (in)\n");
  CHECK(print(parse(old)) == everything);
}

TEST_CASE("the text sets the members that it names") {
  const Region region = parse(everything);
  CHECK(region.stage == Stage::Oir);
  CHECK(region.location == Location{3, 1, 40});
  const Symbol& in = region.symbols[0];
  CHECK(in.type.spelling == "Real");
  CHECK(in.address == "in");
  CHECK(*in.axes[0].stride == region.read(id_of(region, "ni")));
  const Symbol& u = region[id_of(region, "u")];
  CHECK(u.sharing == Sharing::Any);
  CHECK_FALSE(u.live_out);
  CHECK(region[id_of(region, "sum")].address == "&sum");
  CHECK(region[id_of(region, "nj")].address.empty());
  CHECK(region.premises[0].condition == R"(STENCILCC_EXPANDS(N, "100"))");
  CHECK(region.body[0].comment == "The user's comment,\n\n  over three lines.");
  const Loop& outer = *region.body[0].as<Loop>();
  CHECK(outer.schedule.collapse == 2);
  CHECK(outer.notes == std::vector<std::string>{"fused with \"row\"\n"});
  CHECK(constant_value(region.body[2].as<Loop>()->step) == -2);
}

TEST_CASE("expressions are printed with no needless parentheses or conversions") {
  const std::string text = GENERATE(
      "n - (m - 1)", "n - m - 1", "(n + m) * 2", "-(-n)", "-(n * m)", "-n * m", "!(p && q) || p",
      "n << 2 | m & 1", "(n | m) & 1", "p ? 1 : q ? 2 : 3", "(p ? q : p) ? x : n", "x * n + f",
      "convert<long>(n) * m", "cast<float>(x)", "convert<int>(n)", "x + cast<double>(n)",
      "convert<float>(n) + x", "min(n, l)", "floor_div(n, 4)", "u < n", "s + s", "p + q", "!mask",
      "c * x", "std::sqrt(x)", "pow<double>(n, x)", "\".real\"<double>(c)", "\"min\"(x, y)",
      "\"n\"(n)", "rand()", "a[row[n] + halo]", "1.5e-3f", ".5", "1.", "0x1p-3", "0xFFu", "017",
      "4000000000", "1UL", "true", "literal<int>(\"'a'\", 97)", "literal<long>(\"1\", 1)",
      "literal<size_t>(\"18446744073709551615u\")", "exact<short>(\"+\", s, s)",
      "exact<short>(\"-\", s)");
  CHECK(body_of(region_with_value(text)) == "var value = " + text);
}

TEST_CASE("literals have C's types") {
  CHECK(expr("1.0f")->type == Type{Kind::Floating, 32});
  CHECK(expr("1e3")->type == Type{Kind::Floating, 64});
  CHECK(expr("2147483647")->type == int_type());
  CHECK(expr("2147483648")->type == wide_type());
  CHECK(expr("0x80000000")->type == Type{Kind::Unsigned, 32});
  CHECK(expr("0x1e+2") == expr("30 + 2"));
  CHECK(expr("017")->value == 15);
}

Expr random_expr(std::mt19937& random, int depth) {
  static const std::vector<Expr> leaves = {
      expr("n"),    expr("l"),
      expr("s"),    expr("u"),
      expr("z"),    expr("f"),
      expr("x"),    expr("p"),
      expr("pi"),   expr("2.f"),
      expr("halo"), integer(-3, wide_type()),
      expr("1u"),   integer(std::numeric_limits<std::int64_t>::min(), wide_type())};
  const auto pick = [&](const auto& items) { return items[random() % items.size()]; };
  if (depth == 0) return pick(leaves);
  const Expr a = random_expr(random, depth - 1);
  const Expr b = random_expr(random, static_cast<int>(random() % depth));
  const OpInfo chosen = pick(operators());
  if (chosen.op == Op::Cast) return cast(a, b->type);
  if (chosen.op == Op::Call) return call("f", pick(leaves)->type, {a, b});
  if (chosen.op == Op::Select) return select(pick(leaves), a, b);
  if (chosen.notation == Notation::Special) return convert(a, b->type);
  return chosen.notation == Notation::Prefix ? unary(chosen.op, a) : binary(chosen.op, b, a);
}

TEST_CASE("random expressions parse back to the same tree") {
  std::mt19937 random(1);
  Region region = common_region();
  // Every symbol is used, so that none is dropped and the ids stay as they are.
  for (const SymbolId id : region.ids()) region.facts.push_back(region.read(id));
  for (int n = 0; n < 2000; ++n) region.facts.push_back(random_expr(random, 4));
  const Region parsed = parse(print(region));
  REQUIRE(parsed.facts.size() == region.facts.size());
  const auto different = std::ranges::mismatch(region.facts, parsed.facts).in1;
  if (different != region.facts.end()) FAIL(shown(*different));
  CHECK(print(parsed) == print(region));
}

TEST_CASE("symbols of one name are numbered only where the name would mean another") {
  Region region = region_of("defir", "external i: int; external a: int[?]",
                            "for i in 0 ..< i { var t = i; a[i] = t + i'1 }\n"
                            "for i in 0 ..< 4 { var t = a[i]; if t { var t = t; a[i] = t } }");
  CHECK(body_of(region) ==
        "for i'2 in 0 ..< i { var t = i; a[i] = t + i'1 }; "
        "for i'3 in 0 ..< 4 { var t'2 = a[i]; if t { var t'3 = t; a[i] = t } }");
  CHECK(print(parse(print(region))) == print(region));
}

TEST_CASE("a user's names may be the text's own words") {
  const std::string name =
      GENERATE("var", "swap", "assert", "note", "merged", "step", "in", "min", "body", "when",
               "int", "simd", "threads", "cast", "true", "literal", "température");
  Region region = region_of("defir", "external x: int; local y: int",
                            "for i in x ..< x { x = min(x, i); var y = x; y = x < y }");
  for (Symbol& symbol : region.symbols) symbol.name = name;
  const Region parsed = parse(print(region));
  CHECK(print(parsed) == print(region));
  const auto last_value = [](const Region& r) {
    return r.body[0].as<Loop>()->body[2].as<Assign>()->value;
  };
  CHECK(last_value(parsed) == last_value(region));
}

TEST_CASE("constants and types that share a spelling stay apart") {
  const Region region =
      region_of("defir",
                "type T: floating 32; type T'2: floating 64; type int'2: signed 64\n"
                "constant n'2: int = 1; constant n'3: int = 2; external n: int'2\n"
                "external x: T; external y: T'2",
                "x = y * (n'3 + n'2 + n)");
  const Region parsed = parse(print(region));
  CHECK(parsed.body[0].as<Assign>()->value == region.body[0].as<Assign>()->value);
  CHECK(parsed[id_of(parsed, "y")].type.spelling == "T");
  CHECK(print(parsed) == print(region));
}

TEST_CASE("unused symbols are dropped, and the others keep their order") {
  const Region region =
      region_of("defir", "counter i: int; external unused, n: int; local t: int; external m: int",
                "var t = m; for i in 0 ..< n { t = i }");
  std::string names;
  for (const Symbol& symbol : parse(print(region)).symbols) names += symbol.name;
  CHECK(names == "intm");
}

TEST_CASE("locals and counters may be declared where they are used") {
  const Region region = region_of("defir", "external n: int",
                                  "var row: float[n] = 0  # a remark\n"
                                  "for i in 0..<n { var half = row[\n  i] / 2.0 }");
  CHECK(region[id_of(region, "row")].axes.size() == 1);
  CHECK(region[id_of(region, "i")].role == Role::Counter);
  CHECK(region[id_of(region, "half")].type.spelling == "double");
  CHECK_NOTHROW(verify(region));
}

TEST_CASE("loops are annotated with their order, which the parser ignores") {
  const Region region = region_of("gtir", "external n: int; external a: int[?] strides(1)",
                                  "for i in 0 ..< n { a[i] = 0 }\n"
                                  "for j in 1 ..< n { a[j] = a[j - 1] }\n"
                                  "for k in n down_to 0 { a[k] = a[k + 1] }");
  const std::string text = print(region, loop_orders(region));
  CHECK_THAT(text, Catch::Contains("for i in 0 ..< n {  # parallel\n"));
  CHECK_THAT(text, Catch::Contains("for j in 1 ..< n {  # forward\n"));
  CHECK_THAT(text, Catch::Contains("for k in n down_to 0 {  # backward\n"));
  CHECK(print(parse(text)) == print(region));
}

TEST_CASE("an expression in a message has no implicit conversions") {
  CHECK(shown(expr("a[convert<long>(n) - 1] * 2")) == "a[n - 1] * 2");
  CHECK(shown(expr("convert<long>(n + m) * l")) == "(n + m) * l");
  CHECK(shown(expr("cast<float>(x) + \".real\"<double>(c * c)")) == "float(x) + (c * c).real()");
}

}  // namespace
}  // namespace stencilcc::testing
