#include "emitters/openmp/statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "emitters/expressions.h"
#include "emitters/nest_summary.h"
#include "ir/kept_call.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::emitters::openmp {
using namespace ir;
namespace {

class StatementPrinter {
 public:
  StatementPrinter(const Region& region, const Dialect& dialect, Names& names,
                   const std::map<SymbolId, std::string>& spaces, const NestWrapper& wrap)
      : region_(&region),
        names_(&names),
        spaces_(&spaces),
        wrap_(&wrap),
        print_(region, dialect, names),
        variables_(assigned(region.body)),
        cplusplus_(dialect.cplusplus) {}

  std::string block(const Block& stmts) {
    std::string text;
    names_->open_scope();
    for (const Stmt& stmt : stmts) {
      text += comment(stmt.comment);
      text += std::visit([&](const auto& node) { return this->print(node, stmt); }, stmt.node);
    }
    names_->close_scope();
    return text;
  }

 private:
  std::string braced(const Block& stmts) { return "{\n" + block(stmts) + "}"; }

  std::string print(const Declare& declare, const Stmt& /*stmt*/) {
    const Symbol& symbol = (*region_)[declare.symbol];
    const std::string type = print_.type(symbol.type);
    const std::string name = names_->declare(*region_, declare.symbol);
    if (symbol.alias_of) {
      const std::string& field = names_->of(*region_, *symbol.alias_of);
      return cplusplus_ ? fmt::format("auto {} = stencil_elements({});\n", name, field)
                        : fmt::format("__typeof__(&*{1}) {0} = {1};\n", name, field);
    }
    if (symbol.storage == Storage::Stack)
      return fmt::format("{} {}[{}];\n", type, name, *constant_value(*symbol.size));
    if (symbol.is_field())
      return fmt::format(
          "{}* {} = {};\n", type, name,
          print_.pointer_to(symbol.type, "stencil_part(" + spaces_->at(declare.symbol) + ")"));
    if (!declare.value) return fmt::format("{} {};\n", type, name);
    return fmt::format("{}{} {} = {};\n", variables_.contains(declare.symbol) ? "" : "const ", type,
                       name, print_.assigned(*declare.value));
  }

  std::string print(const Assign& assign, const Stmt& /*stmt*/) const {
    return print_.assignment(assign) + ";\n";
  }

  std::string print(const If& branch, const Stmt& stmt) {
    if (const auto call = kept_call(stmt)) return print_.value(*call) + ";\n";
    if (branch.then_body.empty() && !branch.else_body.empty())
      return print(If{negation(branch.condition), branch.else_body, {}}, stmt);
    std::string text =
        fmt::format("if ({}) {}", print_.condition(branch.condition), braced(branch.then_body));
    const Block& rest = branch.else_body;
    if (rest.size() == 1 && rest[0].as<If>() && !kept_call(rest[0]) && rest[0].comment.empty())
      return text + " else " + block(rest);
    return text + (rest.empty() ? "" : " else " + braced(rest)) + "\n";
  }

  std::string team_clauses(const std::optional<Expr>& worthwhile, bool simd) const {
    const std::string condition = worthwhile ? fmt::format(" if ({}{})", simd ? "parallel : " : "",
                                                           print_.condition(*worthwhile))
                                             : "";
    return condition + " num_threads(stencil_threads())";
  }

  std::string directive(const Schedule& schedule) const {
    if (!schedule.threads) return schedule.simd ? "#pragma omp simd\n" : "";
    return fmt::format("#pragma omp {}for{}{}{}\n", whole_team_ ? "" : "parallel ",
                       schedule.simd ? " simd" : "",
                       schedule.collapse > 1 ? fmt::format(" collapse({})", schedule.collapse) : "",
                       whole_team_ ? " nowait" : team_clauses(schedule.worthwhile, schedule.simd));
  }

  std::string header(const Loop& loop) {
    const Expr counter = region_->read(loop.counter);
    const std::string name = names_->declare(*region_, loop.counter);
    const std::optional<std::int64_t> step = constant_value(loop.step);
    Expr test = binary(Op::Less, counter, loop.bound);
    if (step.value_or(1) < 0) {
      test = binary(Op::GreaterEqual, counter, loop.bound);
    } else if (const Polynomial bound(loop.bound); bound.constant_term() == 1 && bound != 1) {
      test = binary(Op::LessEqual, counter, offset_by(loop.bound, -1));
    }
    std::string advance = fmt::format("{} += {}", name, print_.value(loop.step));
    if (step < 0 && step) advance = fmt::format("{} -= {}", name, -*step);
    if (step && std::abs(*step) == 1) advance = (*step > 0 ? "++" : "--") + name;
    const Expr first = loop.first->op == Op::Convert && constant_value(loop.first)
                           ? loop.first->operands[0]
                           : loop.first;
    return fmt::format("for ({} {} = {}; {}; {})", print_.type(counter->type), name,
                       print_.value(first), print_.condition(test), advance);
  }

