// What one team runs, and where its threads wait for each other.
#include <string>

#include "ir/walk.h"
#include "tests/unit/lowered.h"

namespace stencilcc::testing {
namespace {

// A letter for each statement: a Nest that is shared out, the Leader, a barrier (|), or what Each
// thread runs. Teams are in braces, and the loops and conditions around nests in parentheses.
std::string outline(const ir::Block& block) {
  std::string text;
  for (const ir::Stmt& stmt : block) {
    std::string inner;
    for (const ir::Block* body : ir::blocks(stmt)) inner += outline(*body);
    if (stmt.as<ir::Team>())
      text += "{" + inner + "}";
    else if (stmt.as<ir::Loop>() && stmt.as<ir::Loop>()->schedule.threads)
      text += "N";
    else if (inner.find('N') != std::string::npos)
      text += "(" + inner + ")";
    else if (stmt.as<ir::Barrier>())
      text += "|";
    else
      text += stmt.as<ir::Leader>() ? "L" : "E";
  }
  return text;
}

std::string teams_of(const std::string& body) {
  ir::Region region = lowered(body);
  region.stage = ir::Stage::Oir;
  std::vector<passes::Remark> remarks;
  passes::run_steps(passes::parse_pipeline("version: 1\noir: [Parallelize]", "test.yaml").oir,
                    region, remarks);
  passes::Context context("test", ir::Stage::Oir, {}, remarks);
  passes::lower_for_target(region, context);
  return outline(region.body);
}

std::string nest(const std::string& statement) {
  return "for j in 1 ..< n { for i in 0 ..< 64 { " + statement + " } }; ";
}

TEST_CASE("a barrier stands only between statements that may conflict") {
  const std::string first = nest("x[j, i] = y[j - 1, i] + w[j - 1, i]");
  CHECK(teams_of(first) == "N");
  CHECK(teams_of(first + nest("y[j, i] = 0.0")) == "{N|N}");
  CHECK(teams_of(first + nest("x[j, i] = 0.0")) == "{N|N}");
  CHECK(teams_of(first + nest("u[j, i, 0] = x[j, i]")) == "{N|N}");
  // Nothing checks that these two are apart.
  CHECK(teams_of(nest("x[j, i] = 0.0") + nest("y[j, i] = 0.0")) == "{N|N}");
  CHECK(teams_of("var f: double[n, 64] nested; " + nest("f[j, i] = y[j - 1, i]") +
                 nest("x[j, i] = y[j - 1, i]") + nest("y[j, i] = f[j, i]")) == "E{NN|N}");
}

TEST_CASE("the leader stores to what is shared, and each thread to its own scalars") {
  const std::string first = nest("x[j, i] = y[j - 1, i]");
  CHECK(teams_of(first + "x[0, 0] = x[1, 1]; x[0, 1] = x[0, 0]; " + first) == "{N|L|N}");
  CHECK(teams_of(first + "var e = x[1, 1]; if p > 0 { e = e * e }; " + nest("x[j, i] = e")) ==
        "{N|EE|N}");
  CHECK(teams_of(first + "var e = x[1, 1]; if p > 0 { e = e * e; x[0, 0] = e }; " +
                 nest("x[j, i] = e")) == "NEEN");
  CHECK(teams_of(first + "var e = 0.0; for j in 0 ..< n { e = e + x[j, 0] }; " +
                 nest("x[j, i] = e")) == "NEEN");
  // The team's copies would be gone by then.
  CHECK(teams_of(first + "var e = x[1, 1]; " + first + "s = e") == "NENE");
  CHECK(teams_of(first + "assert(a[0] > 0); " + first) == "NEN");
}

TEST_CASE("a team runs a whole time loop") {
  const std::string step = nest("x[j, i] = y[j - 1, i]");
  CHECK(teams_of("for k in 0 ..< m { " + step + "}") == "{(N|)}");
  CHECK(teams_of("for k in 0 ..< m { " + step + "swap(x, y) }") == "{(N|L|)}");
  // No thread may store to what another has yet to test.
  CHECK(teams_of("while s < 1.0 { s = s + 0.25; " + step + "}").starts_with("{(|L"));
  // Whether threads pay is decided for each step if the steps differ, and for each inner loop.
  CHECK(teams_of("for k in 0 ..< m { for j in k ..< n { for i in 0 ..< 64 { x[j, i] = 1.0 } } }") ==
        "(N)");
  CHECK(teams_of(step + "for k in 0 ..< m { " + step + "}") == "N{(N|)}");
}

}  // namespace
}  // namespace stencilcc::testing
