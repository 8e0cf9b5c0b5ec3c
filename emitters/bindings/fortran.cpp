// A Fortran module: for each kernel, a procedure that describes its arrays and calls the C ABI.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "emitters/bindings/bindings.h"
#include "emitters/bindings/pattern.h"
#include "emitters/common/unit.h"

namespace stencilcc::emitters::bindings {
namespace {

// Fortran ignores case, and allows 63 characters of which the first is a letter.
class FortranNames {
 public:
  std::string fresh(const std::string& wish) {
    std::string stem = in_ascii(wish).substr(0, 48);
    const std::string lower = lowered(stem);
    const bool is_ours = lower.starts_with("stencil_") || is_of_the_c_binding(lower);
    if (is_ours || std::isalpha(static_cast<unsigned char>(stem[0])) == 0) stem.insert(0, "x");
    std::string name = stem;
    for (int n = 2; !taken_.insert(lowered(name)).second; ++n) name = fmt::format("{}_{}", stem, n);
    return name;
  }

 private:
  static std::string lowered(std::string name) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    return name;
  }

  static bool is_of_the_c_binding(const std::string& name) {
    return std::ranges::any_of(
        std::array{"c_int", "c_long", "c_float", "c_double", "c_bool", "c_char", "c_ptr", "c_loc",
                   "c_null", "c_f_", "c_size", "c_short"},
        [&](const char* start) { return name.starts_with(start); });
  }

  std::set<std::string> taken_;
};

std::string continued(const std::vector<std::string>& list, int indent) {
  return fmt::format("&\n{:{}}{}", "", indent,
                     fmt::join(list, fmt::format(", &\n{:{}}", "", indent)));
}

// What follows `::` for an array of so many axes, or for any dense one.
std::string shape(std::size_t rank) {
  return rank == 0 ? "(..)"
                   : fmt::format("({})", fmt::join(std::vector<std::string>(rank, ":"), ", "));
}

// A function that makes the descriptor. Its strides are the distances between neighbours.
std::string describer(const std::string& name, const Number& number, std::size_t rank) {
  const auto element = [&](std::size_t moved) {
    std::vector<std::string> index(rank, "1");
    if (moved < rank) index[moved] = fmt::format("min(2_c_long, size(a, {}, c_long))", moved + 1);
    return rank == 0 ? "c_loc(a)" : fmt::format("c_loc(a({}))", fmt::join(index, ", "));
  };
  std::string text = fmt::format(
      "\n  recursive function {}(a) result(array)\n    intrinsic :: is_contiguous, min, size, "
      "transfer\n    {}, "
      "intent(in), target :: a{}\n"
      "    type(stencil_array) :: array\n    array%rank = {}\n    array%type = {}\n",
      name, number.fortran, shape(rank), std::max<std::size_t>(rank, 1), number.code);
  if (rank == 0)
    text +=
        "    if (is_contiguous(a)) array%flags = 1\n    array%shape(1) = size(a, kind=c_long)\n";
  for (std::size_t axis = 0; axis < rank; ++axis)
    text += fmt::format("    array%shape({}) = size(a, {}, c_long)\n", rank - axis, axis + 1);
  text += fmt::format("    if (size(a, kind=c_long) == 0) return\n    array%address = {}\n",
                      element(rank));
  for (std::size_t axis = 0; axis < rank; ++axis)
    text += fmt::format(
        "    array%strides({}) = transfer({}, 0_c_long) &\n      - transfer(array%address, "
        "0_c_long)\n",
        rank - axis, element(axis));
  return text + "  end function\n";
}

class Module {
 public:
  explicit Module(const std::string& name) : name_(names_.fresh(name)) {}

  void add(const Binding& binding) {
    const std::string name = names_.fresh(binding.name);
    FortranNames own;
    own.fresh(name);
    own.fresh(name_);
    std::vector<std::string> dummies;
    std::vector<std::string> all = {"stencil_own"};
    std::vector<std::string> actuals = all;
    std::string declarations;
    std::string abi;
    std::string result;
    for (const Parameter& parameter : binding.parameters) {
      const std::string dummy = own.fresh(parameter.formal.name);
      const std::string& type = parameter.number.fortran;
      all.push_back(dummy);
      actuals.push_back(dummy);
      if (parameter.passing == Passing::Result) {
        result = dummy;
        declarations += fmt::format("    {} :: {}\n", type, dummy);
        abi += fmt::format("      {}, intent(out) :: {}\n", type, dummy);
        continue;
      }
      dummies.push_back(dummy);
      // Never `out`, which would leave a halo undefined.
      const char* intent =
          parameter.is_stored || parameter.passing == Passing::InOut ? "inout" : "in";
      if (parameter.passing == Passing::Array) {
        const std::size_t rank = parameter.strides.size();
        const std::string function = fmt::format("stencil_{}_{}", parameter.number.numpy, rank);
        describers_.try_emplace(function, describer(function, parameter.number, rank));
        actuals.back() = fmt::format("{}({})", function, dummy);
        declarations +=
            fmt::format("    {}, intent({}), target :: {}{}\n", type, intent, dummy, shape(rank));
        abi += fmt::format("      type(stencil_array), intent(in) :: {}\n", dummy);
        continue;
      }
      const bool by_value = parameter.passing == Passing::In && !parameter.number.is_complex();
      declarations += fmt::format("    {}, intent({}) :: {}\n", type, intent, dummy);
      abi += fmt::format("      {}, {} :: {}\n", type,
                         by_value ? "value" : fmt::format("intent({})", intent), dummy);
    }
    dummies.push_back(own.fresh("status"));

    const std::string run = fmt::format("stencil_{}_run", name);
    const char* kind = result.empty() ? "subroutine" : "function";
    public_ += fmt::format("  public :: {}\n", name);
    interfaces_ += fmt::format(
        "    integer(c_int) function {}({}) &\n        bind(c, name=\"{}\")\n      import\n"
        "      type(stencil_state), intent(out) :: stencil_own\n{}    end function\n",
        run, continued(all, 8), binding.symbol("run"), abi);
    procedures_ += fmt::format(
        "\n  recursive {0} {1}({2}){3}\n{4}    integer, intent(out), optional :: {5}\n"
        "    type(stencil_state) :: stencil_own\n    integer(c_int) :: stencil_code\n"
        "    stencil_code = {6}({7})\n    call stencil_finish(stencil_code, stencil_own, {5})\n  "
        "end {0}\n",
        kind, name, continued(dummies, 6), result.empty() ? "" : " result(" + result + ")",
        declarations, dummies.back(), run, continued(actuals, 6));
  }

  [[nodiscard]] std::string text(std::string pattern) const {
    std::string procedures = procedures_;
    for (const auto& [name, definition] : describers_) procedures += definition;
    fill(pattern, "@module@", name_);
    fill(pattern, "@names@\n", public_);
    fill(pattern, "@interfaces@\n", interfaces_);
    fill(pattern, "@procedures@", procedures);
    return pattern;
  }

 private:
  FortranNames names_;
  std::string name_;
  std::string public_;
  std::string interfaces_;
  std::string procedures_;
  std::map<std::string, std::string> describers_;
};

}  // namespace

std::string print_fortran(const std::vector<Binding>& bindings, const std::string& module,
                          std::string pattern) {
  Module result(module);
  for (const Binding& binding : bindings) result.add(binding);
  return result.text(std::move(pattern));
}

}  // namespace stencilcc::emitters::bindings
