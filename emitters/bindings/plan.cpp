#include "emitters/bindings/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <regex>
#include <set>

#include "emitters/common/expressions.h"
#include "emitters/common/unit.h"
#include "ir/analysis/extents.h"
#include "ir/analysis/index_tables.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::emitters::bindings {
using namespace ir;
namespace {

constexpr std::size_t most_axes = 8;

// Whether the spelling starts from this variable, and not from a member or a global of its name.
bool has_variable(const std::string& spelling, const std::string& name) {
  const auto is_in_word = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' ||
           (c & 0x80) != 0;
  };
  const std::string text = " " + spelling + " ";
  for (std::size_t at = 0; (at = text.find(name, at + 1)) != std::string::npos;) {
    const char before = text[at - 1];
    const char after = text[at + name.size()];
    if (!is_in_word(before) && !is_in_word(after) && before != '.' && before != '>' &&
        before != ':' && after != ':')
      return true;
  }
  return false;
}

// Writes each in the axes of the one with most, if theirs are among those: `a[i]` is `a[0 * ni +
// i]`. Returns those axes' strides, or none.
std::vector<std::string> unite_shapes(std::vector<Touch>& touches,
                                      const std::set<std::vector<std::string>>& shapes) {
  if (shapes.empty()) return {};
  std::vector<std::string> all =
      *std::ranges::max_element(shapes, {}, [](const auto& shape) { return shape.size(); });
  const auto is_among = [&](const std::vector<std::string>& shape) {
    return !shape.empty() && std::ranges::all_of(shape, [&](const std::string& stride) {
      return std::ranges::count(all, stride) == 1 && std::ranges::count(shape, stride) == 1;
    });
  };
  if (all.empty() || all.back() != "1" || all.size() > most_axes ||
      (shapes.size() > 1 && !std::ranges::all_of(shapes, is_among)))
    return {};
  for (Touch& touch : touches) {
    if (touch.strides == all) continue;
    Touch whole = {touch.when, all, std::vector<std::string>(all.size(), "0"),
                   std::vector<std::string>(all.size(), "0")};
    for (std::size_t axis = 0; axis < touch.strides.size(); ++axis) {
      const auto place = std::ranges::find(all, touch.strides[axis]) - all.begin();
      whole.first.at(place) = touch.first[axis];
      whole.last.at(place) = touch.last[axis];
    }
    touch = whole;
  }
  return all;
}

// Outside the kernel, its own constants and names for types are out of reach.
Expr plain(const Expr& expr) {
  return rewrite(expr, [](const Expr& old) {
    Node node = *old;
    if (node.type.is_integer()) node.type.spelling = number_of(node.type).c;
    return node.op == Op::Constant && node.value ? integer(*node.value, node.type) : Expr(node);
  });
}

class Planner {
 public:
  Planner(const Interface& interface, const Dialect& dialect)
      : interface_(&interface),
        region_(interface.region.value_or(Region())),
        names_(dialect),
        print_(region_, dialect, names_),
        stored_(assigned(region_.body)) {}

  Binding run() {
    Binding binding{.interface = interface_};
    for (const Formal& formal : interface_->formals)
      binding.parameters.push_back(parameter(formal));
    if (interface_->result)
      binding.parameters.push_back({.formal = {.name = "result", .type = *interface_->result},
                                    .passing = Passing::Result,
                                    .number = number_of(*interface_->result)});
    for (const Check& check : region_.checks)
      if (is_known(check.condition))
        binding.limits.emplace_back(print_.condition(plain(check.condition)), check.failure);
    return binding;
  }

 private:
  Parameter parameter(const Formal& formal) {
    Parameter result{.formal = formal, .number = number_of(formal.type)};
    if (formal.form == Formal::Form::Value) return result;
    result.passing = Passing::InOut;
    if (formal.form == Formal::Form::Reference) return result;

    std::optional<SymbolId> pointee;
    std::optional<SymbolId> field;
    bool is_unseen = formal.escapes;
    for (const SymbolId id : region_.ids()) {
      const Symbol& symbol = region_[id];
      if (symbol.role != Role::External || symbol.view_of ||
          !has_variable(symbol.spelling, formal.name))
        continue;
      if (symbol.is_field() && symbol.spelling == formal.name)
        field = id;
      else if (symbol.type.kind == Kind::Pointer)
        result.is_optional = true;
      else if (!symbol.is_field() && symbol.spelling == "*" + formal.name)
        pointee = id;
      else if (symbol.is_field() || formal.form != Formal::Form::Span)
        is_unseen = true;
    }
    if (pointee && !field && !is_unseen && !result.is_optional) {
      result.passing = stored_.contains(*pointee) ? Passing::InOut : Passing::In;
      return result;
    }
    result.passing = Passing::Array;
    result.is_stored = is_unseen && !formal.is_const;
    if (pointee) {
      result.is_stored = result.is_stored || stored_.contains(*pointee);
      result.touches.push_back({result.is_optional ? formal.name : "", {"1"}, {"0"}, {"0"}});
    }
    if (field) add_field(*field, result);
    if (is_unseen) result.unchecked = "a statement that cannot be analysed uses it";
    if (formal.form == Formal::Form::Span) result.needs_dense = true;
    return result;
  }

