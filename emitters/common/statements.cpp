#include "emitters/common/statements.h"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

#include <utility>
#include "ir/calls.h"
#include "ir/custom_schedules.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;

class StatementPrinter::Writer : public LoopWriter {
 public:
  Writer(StatementPrinter& printer, const Stmt& stmt)
      : printer_(&printer), stmt_(&stmt), header_(printer.header(*stmt.as<Loop>())) {}

  [[nodiscard]] const Region& region() const override { return *printer_->region_; }
  [[nodiscard]] std::string value(const Expr& expr) const override {
    return printer_->print_.value(expr);
  }
  [[nodiscard]] std::string type(const Type& type) const override {
    return printer_->print_.type(type);
  }
  [[nodiscard]] std::string counter() const override {
    return printer_->names_->of(region(), stmt_->as<Loop>()->counter);
  }
  [[nodiscard]] std::string header() const override { return header_; }
  std::string fresh(const std::string& wish) override { return printer_->names_->fresh(wish); }

  void line(const std::string& text) override {
    may_declare_ = may_declare_ || (depth_ == 0 && !text.starts_with('#'));
    append(text);
  }
  void scope(const std::string& head, const std::function<void()>& inside) override {
    append(head + " {");
    ++depth_;
    inside();
    --depth_;
    text_ += "}\n";
  }
  void body() override {
    has_body_ = true;
    may_declare_ = may_declare_ || depth_ == 0;
    text_ += printer_->block(stmt_->as<Loop>()->body);
  }

  // What it declares stays within braces.
  std::string run(const ScheduleKind& kind) {
    kind.write(*this, *stmt_->as<Loop>());
    if (!has_body_)
      throw InputError(stmt_->location,
                       fmt::format("the schedule {} did not write the loop's body", kind.name));
    return may_declare_ ? "{\n" + text_ + "}\n" : text_;
  }

 private:
  void append(const std::string& text) { text_ += printer_->line_mark(*stmt_) + text + "\n"; }

  StatementPrinter* printer_;
  const Stmt* stmt_;
  std::string header_;
  std::string text_;
  int depth_ = 0;
  bool has_body_ = false;
  bool may_declare_ = false;  // Outside any scope of its own.
};

StatementPrinter::StatementPrinter(const Region& region, const Dialect& dialect, Names& names)
    : region_(&region),
      names_(&names),
      print_(region, dialect, names),
      cplusplus_(dialect.cplusplus),
      marks_lines_(dialect.marks_lines),
      variables_(assigned(region.body)) {
  for (const auto& [id, transfer] : region.transfers) variables_.merge(assigned(transfer.scan));
}

std::string StatementPrinter::block(const Block& stmts) {
  std::string text;
  names_->open_scope();
  for (std::span<const Stmt> rest = stmts; !rest.empty();) {
    text += line_mark(rest[0]) + comment(rest[0].comment);
    text += take(rest);
  }
  names_->close_scope();
  return text;
}

std::string StatementPrinter::take(std::span<const Stmt>& stmts) {
  return statement(std::exchange(stmts, stmts.subspan(1))[0]);
}

std::string StatementPrinter::line_mark(const Stmt& stmt) const {
  return marks_lines_ && stmt.location.line > 0 ? fmt::format("#line {}\n", stmt.location.line)
                                                : "";
}

std::string StatementPrinter::statement(const Stmt& stmt) {
  if (const auto* declare = stmt.as<Declare>()) {
    const auto [type, rest] = declaration(*declare);
    return fmt::format("{} {};\n", type, rest);
  }
  if (const auto* assign = stmt.as<Assign>()) return print_.assignment(*assign) + ";\n";
  if (stmt.as<If>()) return branch(stmt);
  if (const auto* made = stmt.as<Call>()) return print_.value(made->call) + ";\n";
  if (const auto* loop = stmt.as<Loop>()) {
    names_->open_scope();
    std::string text;
    if (loop->schedule.kind.empty()) {
      text = header(*loop);
      text += body_of(stmt, loop->body);
    } else {
      text = Writer(*this, stmt).run(schedule_kinds().entries().at(loop->schedule.kind));
    }
    names_->close_scope();
    return text;
  }
  if (const auto* loop = stmt.as<While>())
    return fmt::format("while ({}) {}\n", print_.condition(loop->condition), braced(loop->body));
  if (const auto* swap = stmt.as<Swap>())
    return fmt::format("stencil_swap({}, {});\n", names_->of(*region_, swap->a),
                       names_->of(*region_, swap->b));
  if (const auto* check = stmt.as<Assert>(); check && check->exit)
    return fmt::format("if ({}) stencil_exit({});\n", print_.condition(negation(check->condition)),
                       exit_arguments(*check->exit));
  if (const auto* check = stmt.as<Assert>())
    return fmt::format("STENCIL_ASSERT({});\n", print_.condition(check->condition));
  throw std::logic_error("a statement is not for this target");
}

std::pair<std::string, std::string> StatementPrinter::declaration(const Declare& declare) {
  const Symbol& symbol = (*region_)[declare.symbol];
  const std::string type = print_.type(symbol.type);
  const std::string name = names_->declare(*region_, declare.symbol);
  if (symbol.alias_of) {
    const std::string& field = names_->of(*region_, *symbol.alias_of);
    return {cplusplus_ ? "auto" : "__typeof__(&*" + field + ")", name + " = " + field};
  }
  if (symbol.is_field() && symbol.nested) {
    std::string extents;
    for (const Axis& axis : symbol.axes)
      extents += fmt::format("[{}]", constant_value(*axis.extent).value());
    return {type, name + extents};
  }
  if (symbol.is_field())
    return {type, fmt::format("{}[{}]", name, constant_value(*symbol.size).value())};
  if (!declare.value) return {type, name};
  return {(variables_.contains(declare.symbol) ? "" : "const ") + type,
          name + " = " + print_.assigned(*declare.value)};
}

std::string StatementPrinter::branch(const Stmt& stmt) {
  const auto& [condition, then_body, rest] = *stmt.as<If>();
  if (then_body.empty() && !rest.empty()) return branch({If{negation(condition), rest, {}}});
  if (rest.empty() && &stmt != after_else_) {
    const std::string head = fmt::format("if ({})", print_.condition(condition));
    return head + body_of(stmt, then_body);
  }
  const std::string text =
      fmt::format("if ({}) {}", print_.condition(condition), braced(then_body));
  const auto is_chained = [&](const Stmt& next) {
    // A leader's test is printed as an `if`, after the comment of its body.
    if (const auto* leader = next.as<Leader>())
      return leader->body.size() != 1 || leader->body[0].comment.empty();
    return next.as<If>() && may_follow_else(*next.as<If>());
  };
  if (rest.size() == 1 && rest[0].comment.empty() && is_chained(rest[0])) {
    after_else_ = rest.data();
    return text + (marks_lines_ ? " else\n" : " else ") + block(rest);
  }
  return text + (rest.empty() ? "" : " else " + braced(rest)) + "\n";
}

std::string StatementPrinter::body_of(const Stmt& owner, const Block& body) {
  return stands_alone(owner, body) ? "\n" + block(body) : " " + braced(body) + "\n";
}

std::string StatementPrinter::header(const Loop& loop) {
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

}  // namespace stencilcc::emitters
