// A `std::mdspan` from before the site, by what the standard says of it and not by one library's
// text.
//
//   a[k, j, i]    =>    a.data_handle()[k * a.stride(0) + j * a.stride(1) + i]
#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>

#include "frontend/builder.h"

namespace stencilcc::frontend {

std::optional<Value> Builder::mdspan_call(const clang::CallExpr* source) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(source->getDirectCallee());
  if (!method || !method->isInstance() || !is_std(method->getParent(), "mdspan"))
    return std::nullopt;
  const auto& given =
      llvm::cast<clang::ClassTemplateSpecializationDecl>(method->getParent())->getTemplateArgs();
  const auto has_layout = [&](const char* name) {
    return is_std(given[2].getAsType()->getAsRecordDecl(), name);
  };
  const std::string name = method->getNameAsString();
  std::vector<const clang::Expr*> written(source->arg_begin(), source->arg_end());
  if (const auto* call = llvm::dyn_cast<clang::CXXMemberCallExpr>(source))
    written.insert(written.begin(), call->getImplicitObjectArgument());
  const std::vector<Value> parts = operands(written);
  const Value object = written[0]->getType()->isPointerType() ? dereference(parts[0]) : parts[0];
  const auto* span = object.as<Outside>();
  if (!span || span->within || span->is_mirrored ||
      std_argument(given[3].getAsType(), "default_accessor").isNull() ||
      llvm::none_of(std::array{"layout_left", "layout_right", "layout_stride"}, has_layout))
    refuse(Message::Type, written[0]->getType().getAsString());

  const ir::Type index = type_of(std_argument(given[1].getAsType(), "extents"));
  const auto property = [&](const std::string& what, std::int64_t axis) {
    const SymbolId id =
        external({.through = span->through},
                 {.name = fmt::format("{}_{}{}", span->name, what, axis),
                  .type = index,
                  .spelling = member_spelling(*span, fmt::format("{}({})", what, axis))});
    stable_.insert(id);
    return region_.read(id);
  };
  if (name == "extent" || name == "stride") {
    const auto axis = ir::constant_value(with_values(number(parts[1])));
    if (!axis) refuse(Message::Expression, "an axis that is not a constant");
    return Value{Number{property(name, *axis)}};
  }
  if (name != "operator[]" && name != "data_handle") refuse(Message::Expression, "'" + name + "'");
  Value start = load({Outside{.spelling = member_spelling(*span, "data_handle()"),
                              .name = span->name,
                              .type = unit_.context.getPointerType(given[0].getAsType()),
                              .through = span->through,
                              .decl = span->decl,
                              .owners = span->owners}});
  if (name == "data_handle") return start;
  const auto rank = static_cast<std::int64_t>(parts.size()) - 1;
  const std::int64_t contiguous = has_layout("layout_left")    ? 0
                                  : has_layout("layout_right") ? rank - 1
                                                               : -1;
  std::optional<Expr> offset;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    Expr term = ir::convert(number(parts[axis + 1]), index);
    if (axis != contiguous) term = ir::binary(ir::Op::Multiply, term, property("stride", axis));
    offset = offset ? ir::binary(ir::Op::Add, *offset, term) : term;
  }
  return dereference(advance(start, offset.value_or(ir::integer(0))));
}

}  // namespace stencilcc::frontend