  void add_field(SymbolId owner, Parameter& parameter) {
    const std::set<SymbolId> group = swap_group(region_, owner);
    std::set<std::vector<std::string>> shapes;
    for (const auto& [id, boxes] : region_.extents) {
      if (!group.contains(region_.owner(id))) continue;
      parameter.is_stored =
          parameter.is_stored || (stored_.contains(id) && !parameter.formal.is_const);
      std::vector<Expr> strides;
      for (const Axis& axis : region_[id].axes) strides.push_back(*axis.stride);
      const bool are_known =
          std::ranges::all_of(strides, [&](const Expr& e) { return is_known(e); });
      if (!boxes.empty()) shapes.insert(are_known ? texts(strides) : std::vector<std::string>());
      for (const Box& box : boxes) add_box(box, strides, parameter);
    }
    parameter.strides = unite_shapes(parameter.touches, shapes);
    parameter.may_be_flat = !region_[owner].nested || parameter.strides.size() < 2;
  }

  void add_box(const Box& box, const std::vector<Expr>& strides, Parameter& parameter) {
    std::vector<Expr> first;
    std::vector<Expr> last;
    const auto is_looked_up = [&](const Expr& node) {
      return node->op == Op::Read && is_extreme_entry(region_[node->symbol]);
    };
    for (const std::optional<Range>& range : box.ranges) {
      if (!range || any(range->first, is_looked_up)) {
        parameter.unchecked = "a subscript of it depends on data";
        return;
      }
      first.push_back(range->first);
      last.push_back(range->last);
    }
    for (const std::vector<Expr>& list : {strides, first, last, std::vector{box.when}}) {
      if (std::ranges::all_of(list, [&](const Expr& e) { return is_known(e); })) continue;
      parameter.unchecked = "its extent may change while the kernel runs";
      return;
    }
    const Touch touch = {constant_value(box.when) == 1 ? "" : print_.condition(plain(box.when)),
                         texts(strides), texts(first), texts(last)};
    if (std::ranges::count(parameter.touches, touch) == 0) parameter.touches.push_back(touch);
  }

  // Whether its value can be had before the call.
  [[nodiscard]] bool is_known(const Expr& expr) const {
    return !any(expr, [&](const Expr& node) {
      if (node->op != Op::Read) return false;
      const Symbol& symbol = region_[node->symbol];
      const auto formal = std::ranges::find_if(interface_->formals, [&](const Formal& each) {
        return has_variable(symbol.spelling, each.name);
      });
      if (symbol.role != Role::External) return true;
      if (formal == interface_->formals.end()) return interface_->may_change_globals;
      return formal->escapes && symbol.sharing != Sharing::None;
    });
  }

  [[nodiscard]] std::vector<std::string> texts(const std::vector<Expr>& numbers) const {
    std::vector<std::string> result;
    result.reserve(numbers.size());
    for (const Expr& number : numbers)
      result.push_back(print_.assigned(plain(Polynomial(plain(number)).expr(wide_type()))));
    return result;
  }

  const Interface* interface_;
  Region region_;
  Names names_;
  ExpressionPrinter print_;
  std::set<SymbolId> stored_;
};

// Overloads and instances go by the type of their first array, and then by their order.
void choose_names(std::vector<Binding>& bindings) {
  std::set<std::string> taken;
  for (Binding& binding : bindings) {
    const std::string& own = binding.interface->name;
    std::string wish = in_ascii(own);
    const auto array = std::ranges::find(binding.parameters, Passing::Array, &Parameter::passing);
    const auto is_namesake = [&](const Binding& other) { return other.interface->name == own; };
    if (std::ranges::count_if(bindings, is_namesake) > 1 && array != binding.parameters.end())
      wish += "_" + array->number.numpy;
    binding.name = wish;
    for (int n = 2; !taken.insert(binding.name).second; ++n)
      binding.name = fmt::format("{}_{}", wish, n);
  }
}

}  // namespace

Number number_of(const Type& type) {
  if (type.kind == Kind::Bool) return {"bool", "bool", "logical(c_bool)", "bool", 1};
  const int bits = type.kind == Kind::Complex ? type.bits / 2 : type.bits;
  const int step = std::countr_zero(static_cast<unsigned>(bits / 8));
  if (type.is_integer()) {
    const bool is_signed = type.kind == Kind::Signed;
    const std::string name = std::array{"char", "short", "int", "long"}.at(step);
    return {fmt::format("{}int{}", is_signed ? "" : "u", bits),
            (is_signed ? (step == 0 ? "signed " : "") : "unsigned ") + name,
            fmt::format("integer(c_int{}_t)", bits), "int", (is_signed ? 2 : 6) + step};
  }
  if (bits == 16) throw InputError({}, "bindings cannot pass '_Float16'; use 'float'");
  const std::string c = std::array{"float", "double", "long double"}.at(step - 2);
  const std::string kind = std::array{"c_float", "c_double", "c_long_double"}.at(step - 2);
  const bool is_long = bits > 64;
  if (type.kind == Kind::Complex)
    return {is_long ? "clongdouble" : fmt::format("complex{}", type.bits), c,
            fmt::format("complex({}_complex)", kind), "complex", 11 + step};
  return {is_long ? "longdouble" : fmt::format("float{}", bits), c, fmt::format("real({})", kind),
          "float", 8 + step};
}

std::string Parameter::summary() const {
  std::string text = fmt::format("{}, {}, ", number.numpy, is_stored ? "stored to" : "read");
  static const std::regex widening(R"(\(long\)|\blong\((\w+)\))");
  const std::string list =
      std::regex_replace(fmt::format("{}", fmt::join(strides, ", ")), widening, "$1");
  text += strides.empty() ? "dense" : "with strides (" + list + ")";
  return text + (unchecked.empty() ? "" : "; its size is not checked");
}

std::vector<Binding> plan(const std::vector<Interface>& interfaces, const Dialect& dialect) {
  std::vector<Binding> bindings;
  for (const Interface& interface : interfaces)
    if (interface.refusal.empty()) bindings.push_back(Planner(interface, dialect).run());
  choose_names(bindings);
  return bindings;
}

}  // namespace stencilcc::emitters::bindings
