// Copies, and the small structs that are made inside a site. Each member becomes a value of its
// own.
#include "frontend/builder.h"
#include "frontend/clang_versions.h"
#include "frontend/lambda_loops.h"
#include "frontend/layout.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using clang::FieldDecl;
using clang::QualType;

// A new object with this value. A `constant` one is never assigned to.
Value Builder::copy(const std::string& name, QualType type, const Value& value, bool constant) {
  if (type->isReferenceType()) {
    if (value.as<Number>() && !is_stable(number(value))) refuse(Message::PointerUse);
    return hold(name, value);
  }
  if (type->isPointerType()) return hold(name, load(value));
  if (scope_.type(type)) {
    const Expr initial = ir::convert(number(value), type_of(type));
    if (constant && ir::node_count(initial) <= 2) return {Number{pin(name, initial)}};
    if (constant) return {Number{declare(name, initial)}};
    const SymbolId id = add_local(name, type_of(type));
    emit(ir::Declare{id, initial});
    return {Cell{region_.read(id)}};
  }
  const auto* outside = value.as<Outside>();
  if (value.as<Closure>() || (outside && (!std_argument(type, "span").isNull() ||
                                          (constant && !std_argument(type, "mdspan").isNull()))))
    return value;

  if (is_fixed_array(unit_.context, type) &&
      !(constant && outside && outside->variable && usage_.never_changes(outside->variable))) {
    const Value array = local_array(name, type);
    return assign_record(array, value, type);
  }
  if (constant && type->isRecordType() && is_shallow(type) && outside) {
    const bool is_fixed = outside->variable && usage_.never_changes(outside->variable);
    // Its members could not be copied one by one.
    if (!is_fixed && !type.isTriviallyCopyableType(unit_.context)) borrowed_view_ = type;
    if (is_fixed || !type.isTriviallyCopyableType(unit_.context)) return value;
  }
  Record result;
  for (const FieldDecl* field : plain_fields(type))
    result.members[field] = share(copy(name + "_" + field->getNameAsString(), field->getType(),
                                       member(value, field), constant));
  return {result};
}

// Whether a copy is the same to look at and sees the same memory, and its end does nothing that
// matters while the original lives. A view that shares its data's ownership is such a type.
bool Builder::is_shallow(QualType type) const {
  if (type->isReferenceType() || type.isTriviallyCopyableType(unit_.context) ||
      !std_argument(type, "shared_ptr").isNull() || is_class_named(type, "Kokkos", "View"))
    return true;
  const auto* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  const auto is_own = [](const clang::CXXConstructorDecl* made) {
    return made->isCopyOrMoveConstructor() && made->isUserProvided();
  };
  return record && !unit_.is_system(record) && llvm::none_of(record->ctors(), is_own) &&
         !(record->getDestructor() && record->getDestructor()->isUserProvided()) &&
         llvm::all_of(record->bases(),
                      [&](const auto& base) { return is_shallow(base.getType()); }) &&
         llvm::all_of(record->fields(),
                      [&](const FieldDecl* field) { return is_shallow(field->getType()); });
}

// Whether its destructor, and those of all its parts, do nothing.
bool Builder::ends_idly(QualType type) const {
  const auto* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || record->hasTrivialDestructor()) return true;
  const clang::CXXDestructorDecl* destructor = record->getDestructor();
  const auto* body =
      llvm::dyn_cast_or_null<clang::CompoundStmt>(destructor ? destructor->getBody() : nullptr);
  const auto is_idle = [&](const auto& part) { return ends_idly(part.getType()); };
  const auto has_branches = [&](const Conditional& group) {
    return unit_.extent(body).meets(group.extent);
  };
  return destructor &&
         (destructor->isDefaulted() ||
          (body && body->body_empty() &&
           llvm::none_of(unit_.directives.conditionals, has_branches))) &&
         llvm::all_of(record->bases(), is_idle) &&
         llvm::all_of(llvm::make_pointee_range(record->fields()), is_idle);
}

// A view's original stands for its copies, so the site may store only to what pointers lead to.
void Builder::check_borrowed_view() {
  if (borrowed_view_.isNull()) return;
  const auto may_be_member = [&](SymbolId id) {
    if (!origins_.contains(id)) return false;
    const Outside& origin = origins_.at(id);
    const bool is_pointed_to =
        region_[id].is_field() &&
        (origin.type->isPointerType() || !std_argument(origin.type, "shared_ptr").isNull());
    return !is_pointed_to && (!origin.owners.empty() || region_[id].sharing == ir::Sharing::Any);
  };
  if (!swapped_.empty() || std::ranges::any_of(ir::assigned(region_.body), may_be_member))
    refuse(Message::Type, borrowed_view_.getAsString());
}

// Those of its bases too.
std::vector<const FieldDecl*> Builder::plain_fields(QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  const auto* cxx = type->getAsCXXRecordDecl();
  if (!record || record->isUnion() || type.isVolatileQualified() ||
      llvm::any_of(record->fields(), std::mem_fn(&FieldDecl::isBitField)) ||
      (cxx && ((!ends_idly(type) && (unit_.is_system(cxx) || !is_shallow(type))) ||
               cxx->isDynamicClass())))
    refuse(Message::Type, type.getAsString());
  std::vector<const FieldDecl*> fields;
  if (cxx)
    for (const clang::CXXBaseSpecifier& base : cxx->bases())
      llvm::append_range(fields, plain_fields(base.getType()));
  llvm::append_range(fields, record->fields());
  if (std::set(fields.begin(), fields.end()).size() < fields.size())
    refuse(Message::Type, type.getAsString());
  for (const FieldDecl* field : record->fields()) premises_.rely_on(field);
  if (!unit_.is_system(record)) premises_.rely_on_branches(unit_.extent(record->getSourceRange()));
  return fields;
}

