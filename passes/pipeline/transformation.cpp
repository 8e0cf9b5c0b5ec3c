#include "passes/pipeline/transformation.h"

#include <utility>

#include "ir/registry.h"
#include "passes/rewrites/dead_code.h"

namespace stencilcc::passes {
namespace {

ir::Registry<Transformation>& transformation_registry() {
  static ir::Registry<Transformation> transformations("transformation");
  return transformations;
}

}  // namespace

bool Edit::allows(const ir::Verdict& verdict) {
  if (verdict) region.assumptions.add(verdict.assumptions);
  return static_cast<bool>(verdict);
}

ir::Verdict Edit::apply(const std::string& transformation, const Place& place,
                        const Arguments& given) {
  const Transformation& part = registered_transformations().at(transformation);
  Arguments own = std::exchange(arguments, part.with_defaults(given));
  ir::Verdict verdict = part.rewrite(*this, place);
  arguments = std::move(own);
  return verdict;
}

Arguments Transformation::with_defaults(Arguments given) const {
  for (const Parameter& parameter : parameters)
    given.try_emplace(parameter.name, parameter.default_value);
  return given;
}

std::variant<Edited, std::string> Transformation::attempt(ir::Region region, const Place& place,
                                                          const Arguments& given) const {
  Edit edit{region, ir::Dependences(region), with_defaults(given)};
  ir::Verdict verdict;
  run_verified(name, region, [&] {
    verdict = rewrite(edit, place);
    // What a refusal leaves need not be valid.
    if (edit.allows(verdict)) remove_unused(region, region.body);
    return static_cast<bool>(verdict);
  });
  if (!verdict) return *verdict.refusal;
  return Edited{std::move(region), std::move(edit.remarks)};
}

bool add_transformation(Transformation transformation) {
  return transformation_registry().add(std::move(transformation));
}

const std::map<std::string, Transformation>& registered_transformations() {
  return transformation_registry().entries();
}

}  // namespace stencilcc::passes
