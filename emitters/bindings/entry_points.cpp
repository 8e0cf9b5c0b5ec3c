// The C ABI's definitions. They follow the source in its own file, where static kernels are in
// reach.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "emitters/bindings/bindings.h"
#include "emitters/common/expressions.h"

namespace stencilcc::emitters::bindings {
using ir::Formal;
namespace {

std::string type_constant(const Number& number) {
  std::string name = number.numpy;
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  return "STENCIL_" + name;
}

class Printer {
 public:
  Printer(const Binding& binding, const ir::Dialect& dialect)
      : binding_(&binding), dialect_(&dialect), names_(dialect) {
    names_.reserve(binding.interface->callee);
    for (const Parameter& parameter : binding.parameters) {
      names_.reserve(parameter.formal.name);
      for (const Touch& touch : parameter.touches)
        used_ += fmt::format("{} {} {} {} ", touch.when, fmt::join(touch.strides, " "),
                             fmt::join(touch.first, " "), fmt::join(touch.last, " "));
      used_ += fmt::format("{} ", fmt::join(parameter.strides, " "));
    }
    for (const auto& [test, failure] : binding.limits) used_ += test + " ";
    names_.reserve(used_);
    for (const Parameter& parameter : binding.parameters)
      given_.push_back(names_.fresh(parameter.formal.name + "_given"));
    for (std::string* name : {&state_, &call_, &strides_, &first_, &last_, &values_})
      *name = names_.fresh(*name);
  }

  [[nodiscard]] std::string c() const {
    std::vector<std::string> list = {"stencil_state* " + state_};
    std::vector<std::string> arguments;
    std::string takes;
    std::string store;
    for (std::size_t n = 0; n < given_.size(); ++n) {
      const Parameter& parameter = binding_->parameters[n];
      list.push_back(type_of(parameter) + " " + given_[n]);
      if (parameter.passing == Passing::Array) takes += take(n);
      if (parameter.passing == Passing::Result)
        store = fmt::format("*{} = ", cast(parameter.formal.type.spelling + "*", given_[n]));
      else
        arguments.push_back(argument(n));
    }
    const std::string call =
        fmt::format("({})({})", binding_->interface->callee, fmt::join(arguments, ", "));
    const std::string result =
        store.empty() ? call : cast(binding_->interface->result->spelling, call);
    return fmt::format(
        "STENCIL_INIT_AND_EXIT({0}, {1})\n\n"
        "STENCIL_EXPORT stencil_status {2}({3}) {{\n"
        "stencil_bound_call {4} = stencil_begin_call({5}, {6});\n{7}{8}"
        "if ({4}.status_) return {4}.status_;\n"
        "STENCIL_GUARDED(&{4}, {9}{10});\nstencil_wait();\nreturn {4}.status_;\n}}\n",
        binding_->symbol("init"), binding_->symbol("exit"), binding_->symbol("run"),
        fmt::join(list, ", "), call_, state_, c_string(binding_->name), takes, checks(), store,
        result);
  }

  [[nodiscard]] std::string python() const {
    constexpr std::array passings = {"STENCIL_IN", "STENCIL_IN_OUT", "STENCIL_RESULT",
                                     "STENCIL_ARRAY"};
    std::vector<std::string> arguments = {state_};
    std::string formals;
    for (const Parameter& parameter : binding_->parameters) {
      const std::string value = fmt::format("{}[{}]", values_, arguments.size() - 1);
      const std::string type = type_of(parameter);
      arguments.push_back(is_by_value(parameter) ? "*" + cast(type + "*", value)
                                                 : cast(type, value));
      formals += fmt::format("{{{}, {}, {}}},\n", c_string(parameter.formal.name),
                             type_constant(parameter.number),
                             passings.at(static_cast<std::size_t>(parameter.passing)));
    }
    return fmt::format(
        "\nstatic stencil_status {0}(stencil_state* {1}, void** {2}) {{\n{3}return "
        "{4}({5});\n}}\n\n"
        "STENCIL_EXPORT void* {6}(void* {2}) {{\n"
        "static const stencil_formal stencil_formals[] = {{{7}{{0, STENCIL_BOOL, STENCIL_IN}}}};\n"
        "return stencil_py_call({2}, {8}, stencil_formals, {0});\n}}\n",
        binding_->symbol("unpack"), state_, values_,
        given_.empty() ? "(void)" + values_ + ";\n" : "", binding_->symbol("run"),
        fmt::join(arguments, ", "), binding_->symbol("python"), formals, c_string(binding_->name));
  }

 private:
  [[nodiscard]] std::string cast(const std::string& type, const std::string& value) const {
    if (type == "void*") return value;
    return dialect_->cplusplus ? fmt::format("static_cast<{}>({})", type, value)
                               : fmt::format("({}){}", type, value);
  }

  static bool is_by_value(const Parameter& parameter) {
    return parameter.passing == Passing::In && !parameter.number.is_complex();
  }

  static std::string type_of(const Parameter& parameter) {
    if (parameter.passing == Passing::Array) return "const stencil_array*";
    return is_by_value(parameter) ? parameter.formal.type.spelling : "void*";
  }

