#include "emitters/common/as_written.h"

#include <fmt/format.h>

#include <algorithm>

#include "emitters/common/statements.h"
#include "emitters/common/work_space.h"
#include "ir/analysis/extents.h"
#include "ir/layout.h"
#include "ir/path.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

const char* kind_of(const Type& type) {
  if (type.kind == Kind::Signed) return "stencil_signed";
  if (type.kind == Kind::Floating && type.bits > 16) return "stencil_floating";
  return type.kind == Kind::Complex ? "stencil_complex" : "stencil_unsigned";
}

class PlainPrinter : public StatementPrinter {
 public:
  // Without `inexact`, no store is noted.
  PlainPrinter(const Kernel& kernel, const Dialect& dialect, Names& names, const WorkSpace& work,
               const std::set<SymbolId>* inexact)
      : StatementPrinter(kernel.region, dialect, names),
        kernel_(&kernel),
        work_(&work),
        inexact_(inexact) {}

 private:
  std::string statement(const Stmt& stmt) override {
    if (const auto* declare = stmt.as<Declare>();
        declare && work_->spaces.contains(declare->symbol)) {
      const Type& type = (*region_)[declare->symbol].type;
      return fmt::format("{0}* {1} = ({0}*){2}.start_;\n", print_.type(type),
                         names_->declare(*region_, declare->symbol),
                         work_->spaces.at(declare->symbol));
    }
    const auto* store = stmt.as<Assign>();
    return (store && inexact_ ? note(store->target) : "") + StatementPrinter::statement(stmt);
  }

  [[nodiscard]] std::string note(const Expr& target) const {
    const SymbolId owner = region_->owner(target->symbol);
    const auto parameter = std::ranges::find_if(
        kernel_->parameters,
        [&](const KernelParameter& each) { return std::ranges::count(each.symbols, owner) > 0; });
    if (parameter == kernel_->parameters.end() || parameter->passing == Passing::Unset) return "";
    const Symbol& shape = (*region_)[target->symbol];
    const bool is_flat =
        shape.is_field() && shape.path.empty() && (!shape.nested || shape.axes.size() == 1);
    std::string name = shape.path.empty() ? shape.name : parameter->name;
    std::vector<Expr> index = is_flat ? std::vector<Expr>() : target->operands;
    if (!shape.path.empty())
      index = with_row_part(shape, index,
                            {horner_offset(*region_, row_of(shape), row_part(shape, index))});
    std::string subscripts = "0";
    for (std::size_t n = 0; n < index.size(); ++n) {
      name += "[]" + (shape.path.empty() ? "" : shape.path[n].member);
      subscripts += ", " + print_.value(cast(index[n], wide_type()));
    }
    const bool is_live = std::ranges::any_of(swap_group(*region_, owner),
                                             [&](SymbolId id) { return (*region_)[id].live_out; });
    return fmt::format("STENCIL_NOTE({}, {}, ({}), {}, stencil_{}, {});\n", c_string(name),
                       is_flat ? parameter->name : "0", print_.value(target), kind_of(shape.type),
                       !is_live                    ? "uncompared"
                       : inexact_->contains(owner) ? "close"
                                                   : "exact",
                       subscripts);
  }

  const Kernel* kernel_;
  const WorkSpace* work_;
  const std::set<SymbolId>* inexact_;
};

Body print_plain(const KernelFunction& function, const Dialect& dialect,
                 const std::set<SymbolId>* inexact) {
  const Kernel& kernel = function.kernel();
  Names names = function.names();
  const WorkSpace work =
      print_work_space(kernel.region, ExpressionPrinter(kernel.region, dialect, names), names);
  return {
      .after_guard = work.text,
      .statements = PlainPrinter(kernel, dialect, names, work, inexact).block(kernel.region.body)};
}

}  // namespace

Body print_as_written(const KernelFunction& function, const Dialect& dialect) {
  return print_plain(function, dialect, nullptr);
}

Body print_recorder(const KernelFunction& function, const Dialect& dialect,
                    const std::set<SymbolId>& inexact) {
  Body body = print_plain(function, dialect, &inexact);
  body.before_guard = fmt::format("STENCIL_TRIAL({});\n{}", watch_name, function.holder_notes());
  body.leave = "stencil_undo(stencil_trial_);\n" + body.leave;
  return body;
}

}  // namespace stencilcc::emitters
