#include "emitters/gridtools/computations.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "emitters/common/unit.h"
#include "emitters/gridtools/intervals.h"
#include "emitters/gridtools/specification.h"
#include "ir/walk.h"

namespace stencilcc::emitters::gridtools {
using namespace ir;
namespace {

// The names that the code below uses, beside the user's.
Names own_names(const Region& region, const Dialect& dialect) {
  Names names(dialect);
  names.reserve(
      "eval Eval apply param_list make_param_list in_accessor inout_accessor extent axis "
      "axis_config "
      "axis_t full_t dim positional global_parameter cache_io_policy execute_parallel "
      "execute_forward execute_backward multi_pass run compute spec domain gridtools assert");
  for (const Symbol& symbol : region.symbols)
    if (symbol.name.starts_with("GT_")) names.reserve(symbol.name);
  return names;
}

// The texts of one computation.
class Printer {
 public:
  Printer(const Region& region, const Stmt& stmt, const Dialect& own)
      : own_(&own),
        names_(own_names(region, own)),
        outline_(outline(region, stmt, names_)),
        print_(outline_.region, own, names_),
        arguments_(outline_, names_) {
    const std::vector<StageView> stages = stages_of(outline_.region, computation());
    for (const StageView& stage : stages) functors_.emplace_back(outline_, stage, arguments_);
    intervals_ = name_intervals(computation(), stages, names_);
    for (const Functor& functor : functors_) {
      // nvcc garbles any other letter in a kernel's template arguments.
      const std::string result = in_ascii(outline_.result(*functor.stage().stmt));
      functor_names_.push_back(names_.fresh(result + "_stage"));
      needs_.constants.insert(functor.needs().constants.begin(), functor.needs().constants.end());
    }
    body_ = body();
  }

  [[nodiscard]] std::string result() const { return outline_.result(outline_.region.body[0]); }

  [[nodiscard]] std::string definitions() const {
    std::string types = print_constants(print_, needs_) + intervals_.definitions;
    if (!types.empty()) types.insert(0, "\n");
    for (std::size_t n = 0; n < functors_.size(); ++n)
      types += functors_[n].text(functor_names_[n], intervals_.of_stage[n], *own_, names_);
    std::vector<std::string> list;
    for (const Parameter& parameter : outline_.in_order(needs_))
      list.push_back(declared_type(parameter, print_.type(parameter.type)) + " " + parameter.name);
    return fmt::format("{}\nstatic void compute({}) {{\n{}}}\n", types, fmt::join(list, ", "),
                       body_);
  }

  [[nodiscard]] Launcher call(const std::string& function) const {
    return {function, outline_.in_order(needs_)};
  }

 private:
  [[nodiscard]] const Computation& computation() const {
    return *outline_.region.body[0].as<Computation>();
  }

  static std::string declared_type(const Parameter& parameter, const std::string& type) {
    if (!parameter.is_memory) return type;
    return (parameter.is_stored ? "" : "const ") + type + "*";
  }

  std::string number(const Polynomial& value) {
    const Expr expr = safe_expr(value);
    outline_.add_needs(expr, needs_);
    may_divide_ = may_divide_ || any(expr, [](const Expr& node) {
                    return node->op == Op::Divide || node->op == Op::Remainder;
                  });
    return print_.assigned(expr);
  }

  // Whether GridTools' run_single_stage says it all.
  [[nodiscard]] bool is_single_stage() const {
    const StageView& stage = functors_[0].stage();
    return functors_.size() == 1 && stage.execution == Execution::Parallel &&
           stage.extent == HaloExtent() && temporaries_of(computation()).empty() &&
           computation().body[stage.sweep].as<MultiStage>()->caches.empty();
  }

  std::string body() {
    std::vector<const Argument*> passed;
    for (const Argument& argument : arguments_.all())
      if (argument.kind != Argument::Kind::Temporary) passed.push_back(&argument);
    std::ranges::stable_sort(passed, {}, &Argument::kind);

    std::string specification;
    std::string first = "spec";
    if (is_single_stage()) {
      first = functor_names_[0] + "()";
      passed.clear();
      for (const Accessor& accessor : functors_[0].accessors()) passed.push_back(accessor.argument);
    } else {
      specification = fmt::format(
          "const auto spec = {};\n",
          print_specification(outline_, print_, functors_, functor_names_, arguments_, passed));
    }

    std::vector<std::string> sizes;
    for (const auto& [first, last] : computation().domain)
      sizes.push_back(number(Polynomial(last) - Polynomial(first) + 1));
    if (!temporaries_of(computation()).empty()) sizes.emplace_back("stencilcc::with_temporaries");
    may_divide_ = false;
    std::vector<std::string> list = {first};
    for (const Argument* argument : passed) list.push_back(value_of(*argument));
    return fmt::format("{}const stencilcc::domain domain({});\n{}{}domain.run{}{}({});\n",
                       specification, fmt::join(sizes, ", "),
                       may_divide_ ? "if (domain.is_empty()) return;\n" : "", layout_definitions_,
                       specification.empty() ? "_stage" : "",
                       intervals_.definitions.empty() ? "" : "<axis_t>", fmt::join(list, ", "));
  }