  [[nodiscard]] std::string address(std::size_t n) const {
    const Parameter& parameter = binding_->parameters[n];
    if (parameter.passing == Passing::Array)
      return fmt::format("stencil_address_of({})", given_[n]);
    return is_by_value(parameter) ? cast("void *", "&" + given_[n]) : given_[n];
  }

  [[nodiscard]] std::string argument(std::size_t n) const {
    const Parameter& parameter = binding_->parameters[n];
    const Formal& formal = parameter.formal;
    if (formal.form == Formal::Form::Pointer)
      return dialect_->cplusplus ? cast(formal.spelling, address(n)) : address(n);
    if (formal.form == Formal::Form::Span)
      return fmt::format("{}({}, static_cast<unsigned long>(stencil_count_of({})))",
                         formal.spelling, cast(formal.type.spelling + "*", address(n)), given_[n]);
    if (!is_by_value(parameter)) return "*" + cast(formal.spelling + "*", given_[n]);
    return formal.spelling == formal.type.spelling ? given_[n] : cast(formal.spelling, given_[n]);
  }

  [[nodiscard]] std::string take(std::size_t n) const {
    const Parameter& parameter = binding_->parameters[n];
    std::vector<std::string> uses;
    if (parameter.is_stored) uses.emplace_back("STENCIL_STORED");
    if (parameter.may_be_flat) uses.emplace_back("STENCIL_MAY_BE_FLAT");
    if (parameter.needs_dense) uses.emplace_back("STENCIL_DENSE");
    if (parameter.is_optional) uses.emplace_back("STENCIL_OPTIONAL");
    if (uses.empty()) uses.emplace_back("0");
    return fmt::format("stencil_take(&{}, {}, {}, {}, {}, {});\n", call_,
                       c_string(parameter.formal.name), given_[n], type_constant(parameter.number),
                       parameter.strides.size(), fmt::join(uses, " | "));
  }

  // The extents are written in the kernel's own names.
  [[nodiscard]] std::string checks() const {
    Names used(no_macros_);
    used.reserve(used_);
    std::string text;
    for (std::size_t n = 0; n < binding_->interface->formals.size(); ++n) {
      const Formal& formal = binding_->parameters[n].formal;
      if (!used.is_taken(formal.name)) continue;
      const std::string pointer = formal.type.spelling + "*";
      text +=
          formal.form == Formal::Form::Pointer
              ? fmt::format("{} const {} = {};\n", pointer, formal.name, cast(pointer, address(n)))
              : fmt::format("const {} {} = {};\n", formal.spelling, formal.name, argument(n));
    }
    for (const auto& [test, failure] : binding_->limits)
      text += fmt::format("if (!({})) stencil_refuse(&{}, STENCIL_TOO_SMALL, \"%s\", {});\n", test,
                          call_, c_string(failure));
    for (std::size_t n = 0; n < given_.size(); ++n) text += check(n);
    return text.empty() ? "" : fmt::format("if (!{}.status_) {{\n{}}}\n", call_, text);
  }

  [[nodiscard]] std::string check(std::size_t n) const {
    const Parameter& parameter = binding_->parameters[n];
    const auto list = [](const std::string& name, const std::vector<std::string>& numbers) {
      return fmt::format("const long {}[] = {{{}}};\n", name, fmt::join(numbers, ", "));
    };
    std::string text;
    for (const Touch& touch : parameter.touches)
      text += fmt::format("{}{{\n{}{}{}stencil_fits_array(&{}, {}, {}, {}, {});\n}}\n",
                          touch.when.empty() ? "" : "if (" + touch.when + ") ",
                          list(strides_, touch.strides), list(first_, touch.first),
                          list(last_, touch.last), call_, touch.strides.size(), strides_, first_,
                          last_);
    if (parameter.strides.size() > 1)
      text +=
          fmt::format("{{\n{}stencil_has_strides(&{}, {}, {});\n}}\n",
                      list(strides_, parameter.strides), call_, parameter.strides.size(), strides_);
    if (text.empty()) return "";
    return fmt::format("stencil_select(&{}, {}, {});\n{}", call_, c_string(parameter.formal.name),
                       given_[n], text);
  }

  const Binding* binding_;
  const ir::Dialect* dialect_;
  ir::Dialect no_macros_;
  Names names_;
  std::string used_;  // All the text of the extents.
  std::vector<std::string> given_;
  std::string state_ = "state";
  std::string call_ = "call";
  std::string strides_ = "strides";
  std::string first_ = "first";
  std::string last_ = "last";
  std::string values_ = "values";
};

}  // namespace

std::string print_entry_points(const std::vector<Binding>& bindings, const ir::Dialect& dialect,
                               bool with_python) {
  if (bindings.empty()) return "";
  std::string text = fmt::format("\n\n// The bindings.\n#include <stencil/{}.h>\n",
                                 with_python ? "python" : "bindings");
  for (const Binding& binding : bindings) {
    const Printer printer(binding, dialect);
    text += "\n";
    for (const std::string& scope : binding.interface->scopes)
      text += "namespace " + scope + " {\n";
    text += printer.c() + (with_python ? printer.python() : "");
    for (std::size_t n = 0; n < binding.interface->scopes.size(); ++n) text += "}\n";
  }
  return text;
}

}  // namespace stencilcc::emitters::bindings
