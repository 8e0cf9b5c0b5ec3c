// Walks over the tree, and the rewrites that need no analysis.
#include "ir/walk.h"

#include "ir/verify.h"
#include "tests/unit/regions.h"

namespace stencilcc::testing {
namespace {

using namespace ir;

Region sample(const std::string& body) {
  return region_of("oir", "external n, m: int; external l: long; external a, b: int[?] strides(1)",
                   body);
}

std::string names(const Region& region, const std::set<SymbolId>& ids) {
  std::string result;
  for (const SymbolId id : ids) result += region[id].name;
  return result;
}

TEST_CASE("a walk meets a node before those inside it") {
  const Region region = sample(
      "if n { @1:1\n while m { @2:1\n m = 0 @3:1 } } else { for i in 0 ..< n { @4:1\n } }; n = 0 "
      "@5:1");
  std::string lines;
  visit(region.body, [&](const Stmt& stmt) { lines += std::to_string(stmt.location.line); });
  CHECK(lines == "12345");

  std::vector<std::string> nodes;
  visit(expr("row[n] + 1"), [&](const Expr& node) { nodes.push_back(shown(node)); });
  CHECK(nodes == std::vector<std::string>{"row[n] + 1", "row[n]", "n", "1"});
}

TEST_CASE("loops are found at any depth") {
  CHECK(has_loop(sample("if n {} else { if m { while n {} } }").body));
  CHECK_FALSE(has_loop(sample("if n { m = 1 }").body));
}

TEST_CASE("a rewrite shares what it leaves alone") {
  const Expr before = expr("(n + 1) * (m + 2)");
  const Expr after =
      rewrite(before, [](const Expr& e) { return e == integer(2) ? integer(3) : e; });
  CHECK(shown(after) == "(n + 1) * (m + 3)");
  CHECK(&*after->operands[0] == &*before->operands[0]);
}

TEST_CASE("substitution is simultaneous, keeps types, and reaches bounds and schedules") {
  Region region = sample("for i in n ..< m threads worthwhile(n > 9) { a[n] = l * l }");
  const SymbolId n = id_of(region, "n");
  const SymbolId m = id_of(region, "m");
  substitute(region.body,
             {{n, region.read(m)}, {m, region.read(n)}, {id_of(region, "l"), integer(7)}});
  CHECK(body_of(region) ==
        "for i in m ..< n threads worthwhile(m > 9) { a[m] = convert<long>(7) * 7 }");
}

TEST_CASE("renaming reaches reads, targets and swaps") {
  Region region = sample("a[0] = a[1]; swap(a, b)");
  const SymbolId a = id_of(region, "a");
  const SymbolId b = id_of(region, "b");
  rename(region.body, {{a, b}, {b, a}});
  CHECK(body_of(region) == "b[0] = b[1]; swap(b, a)");
}

TEST_CASE("a clone has its own locals, counters, views and extents") {
  Region region = region_of("gtir",
                            "external n: int; local w: int[4] strides(1); extent w[0 .. 3]\n"
                            "local v: int[?] strides(2) view_of w",
                            "var w; for i in 0 ..< 2 { v[i] = n }");
  const Block copy = clone(region, region.body);
  const SymbolId w = copy[0].as<Declare>()->symbol;
  CHECK(region.extents.contains(w));
  CHECK(region.owner(copy[1].as<Loop>()->body[0].as<Assign>()->target->symbol) == w);
  region.body.insert(region.body.end(), copy.begin(), copy.end());
  CHECK_NOTHROW(verify(region));
  CHECK(body_of(region) ==
        "var w; for i in 0 ..< 2 { v[i] = n }; var w'2; for i'2 in 0 ..< 2 { v'2[i] = n }");
}

TEST_CASE("what statements read and write") {
  const Region region = sample("for i in 0 ..< n { var t = 1; a[m] = t }");
  CHECK(names(region, uses(region.body).read) == "nmt");
  CHECK(names(region, uses(region.body).written) == "ait");
  CHECK(names(region, assigned(region.body)) == "a");

  const Region swapping = sample("swap(a, b)");
  CHECK(names(swapping, uses(swapping.body[0]).read) == "ab");
  CHECK(names(swapping, assigned(swapping.body)) == "ab");
}

}  // namespace
}  // namespace stencilcc::testing