Value Builder::blank_record(const std::string& name, QualType type) {
  if (is_fixed_array(unit_.context, type)) return local_array(name, type);
  if (scope_.type(type)) {
    const SymbolId id = add_local(name, type_of(type));
    // A copy of the struct reads every member, whether it has been set or not.
    emit(ir::Declare{id, ir::convert(ir::integer(0), type_of(type))});
    return {Cell{region_.read(id)}};
  }
  Record result;
  for (const FieldDecl* field : plain_fields(type))
    result.members[field] =
        share(blank_record(name + "_" + field->getNameAsString(), field->getType()));
  return {result};
}

Value Builder::listed_record(const clang::InitListExpr* list) {
  if (is_fixed_array(unit_.context, list->getType())) {
    const Value array = local_array("items", list->getType());
    fill_array(array, list);
    return array;
  }
  Record result;
  plain_fields(list->getType());
  const auto* cxx = list->getType()->getAsCXXRecordDecl();
  const auto inits = list->inits();
  const std::size_t bases = cxx ? cxx->getNumBases() : 0;
  for (const clang::Expr* base : inits.take_front(bases)) {
    const Value part = evaluate(base);
    for (const FieldDecl* field : plain_fields(base->getType()))
      result.members[field] =
          share(copy(field->getNameAsString(), field->getType(), member(part, field), true));
  }
  for (const auto& [field, init] :
       llvm::zip(list->getType()->getAsRecordDecl()->fields(), inits.drop_front(bases)))
    result.members[field] =
        share(copy(field->getNameAsString(), field->getType(), evaluate(init), true));
  return {result};
}

// `type` is that of the source, or of its items.
Value Builder::constructed_record(const clang::CXXConstructExpr* source, QualType type) {
  if (const auto* array = unit_.context.getAsConstantArrayType(type)) {
    const Value items = local_array("items", type);
    const QualType item = array->getElementType();
    if (!source->getConstructor()->isTrivial())
      for_each_element(ir::integer(array->getSize().getSExtValue()), [&](const Expr& at) {
        assign_record(dereference(advance(decay(items), at)), constructed_record(source, item),
                      item);
      });
    return items;
  }
  plain_fields(type);
  const std::string name = type->getAsRecordDecl()->getNameAsString();
  if (source->getConstructor()->isTrivial()) return blank_record("part", type);
  const clang::FunctionDecl* definition = source->getConstructor()->getDefinition();
  if (!definition || !definition->getBody()) refuse(Message::UnseenFunction, name);
  if (definition->isVariadic()) refuse(Message::Type, name);
  check_nesting(definition);
  const std::vector<const clang::Expr*> written(source->arg_begin(), source->arg_end());
  premises_.rely_on(definition);
  return inline_call(source, {.function = definition, .call = current_}, operands(written), written,
                     name);
}

Value Builder::initial_members(const clang::CXXConstructorDecl* constructor) {
  const auto* body = llvm::dyn_cast<clang::CompoundStmt>(constructor->getBody());
  if (!body) refuse(Message::Statement, "'try'");
  const bool is_final = body->body_empty();
  Record result;
  for (const clang::CXXCtorInitializer* entry : constructor->inits()) {
    frames_.back().self = share({result});
    const Value value = evaluate(entry->getInit());
    if (entry->isIndirectMemberInitializer()) refuse(Message::Expression, "this constructor");
    const FieldDecl* own = entry->getMember();
    for (const FieldDecl* field :
         own ? std::vector{own} : plain_fields(entry->getInit()->getType()))
      result.members[field] =
          share(copy(llvm::StringRef(field->getName()).ltrim('_').str(), field->getType(),
                     own ? value : member(value, field), is_final));
  }
  for (const FieldDecl* field : plain_fields(type_of_record(constructor->getParent())))
    if (!result.members.contains(field))
      result.members[field] = share(blank_record(field->getNameAsString(), field->getType()));
  frames_.back().self = share({result});
  sequence({body->body_begin(), body->body_end()});
  return {result};
}

Value Builder::assign_record(const Value& target, const Value& source, QualType type) {
  if (type->isPointerType()) refuse(Message::PointerAssignment);
  if (scope_.type(type)) return assign(target, number(source));
  // A subscript may read a member that is about to be stored.
  Value to = hold("target", target);
  const Value from = hold("source", source);
  // The member that holds a std::array's elements would be a second name for them.
  const bool is_container = !std_argument(type, "array").isNull();
  const QualType elements = is_container ? type->getAsRecordDecl()->field_begin()->getType() : type;
  if (const auto* array = unit_.context.getAsConstantArrayType(elements)) {
    for_each_element(ir::integer(array->getSize().getSExtValue()), [&](const Expr& at) {
      assign_record(dereference(advance(decay(to), at)), dereference(advance(decay(from), at)),
                    array->getElementType());
    });
    return to;
  }
  for (const FieldDecl* field : plain_fields(type))
    assign_record(member(to, field), member(from, field), field->getType());
  return to;
}

}  // namespace stencilcc::frontend
