// Where the members of the user's classes lie, for those that the kernel cannot name.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>

#include <cstdint>
#include <optional>
#include <string>

namespace stencilcc::frontend {

std::int64_t bytes_of(const clang::ASTContext& context, clang::QualType type);
std::int64_t offset_of(const clang::FieldDecl* field);
// Of a base that is direct and not virtual.
std::int64_t offset_of(const clang::CXXRecordDecl* base, const clang::CXXRecordDecl* derived);
// Of a std::vector's pointer to its first element, which that to its end follows.
std::optional<std::int64_t> vector_pointers(const clang::ASTContext& context,
                                            clang::QualType vector);

// Whether it is made of numbers alone, all of them public.
bool is_plain_data(clang::QualType type);
// Whether it is what `{}` gives to numbers, and to aggregates of them.
bool is_all_zeros(const clang::Expr* init);
// A C array of constant size, or a std::array.
bool is_fixed_array(const clang::ASTContext& context, clang::QualType type);

// Whether `object.name` leads to this member, and by public bases alone.
bool is_found_by_name(const clang::RecordDecl* object, const clang::FieldDecl* field);

// A type of stencil/boundary.h that is laid out as this one is, and has what a kernel's call uses
// of it. A class becomes so many bytes.
std::optional<std::string> mirror_of(const clang::ASTContext& context, clang::QualType type);

// The type as any scope can write it, if there is a way.
std::optional<std::string> global_name(const clang::ASTContext& context, clang::QualType type);

// The argument of a std::unique_ptr or a std::shared_ptr, or null.
clang::QualType owned_type(clang::QualType type);

}  // namespace stencilcc::frontend
