// What a transformation is, and its registry. A pass decides for itself where it pays; a
// transformation does one rewrite at a place that the user has chosen, if that is legal.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "ir/analysis/dependence.h"
#include "passes/pipeline/pass.h"
#include "passes/pipeline/place.h"

namespace stencilcc::passes {

using Numbers = std::vector<std::int64_t>;
using Names = std::vector<std::string>;
using Argument = std::variant<std::int64_t, Numbers, Names>;
using Arguments = std::map<std::string, Argument>;

struct Parameter {
  std::string name;
  Argument default_value;  // It also gives the type.
  std::int64_t least = 0;  // For each number.
  std::int64_t most = 0;
  std::string summary;
};

// What a transformation works on. The region is a copy, which is dropped after a refusal, so one
// that is made of several rewrites can make each in turn and stop at the first that is refused.
struct Edit {
  ir::Region& region;
  ir::Dependences dependences;
  Arguments arguments;
  std::vector<Remark> remarks;  // On parts that were left out, say.

  [[nodiscard]] Cursor at(const Place& place) const { return locate(region, place); }
  [[nodiscard]] std::int64_t number(const std::string& name) const {
    return std::get<std::int64_t>(arguments.at(name));
  }
  [[nodiscard]] const std::string& name_of(const ir::Loop& loop) const {
    return region[loop.counter].name;
  }
  // If it does, the region takes on what the verdict assumes.
  bool allows(const ir::Verdict& verdict);
  // Makes another transformation part of this one.
  ir::Verdict apply(const std::string& transformation, const Place& place,
                    const Arguments& given = {});
};

struct Edited {
  ir::Region region;
  std::vector<Remark> remarks;
};

struct Transformation {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  // The places that have its pattern, whether or not it is legal there.
  std::function<std::vector<Place>(ir::Region&)> find;
  std::function<ir::Verdict(Edit&, const Place&)> rewrite;
  Suits suits = any_platform();

  // The region as it would be, or the reason against. An argument that is not given has its
  // default.
  [[nodiscard]] std::variant<Edited, std::string> attempt(ir::Region region, const Place& place,
                                                          const Arguments& given) const;
  [[nodiscard]] Arguments with_defaults(Arguments given) const;
};

bool add_transformation(Transformation transformation);
const std::map<std::string, Transformation>& registered_transformations();

}  // namespace stencilcc::passes