  std::string value_of(const Argument& argument) {
    if (argument.kind == Argument::Kind::Position)
      return fmt::format("positional<dim::{}>({})", "ijk"[argument.dim],
                         number(Polynomial(computation().domain[argument.dim].first)));
    needs_.parameters.insert(argument.symbol);
    const Parameter& parameter = outline_.parameters.at(argument.symbol);
    if (argument.kind != Argument::Kind::Field)
      return fmt::format("global_parameter({})", parameter.name);

    const Symbol& field = outline_.region[argument.place.field];
    Polynomial origin;
    std::array<Polynomial, 3> strides;
    for (std::size_t axis = 0; axis < field.axes.size(); ++axis) {
      const auto& [slopes, rest] = argument.place.subscripts[axis];
      const Polynomial stride(*field.axes[axis].stride);
      origin = origin + rest * stride;
      for (const std::size_t dim : {dim_i, dim_j, dim_k}) {
        origin = origin + slopes[dim] * stride * Polynomial(computation().domain[dim].first);
        strides[dim] = strides[dim] + slopes[dim] * stride;
      }
    }
    const std::string place =
        fmt::format("{}, {}, {}", parameter.name, number(origin), layout(strides));
    if (is_cached(argument)) return fmt::format("stencilcc::field({}, domain)", place);
    const bool may_change = !argument.is_stored && (parameter.is_stored || !parameter.is_restrict);
    return fmt::format("stencilcc::{}field({})", may_change ? "aliased_" : "", place);
  }

  [[nodiscard]] bool is_cached(const Argument& argument) const {
    return std::ranges::any_of(computation().body, [&](const Stmt& stmt) {
      return stmt.as<MultiStage>() &&
             std::ranges::any_of(stmt.as<MultiStage>()->caches, [&](const Cache& cache) {
               return &arguments_.cached(cache.field) == &argument;
             });
    });
  }

  // GridTools keeps one set of strides for each kind, so only equal strides may share one.
  std::string layout(const std::array<Polynomial, 3>& strides) {
    const auto [entry, is_new] = layouts_.try_emplace(strides);
    if (!is_new) return entry->second;
    entry->second = names_.fresh("layout");
    std::vector<std::string> list;
    list.reserve(strides.size());
    for (const Polynomial& stride : strides)
      list.push_back(number(stride) + (stride == 0 || stride == 1 ? "_c" : ""));
    layout_definitions_ += fmt::format("const auto {} = stencilcc::strides<{}>({});\n",
                                       entry->second, layouts_.size() - 1, fmt::join(list, ", "));
    return entry->second;
  }

  const Dialect* own_;
  Names names_;
  Outline outline_;
  ExpressionPrinter print_;
  Arguments arguments_;
  std::vector<Functor> functors_;
  std::vector<std::string> functor_names_;
  IntervalTypes intervals_;
  Needs needs_;
  std::map<std::array<Polynomial, 3>, std::string> layouts_;
  std::string layout_definitions_;
  bool may_divide_ = false;  // A number may have no value if the domain is empty.
  std::string body_;
};

}  // namespace

Computations::Computations(const Dialect& dialect, std::string unit)
    : dialect_(&dialect), unit_(std::move(unit)), namespaces_(own_names({}, dialect)) {}

Launcher Computations::add(const Region& region, const Stmt& computation) {
  const Printer printer(region, computation, *dialect_);
  const std::string hint = in_ascii(region.kernel + "_" + printer.result());
  const auto [entry, is_new] = functions_.try_emplace(hint + printer.definitions());
  if (is_new) {
    const std::string name = namespaces_.fresh(hint);
    definitions_ +=
        fmt::format("\nnamespace {0} {{\n{1}\n}}  // namespace {0}\n", name, printer.definitions());
    entry->second = fmt::format("{}::{}::compute", unit_, name);
  }
  return printer.call(entry->second);
}

std::string Computations::definitions() const {
  if (definitions_.empty()) return "";
  // Another file's functors of the same names must be other types.
  return fmt::format(
      "\nnamespace {0} {{\ninline namespace {1} {{\n\nusing namespace stencilcc::vocabulary;\n{2}\n"
      "}}  // namespace {1}\n}}  // namespace {0}\n\n",
      unit_, marked_name("v", definitions_), definitions_);
}

}  // namespace stencilcc::emitters::gridtools
