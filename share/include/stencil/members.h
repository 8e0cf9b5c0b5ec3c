// Part of boundary.h: the members of a class that a kernel's call cannot name.
//
// They are reached by their offsets, through types that are laid out as theirs are. The call tests
// that the class has the size that it was translated for.
#ifndef STENCILCC_MEMBERS_H
#define STENCILCC_MEMBERS_H
#pragma GCC system_header

template <class Type_>
struct __attribute__((__may_alias__)) stencilcc_member {
  Type_ value_;
};

#define STENCILCC_MEMBER(type, offset, ...) STENCILCC_MEMBER_(offset, (__VA_ARGS__), type)
#define STENCILCC_MEMBER_(offset, object, ...) \
  (((stencilcc_member<__VA_ARGS__>*)((char*)__builtin_addressof(object) + (offset)))->value_)
// A cast in C's style may go to a private base.
#define STENCILCC_BASE(object, ...) ((const __VA_ARGS__&)object)

template <class Type_>
using stencilcc_pointer = Type_*;

template <size_t Count_>
struct __attribute__((__may_alias__)) stencilcc_bytes {
  char all_[Count_];
};

// The pointers of these two stand `Before_` bytes into `Bytes_`.
template <class Item_, size_t Before_ = 0, size_t Bytes_ = 3 * sizeof(void*)>
struct __attribute__((__may_alias__)) stencilcc_vector {
  Item_* data() const { return words_[Before_ / sizeof(void*)]; }
  size_t size() const { return (size_t)(words_[Before_ / sizeof(void*) + 1] - data()); }
  Item_& operator[](size_t index_) const { return data()[index_]; }
  Item_* words_[Bytes_ / sizeof(void*)];
};
#define STENCILCC_VECTOR(item, before, bytes) stencilcc_vector<item, before, bytes>

template <class Item_, size_t Before_ = 0, size_t Bytes_ = sizeof(void*)>
struct __attribute__((__may_alias__)) stencilcc_owner {
  Item_* get() const { return words_[Before_ / sizeof(void*)]; }
  Item_* words_[Bytes_ / sizeof(void*)];
};
#define STENCILCC_OWNER(item, before, bytes) stencilcc_owner<item, before, bytes>

template <class Item_>
struct __attribute__((__may_alias__)) stencilcc_span {
  Item_* data() const { return first_; }
  size_t size() const { return count_; }
  Item_& operator[](size_t index_) const { return first_[index_]; }
  Item_* first_;
  size_t count_;
};

template <class Array_>
struct stencilcc_array;
template <class Item_, size_t Count_>
struct __attribute__((__may_alias__)) stencilcc_array<Item_[Count_]> {
  Item_* data() { return items_; }
  static size_t size() { return Count_; }
  Item_& operator[](size_t index_) { return items_[index_]; }
  Item_ items_[Count_];
};

#endif
