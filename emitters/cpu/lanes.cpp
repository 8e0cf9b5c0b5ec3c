#include "emitters/cpu/lanes.h"

#include <fmt/format.h>

#include <algorithm>

#include "emitters/common/statements.h"
#include "emitters/cpu/lane_values.h"
#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::emitters {

using namespace ir;

namespace {

bool has_library_call(const Block& block) {
  bool found = false;
  visit(block, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt))
      found = found || any(*expr, has_exact_vector_version);
  });
  return found;
}

class LanePrinter : public StatementPrinter {
 public:
  LanePrinter(const Region& region, const Dialect& dialect, Names& names,
              const std::map<SymbolId, std::string>& spaces, const Loop& loop,
              std::optional<Ending> ending)
      : StatementPrinter(region, dialect, names),
        spaces_(&spaces),
        ending_(std::move(ending)),
        lanes_(region, loop),
        values_(region, lanes_, print_, names) {}

  // The first lane is counted in a wide type, which the step past the end cannot overflow.
  std::string run(const Loop& loop) {
    const Symbol& counter = (*region_)[loop.counter];
    const std::string first = names_->fresh(counter.name + "_first");
    mask_ = names_->fresh("active");
    const std::string bound = fmt::format(
        fmt::runtime(info(loop.bound->op).precedence <= info(Op::Less).precedence ? "({})" : "{}"),
        print_.value(loop.bound));
    const std::string head = fmt::format("for (long {0} = {1}; {0} < {2}; {0} += STENCIL_WIDTH)",
                                         first, print_.value(loop.first), bound);
    const std::string index = fmt::format("const {} {} = {};\n", print_.type(counter.type),
                                          names_->declare(*region_, loop.counter), first);
    const std::string active = mask_;
    const std::string body = block(loop.body);
    const auto under = [&](const std::string& mask) {
      return fmt::format("{{\n{}const stencil_mask {} = {};\n{}}}", index, active, mask, body);
    };
    const std::string masked = under(fmt::format("stencil_lanes_before({}, {})", first, bound));
    const auto with_head = [&](const std::string& iteration) {
      if (ending_ && ending_->loop == &loop)
        return head + " " + ending_->around("{\n" + iteration + "\n}");
      return head + (iteration.starts_with('{') ? " " : "\n") + iteration + "\n";
    };
    // Beside inner loops and calls, the first mask costs too little to pay for a second copy,
    // unless many elements are moved one lane at a time.
    constexpr int many = 16;
    if ((has_loop(loop.body) || has_library_call(loop.body)) &&
        scattered_elements(loop.body) < many)
      return with_head(masked);
    if (("\n" + body).find("\n#") == std::string::npos)
      return with_head(fmt::format("STENCIL_WITH_LANES({}, {}, {}, {{\n{}{}}});", active, first,
                                   bound, index, body));
    // A macro's argument cannot hold directives.
    return with_head(fmt::format("if (stencil_is_whole({}, {})) {} else {}", first, bound,
                                 under("stencil_all_lanes()"), masked));
  }

 private:
  [[nodiscard]] int scattered_elements(const Block& body) const {
    int count = 0;
    visit(body, [&](const Stmt& stmt) {
      for (const Expr* expr : expressions(stmt))
        visit(*expr, [&](const Expr& node) {
          count += node->op == Op::Read && !node->operands.empty() && lanes_.varies(node) &&
                   !lanes_.is_vector(node->symbol) && lanes_.stride(node) != 1;
        });
    });
    return count;
  }

  std::string statement(const Stmt& stmt) override {
    if (const auto* declare = stmt.as<Declare>()) return print(*declare, stmt);
    if (const auto* assign = stmt.as<Assign>()) return print(*assign, stmt);
    if (const auto* check = stmt.as<Assert>()) return print(*check);
    const auto varies = [&](const Expr* expr) { return lanes_.varies(*expr); };
    if (std::ranges::none_of(expressions(stmt), varies)) return StatementPrinter::statement(stmt);
    if (const auto* branch = stmt.as<If>()) return print(*branch);
    if (const auto* loop = stmt.as<While>()) return repeated(loop->condition, loop->body, "");
    return print(*stmt.as<Loop>());
  }

  [[nodiscard]] bool may_follow_else(const If& branch) const override {
    return !lanes_.varies(branch.condition);
  }

  [[nodiscard]] std::string type_of(SymbolId id) const {
    const Type& type = (*region_)[id].type;
    return lanes_.is_vector(id) ? "stencil_" + LaneValues::plural(type) : print_.type(type);
  }

  std::string print(const Declare& declare, const Stmt& stmt) {
    const SymbolId id = declare.symbol;
    const Symbol& symbol = (*region_)[id];
    declared_under_[id] = mask_;
    if (symbol.is_field() && symbol.storage != Storage::Stack)
      return fmt::format("{0}* {1} = ({0}*)stencil_part({2});\n", type_of(id),
                         names_->declare(*region_, id), spaces_->at(id));
    if (!lanes_.is_vector(id)) return StatementPrinter::statement(stmt);
    if (symbol.is_field())
      return fmt::format("{} {}[{}];\n", type_of(id), names_->declare(*region_, id),
                         constant_value(*symbol.size).value());
    const std::string value = declare.value ? values_.vector(*declare.value, mask_) : "{0}";
    const std::string before = values_.take_statements();
    return fmt::format("{}{}{} {} = {};\n", before, is_variable(id) ? "" : "const ", type_of(id),
                       names_->declare(*region_, id), value);
  }