  std::string line_copy(const Loop& loop) const {
    Block first = loop.body;
    substitute_counters(first, {{loop.counter, loop.first}});
    const Assign& copy = *first[0].as<Assign>();
    const auto address = [&](const Expr& element) {
      const bool is_start = element->operands.size() == 1 &&
                            constant_value(element->operands[0]) == 0 &&
                            (*region_)[element->symbol].storage == Storage::Stack;
      return is_start ? names_->of(*region_, element->symbol) : "&" + print_.value(element);
    };
    const Expr& how = *loop.schedule.line_copy;
    std::vector<std::string> arguments = {address(copy.target), address(copy.value)};
    for (const Expr& argument : how->operands) arguments.push_back(print_.assigned(argument));
    return fmt::format("{}({});\n", how->text, fmt::join(arguments, ", "));
  }

  std::string print(const Loop& loop, const Stmt& stmt) {
    if (loop.schedule.line_copy) return line_copy(loop);
    const std::string summary = summarized_ ? "" : comment(nest_summary(*region_, stmt));
    const bool outer = std::exchange(summarized_, summarized_ || !is_driver(loop));
    std::string text;
    for (const Expr& fetch : loop.schedule.prefetch) text += print_.value(fetch) + ";\n";
    text += directive(loop.schedule);
    names_->open_scope();
    text += header(loop);
    text += " " + braced(loop.body) + "\n";
    names_->close_scope();
    for (const Stmt& inner : loop.body)
      if (const auto* copy = inner.as<Loop>();
          copy && copy->schedule.line_copy &&
          (*copy->schedule.line_copy)->text == "stencil_store_line")
        text += fmt::format("stencil_finish_lines({});\n",
                            print_.condition((*copy->schedule.line_copy)->operands[0]));
    const bool is_nest = std::exchange(summarized_, outer) && !outer;
    return summary + (is_nest && *wrap_ ? (*wrap_)(stmt, text, whole_team_) : text);
  }

  std::string print(const While& loop, const Stmt& /*stmt*/) {
    return fmt::format("while ({}) {}\n", print_.condition(loop.condition), braced(loop.body));
  }

  std::string print(const Swap& swap, const Stmt& /*stmt*/) const {
    return fmt::format("stencil_swap({}, {});\n", names_->of(*region_, swap.a),
                       names_->of(*region_, swap.b));
  }

  std::string print(const Assert& check, const Stmt& /*stmt*/) const {
    return fmt::format("assert({});\n", print_.condition(check.condition));
  }

  std::string print(const Team& team, const Stmt& /*stmt*/) {
    const std::string clauses = team_clauses(team.worthwhile, false);
    whole_team_ = true;
    const std::string body = braced(team.body);
    whole_team_ = false;
    return fmt::format("#pragma omp parallel{}\n{}\n", clauses, body);
  }

  std::string print(const Leader& leader, const Stmt& /*stmt*/) {
    whole_team_ = false;
    const std::string body = braced(leader.body);
    whole_team_ = true;
    return fmt::format("if (stencil_is_leader()) {}\n", body);
  }

  static std::string print(const Barrier& /*barrier*/, const Stmt& /*stmt*/) {
    return "stencil_barrier();\n";
  }

  const Region* region_;
  Names* names_;
  const std::map<SymbolId, std::string>* spaces_;
  const NestWrapper* wrap_;
  ExpressionPrinter print_;
  std::set<SymbolId> variables_;
  bool cplusplus_;
  bool whole_team_ = false;  // Each thread of a Team comes here.
  bool summarized_ = false;  // An enclosing loop's comment covers the current one.
};

}  // namespace

std::string print_statements(const Region& region, const Dialect& dialect, Names& names,
                             const std::map<SymbolId, std::string>& spaces,
                             const NestWrapper& wrap) {
  return StatementPrinter(region, dialect, names, spaces, wrap).block(region.body);
}

}  // namespace stencilcc::emitters::openmp
