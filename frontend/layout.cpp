#include "frontend/layout.h"

#include <clang/AST/CXXInheritance.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/QualTypeNames.h>
#include <clang/AST/RecordLayout.h>
#include <fmt/format.h>

#include "frontend/clang_versions.h"
#include "frontend/unit.h"

namespace stencilcc::frontend {
namespace {

// The offsets of a class's pointers, at any depth.
void add_pointers(const clang::CXXRecordDecl* record, std::int64_t at, clang::QualType target,
                  std::vector<std::int64_t>& offsets) {
  for (const clang::CXXBaseSpecifier& base : record->bases())
    if (const auto* parent = base.getType()->getAsCXXRecordDecl(); parent && !base.isVirtual())
      add_pointers(parent, at + offset_of(parent, record), target, offsets);
  for (const clang::FieldDecl* field : record->fields()) {
    const clang::QualType type = field->getType();
    if (type->isPointerType() &&
        record->getASTContext().hasSameUnqualifiedType(type->getPointeeType(), target))
      offsets.push_back(at + offset_of(field));
    if (const auto* part = type->getAsCXXRecordDecl())
      add_pointers(part, at + offset_of(field), target, offsets);
  }
}

bool has_global_name(clang::QualType type) {
  if (type->isPointerType() || type->isReferenceType())
    return has_global_name(type->getPointeeType());
  const clang::TagDecl* tag = type->getAsTagDecl();
  if (!tag) return type->isBuiltinType() || type->isAnyComplexType();
  for (const clang::DeclContext* outer = tag; outer; outer = outer->getParent()) {
    const auto* named = llvm::dyn_cast<clang::TagDecl>(outer);
    if (outer->isFunctionOrMethod() ||
        (named && (!named->getIdentifier() || named->getAccess() == clang::AS_private ||
                   named->getAccess() == clang::AS_protected)))
      return false;
    if (const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(outer))
      for (const clang::TemplateArgument& argument : instance->getTemplateArgs().asArray())
        if (argument.getKind() == clang::TemplateArgument::Type
                ? !has_global_name(argument.getAsType())
                : argument.getKind() != clang::TemplateArgument::Integral)
          return false;
  }
  return true;
}

}  // namespace

std::int64_t bytes_of(const clang::ASTContext& context, clang::QualType type) {
  return type->isVariableArrayType() || type->isIncompleteType()
             ? 0
             : context.getTypeSizeInChars(type).getQuantity();
}

std::int64_t offset_of(const clang::FieldDecl* field) {
  const clang::ASTContext& context = field->getASTContext();
  return context.toCharUnitsFromBits(std::int64_t(context.getFieldOffset(field))).getQuantity();
}

std::int64_t offset_of(const clang::CXXRecordDecl* base, const clang::CXXRecordDecl* derived) {
  return derived->getASTContext()
      .getASTRecordLayout(derived)
      .getBaseClassOffset(base)
      .getQuantity();
}

std::optional<std::int64_t> vector_pointers(const clang::ASTContext& context,
                                            clang::QualType vector) {
  std::vector<std::int64_t> offsets;
  add_pointers(vector->getAsCXXRecordDecl(), 0, std_argument(vector, "vector"), offsets);
  const std::int64_t width = bytes_of(context, context.VoidPtrTy);
  // An allocator may hold a pointer of its own, before these three.
  if (offsets.size() < 3 || offsets.back() != offsets.end()[-3] + 2 * width) return std::nullopt;
  return offsets.end()[-3];
}

clang::QualType owned_type(clang::QualType type) {
  const clang::QualType alone = std_argument(type, "unique_ptr");
  return alone.isNull() ? std_argument(type, "shared_ptr") : alone;
}

bool is_plain_data(clang::QualType type) {
  type = clang::QualType(type->getBaseElementTypeUnsafe(), 0);
  if (const clang::QualType item = std_argument(type, "array"); !item.isNull())
    return is_plain_data(item);
  if (type->isArithmeticType() || type->isEnumeralType() || !std_argument(type, "complex").isNull())
    return true;
  const clang::RecordDecl* record = type->getAsRecordDecl();
  const auto* cxx = type->getAsCXXRecordDecl();
  return record && record->getDefinition() && (!cxx || cxx->getNumBases() == 0) &&
         llvm::all_of(record->fields(), [](const clang::FieldDecl* field) {
           return field->getAccess() != clang::AS_private &&
                  field->getAccess() != clang::AS_protected && is_plain_data(field->getType());
         });
}

bool is_fixed_array(const clang::ASTContext& context, clang::QualType type) {
  return context.getAsConstantArrayType(type) || !std_argument(type, "array").isNull();
}

bool is_all_zeros(const clang::Expr* init) {
  const auto* list = llvm::dyn_cast<clang::InitListExpr>(init);
  return llvm::isa<clang::ImplicitValueInitExpr>(init) ||
         (list && llvm::all_of(list->inits(), is_all_zeros) &&
          (!list->hasArrayFiller() || is_all_zeros(list->getArrayFiller())));
}

bool is_found_by_name(const clang::RecordDecl* object, const clang::FieldDecl* field) {
  const auto has_name = [&](const clang::RecordDecl* record) {
    return !record->lookup(field->getDeclName()).empty();
  };
  if (clang::declaresSameEntity(object, field->getParent())) return true;
  const auto* derived = llvm::dyn_cast<clang::CXXRecordDecl>(object);
  if (!derived || has_name(derived)) return false;
  clang::CXXBasePaths paths;
  derived->lookupInBases(
      [&](const clang::CXXBaseSpecifier* base, clang::CXXBasePath&) {
        const auto* record = base->getType()->getAsCXXRecordDecl();
        return record && has_name(record);
      },
      paths);
  const clang::QualType owner = type_of_record(field->getParent());
  return paths.begin() != paths.end() &&
         !paths.isAmbiguous(field->getASTContext().getCanonicalType(owner)) &&
         llvm::all_of(paths, [&](const clang::CXXBasePath& path) {
           return path.Access == clang::AS_public &&
                  clang::declaresSameEntity(path.back().Base->getType()->getAsRecordDecl(),
                                            field->getParent());
         });
}

std::optional<std::string> mirror_of(const clang::ASTContext& context, clang::QualType type) {
  type = type.getCanonicalType().getUnqualifiedType();
  const auto around = [&](const char* name, clang::QualType part) -> std::optional<std::string> {
    const auto inner = mirror_of(context, part);
    return inner ? std::optional(fmt::format("{}<{}>", name, *inner)) : std::nullopt;
  };
  if (const auto* enumeration = type->getAs<clang::EnumType>())
    return mirror_of(context, enumeration->getDecl()->getIntegerType());
  if (type->isBuiltinType() || type->isAnyComplexType())
    return type.getAsString(context.getPrintingPolicy());
  if (type->isPointerType() || type->isReferenceType()) {
    const auto target = mirror_of(context, type->getPointeeType());
    if (!target) return "void*";
    return target->ends_with(']') ? "stencilcc_pointer<" + *target + ">" : *target + "*";
  }
  if (const auto* array = context.getAsConstantArrayType(type)) {
    auto item = mirror_of(context, array->getElementType());
    if (!item) return std::nullopt;
    const std::size_t end = item->rfind('>');
    const std::size_t at =
        std::min(item->find('[', end == std::string::npos ? 0 : end), item->size());
    return item->insert(at, fmt::format("[{}]", array->getSize().getSExtValue()));
  }
  if (!type->isRecordType() || type->isIncompleteType()) return std::nullopt;
  const std::int64_t size = bytes_of(context, type);
  const std::int64_t width = bytes_of(context, context.VoidPtrTy);
  if (const auto part = std_argument(type, "complex"); !part.isNull())
    return around("std::complex", part);
  if (!container_element(type).isNull()) {
    if (!std_argument(type, "array").isNull())
      return around("stencilcc_array", type->getAsRecordDecl()->field_begin()->getType());
    const bool is_vector = !std_argument(type, "vector").isNull();
    if (is_vector ? !vector_pointers(context, type) : size != 2 * width) return std::nullopt;
    const auto item = mirror_of(context, container_element(type));
    if (!item) return std::nullopt;
    if (!is_vector) return "stencilcc_span<" + *item + ">";
    const std::int64_t before = *vector_pointers(context, type);
    // It stands among a macro's arguments, where a comma would split it.
    return size == 3 * width ? "stencilcc_vector<" + *item + ">"
                             : fmt::format("STENCILCC_VECTOR({}, {}, {})", *item, before, size);
  }
  if (const auto owned = owned_type(type); !owned.isNull()) {
    const auto* array = context.getAsIncompleteArrayType(owned);
    const clang::QualType item = array ? array->getElementType() : owned;
    std::vector<std::int64_t> offsets;
    add_pointers(type->getAsCXXRecordDecl(), 0, item, offsets);
    if (offsets.size() != 1 || !mirror_of(context, item)) return std::nullopt;
    return size == width ? around("stencilcc_owner", item)
                         : fmt::format("STENCILCC_OWNER({}, {}, {})", *mirror_of(context, item),
                                       offsets[0], size);
  }
  return fmt::format("stencilcc_bytes<{}>", size);
}

std::optional<std::string> global_name(const clang::ASTContext& context, clang::QualType type) {
  type = type.getCanonicalType().getUnqualifiedType();
  if (!has_global_name(type)) return std::nullopt;
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  return clang::TypeName::getFullyQualifiedName(type, context, policy, true);
}

}  // namespace stencilcc::frontend