  std::string print(const Assign& assign, const Stmt& stmt) {
    const Expr& target = assign.target;
    const auto own = declared_under_.find(region_->owner(target->symbol));
    if (own != declared_under_.end() && !lanes_.is_vector(target->symbol))
      return StatementPrinter::statement(stmt);
    if (!lanes_.varies(target) || !lanes_.is_vector_operation(target))
      return values_.each_lane(assign, mask_);
    const std::string value = values_.vector(assign.value, mask_);
    const std::string before = values_.take_statements();
    if (own == declared_under_.end())
      return fmt::format("{}{}, {}, {});\n", before, values_.access("store", target), mask_, value);
    if (own->second == mask_)
      return fmt::format("{}{} = {};\n", before, print_.value(target), value);
    return fmt::format("{0}{1} = stencil_select_{2}({3}, {4}, {1});\n", before,
                       print_.value(target), LaneValues::plural(target->type), mask_, value);
  }

  std::string under(const std::string& mask, const Block& body) {
    const std::string outer = std::exchange(mask_, mask);
    std::string text = block(body);
    mask_ = outer;
    return text;
  }

  // A few operations cost less than a test of the mask that is hard to predict.
  std::string if_any(const std::string& mask, const Block& body) {
    constexpr std::int64_t few = 8;
    const auto is_idle_safe = [&](const Stmt& stmt) {
      return (stmt.as<Assign>() || stmt.as<Declare>()) &&
             std::ranges::all_of(expressions(stmt),
                                 [&](const Expr* expr) { return values_.is_idle_safe(*expr); });
    };
    const bool needs_test = cost(body) > few || !std::ranges::all_of(body, is_idle_safe);
    return fmt::format("{}{{\n{}}}\n", needs_test ? "if (stencil_any(" + mask + ")) " : "",
                       under(mask, body));
  }

  std::string print(const If& branch) {
    const std::string test = values_.narrowed(branch.condition, mask_);
    const std::string taken = names_->fresh("taken");
    std::string text =
        fmt::format("{}const stencil_mask {} = {};\n", values_.take_statements(), taken, test);
    if (!branch.then_body.empty()) text += if_any(taken, branch.then_body);
    if (branch.else_body.empty()) return text;
    const std::string others = names_->fresh("others");
    text += fmt::format("const stencil_mask {} = {} & ~{};\n", others, mask_, taken);
    return text + if_any(others, branch.else_body);
  }

  std::string print(const Assert& check) {
    const std::string fails =
        fmt::format("stencil_any({})", values_.narrowed(negation(check.condition), mask_));
    const std::string before = values_.take_statements();
    if (ending_) return before + ending_->asked_if(fails, *check.exit);
    return fmt::format("{}if ({}) stencil_exit({});\n", before, fails, exit_arguments(*check.exit));
  }

  // It goes on while any lane does.
  std::string repeated(const Expr& condition, const Block& body, const std::string& advance) {
    const std::string going = names_->fresh("going");
    const std::string test = values_.narrowed(condition, going);
    const std::string before = values_.take_statements();
    return fmt::format(
        "for (stencil_mask {0} = {1};;{2}) {{\n{3}{0} = {4};\nif (!stencil_any({0})) "
        "break;\n{5}}}\n",
        going, mask_, advance, before, test, under(going, body));
  }

  // The lane that has furthest to go runs throughout, so the mask is never empty.
  std::string joined(const Loop& loop) {
    const Expr counter = region_->read(loop.counter);
    const std::string plural = LaneValues::plural(counter->type);
    const std::string value = values_.vector(convert(loop.first, counter->type), mask_);
    const std::string before = values_.take_statements();
    const std::string name = names_->declare(*region_, loop.counter);
    const std::string starts = names_->fresh(name + "_first");
    const std::string going = names_->fresh("going");
    const bool backward = runs_backward(loop.step);
    std::string text = fmt::format("{}const stencil_{} {} = {};\n", before, plural, starts, value);
    text += fmt::format(
        "for ({0} {1} = stencil_{2}_{3}({4}, {5}); {6}; {7}{1}) {{\n", type_of(loop.counter), name,
        backward ? "highest" : "lowest", plural, starts, mask_,
        print_.condition(runs_at_all({loop.counter, counter, loop.bound, loop.step})),
        backward ? "--" : "++");
    text += fmt::format("const stencil_mask {} = {} & stencil_where({} {} {});\n", going, mask_,
                        starts, backward ? ">=" : "<=", name);
    return text + under(going, loop.body) + "}\n";
  }

  std::string print(const Loop& loop) {
    if (lanes_.join_in(loop)) return joined(loop);
    const Expr counter = region_->read(loop.counter);
    const Expr start = convert(loop.first, counter->type);
    const std::string first =
        lanes_.is_vector(loop.counter) ? values_.vector(start, mask_) : print_.assigned(start);
    const std::string before = values_.take_statements();
    const std::string name = names_->declare(*region_, loop.counter);
    const Expr goes_on = runs_at_all({loop.counter, counter, loop.bound, loop.step});
    return fmt::format("{}{} {} = {};\n", before, type_of(loop.counter), name, first) +
           repeated(goes_on, loop.body, fmt::format("{} += {}", name, *constant_value(loop.step)));
  }

  const std::map<SymbolId, std::string>* spaces_;
  std::optional<Ending> ending_;
  Lanes lanes_;
  LaneValues values_;
  std::string mask_;
  std::map<SymbolId, std::string> declared_under_;
};

}  // namespace

std::string print_lanes(const Region& region, const Dialect& dialect, Names& names,
                        const std::map<SymbolId, std::string>& spaces, const Stmt& loop,
                        const std::optional<Ending>& ending) {
  names.open_scope();
  std::string text =
      LanePrinter(region, dialect, names, spaces, *loop.as<Loop>(), ending).run(*loop.as<Loop>());
  names.close_scope();
  return text;
}

}  // namespace stencilcc::emitters
