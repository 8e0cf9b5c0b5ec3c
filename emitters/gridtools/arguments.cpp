#include "emitters/gridtools/arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace stencilcc::emitters::gridtools {
using namespace ir;

Arguments::Arguments(const Outline& outline, Names& names) : outline_(&outline), names_(&names) {}

Reference Arguments::of(const FieldUse& use) {
  const SymbolId owner = outline_->region.owner(use.element->symbol);
  const auto parameter = outline_->parameters.find(owner);
  if (parameter == outline_->parameters.end())
    return {&add({.kind = Argument::Kind::Temporary, .symbol = owner}, ""), use.offset};
  if (!use.place) return {&add({.kind = Argument::Kind::Pointer, .symbol = owner}, "_data")};

  // GridTools lets a field that is stored have no horizontal extent. Its stages never meet across
  // columns, so each such offset can be a field of its own.
  Offset moved{};
  Offset offset = use.offset;
  std::string ending;
  for (const std::size_t dim : {dim_j, dim_i}) {
    if (!parameter->second.is_stored || offset[dim] == 0) continue;
    std::swap(moved[dim], offset[dim]);
    ending += fmt::format("_{}{}{}", "ij"[dim], moved[dim] < 0 ? 'm' : 'p', std::abs(moved[dim]));
  }
  Argument& field = add(
      {.kind = Argument::Kind::Field, .symbol = owner, .place = use.place->moved(moved)}, ending);
  field.is_stored = field.is_stored || use.write;
  return {&field, offset};
}

Argument& Arguments::value(SymbolId parameter) {
  const bool is_field = outline_->region[parameter].is_field();
  return add(
      {.kind = is_field ? Argument::Kind::Pointer : Argument::Kind::Value, .symbol = parameter},
      "_data");
}

Argument& Arguments::position(std::size_t dim) {
  return add({.kind = Argument::Kind::Position, .dim = dim}, "");
}

const Argument& Arguments::cached(SymbolId field) const {
  return *std::ranges::find_if(all_, [&](const Argument& argument) {
    return argument.kind != Argument::Kind::Position &&
           argument.symbol == outline_->region.owner(field);
  });
}

// The first argument for a parameter takes its name, and any other adds `ending`.
Argument& Arguments::add(const Argument& argument, const std::string& ending) {
  const auto key = [](const Argument& one) {
    return std::tie(one.kind, one.symbol, one.place, one.dim);
  };
  const auto known = std::ranges::find_if(
      all_, [&](const Argument& other) { return key(other) == key(argument); });
  if (known != all_.end()) return *known;
  std::string name;
  if (argument.kind == Argument::Kind::Position) {
    name = names_->fresh(fmt::format("{}_pos", "ijk"[argument.dim]));
  } else if (argument.kind == Argument::Kind::Temporary) {
    name = names_->fresh(outline_->region[argument.symbol].name);
  } else {
    name = outline_->parameters.at(argument.symbol).name;
    if (std::ranges::count(all_, name, &Argument::name) > 0) name = names_->fresh(name + ending);
  }
  all_.push_back(argument);
  all_.back().name = name;
  return all_.back();
}

}  // namespace stencilcc::emitters::gridtools
