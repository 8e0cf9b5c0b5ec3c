// The statements that the output has for ranks. Most take a name, or several in parentheses.
//
//   STENCIL_GIVEN(call, (a, b), double, 0, (0, 1), (ni, 1), (-1, 1, 0, 0));
//   STENCIL_WILL_READ(call, a, {1, 0, nj - 1, 0, ni - 1});
//   STENCIL_WILL_STORE(call, b, {1, 1, nj - 2, 0, ni - 1});
//   STENCIL_SPLIT(call, j_own, i_own);
//   ...
//   STENCIL_EXCHANGE(call, a, {1, 1, nj - 2, 0, ni - 1}, {-1, 0}, {1, 0});
//
// A box is as in guard.h: whether it counts, and its first and last index along each axis.
#ifndef STENCIL_MPI_STATEMENTS_H
#define STENCIL_MPI_STATEMENTS_H
#pragma GCC system_header

#define STENCIL_FOR_NAMES_(macro, names, ...) \
  STENCILCC_EACH(macro, (__VA_ARGS__), STENCILCC_BARE(names))(void) 0

// Fields

// These declare `stencil_field_` and each name: for the caller's arrays, for those of them whose
// results nobody reads, and for work space. After the type comes a number that is the same for
// fields which share their strides. Then come three lists, with an entry for each axis: the
// dimension that it lies along, or -1; its stride in the source; and the least and the greatest
// distance of an access from the rank's own indices, where zeros may be left off the end.
#define STENCIL_GIVEN(call, names, ...) \
  STENCIL_FOR_NAMES_(STENCIL_GIVEN_, names, call, 0, __VA_ARGS__)
#define STENCIL_SCRATCH(call, names, ...) \
  STENCIL_FOR_NAMES_(STENCIL_GIVEN_, names, call, 1, __VA_ARGS__)
#define STENCIL_WORK(call, names, ...) STENCIL_FOR_NAMES_(STENCIL_WORK_, names, call, __VA_ARGS__)
// For an array that is not just a parameter.
#define STENCIL_FIELD(call, id, name, address, is_scratch, ...) \
  stencil_field* stencil_field_##id =                           \
      stencil_given_field(&call, name, address, is_scratch, STENCIL_SHAPE_(__VA_ARGS__))
#define STENCIL_GIVEN_(name, call, ...) STENCIL_FIELD(call, name, #name, name, __VA_ARGS__);
#define STENCIL_WORK_(name, call, ...)  \
  stencil_field* stencil_field_##name = \
      stencil_work_field(&call, #name, STENCIL_SHAPE_(__VA_ARGS__));
#define STENCIL_SHAPE_(type, layout, along, strides, reach) \
  sizeof(type), layout, STENCIL_LIST along, STENCIL_LIST strides, STENCIL_LIST reach

// Boxes

STENCIL_SMALL static void stencil_for_boxes(stencil_box_use use, stencil_call* call,
                                            stencil_field* field, const stencil_box* boxes,
                                            int count) {
  for (int n = 0; field && n < count; ++n) {
    stencil_list ends = {2 * field->axes, {0}};
    __builtin_memcpy(ends.at, boxes[n] + 1, sizeof(long) * ends.count);
    if (boxes[n][0]) use(call, field, ends);
  }
}

// Calls `use` on each box of an array that no rank splits. `strides` is a list in parentheses.
#define STENCIL_UNSPLIT(call, use, name, address, type, strides, ...)                             \
  do {                                                                                            \
    const stencil_box stencil_boxes_[] = {__VA_ARGS__};                                           \
    stencil_for_boxes(use, &call,                                                                 \
                      stencil_unsplit(&call, #name, address, sizeof(type), STENCIL_LIST strides), \
                      stencil_boxes_, STENCIL_COUNT_(stencil_boxes_));                            \
  } while (0)
// The same for each of some fields.
#define STENCIL_USES_(use, call, names, ...)            \
  do {                                                  \
    const stencil_box stencil_boxes_[] = {__VA_ARGS__}; \
    STENCIL_FOR_NAMES_(STENCIL_USE_, names, use, call); \
  } while (0)
#define STENCIL_USE_(name, use, call)                                 \
  stencil_for_boxes(use, &call, stencil_field_##name, stencil_boxes_, \
                    STENCIL_COUNT_(stencil_boxes_));

static inline void stencil_will_update(stencil_call* call, stencil_field* field,
                                       stencil_list ends) {
  stencil_will_read(call, field, ends);
  stencil_will_store(call, field, ends);
}

// By all ranks together, in the whole call, where a preview before the split does not say it all.
#define STENCIL_TOUCHES(...) STENCIL_USES_(stencil_touches, __VA_ARGS__)
#define STENCIL_STORES(...) STENCIL_USES_(stencil_stores, __VA_ARGS__)
// See envelopes.h.
#define STENCIL_MAY_READ(...) STENCIL_USES_(stencil_may_read, __VA_ARGS__)
#define STENCIL_MAY_STORE(...) STENCIL_USES_(stencil_may_store, __VA_ARGS__)
// See inputs.h.
#define STENCIL_WILL_READ(...) STENCIL_USES_(stencil_will_read, __VA_ARGS__)
#define STENCIL_WILL_READ_LONG_DOUBLES(...) \
  STENCIL_USES_(stencil_will_read_long_doubles, __VA_ARGS__)
#define STENCIL_WILL_STORE(...) STENCIL_USES_(stencil_will_store, __VA_ARGS__)
#define STENCIL_WILL_UPDATE(...) STENCIL_USES_(stencil_will_update, __VA_ARGS__)

// The rank's part

// Splits the call, and declares the range that this rank owns along each dimension.
#define STENCIL_SPLIT(call, ...)                                   \
  STENCIL_FOR_NAMES_(STENCIL_ADD_DIMENSION_, (__VA_ARGS__), call); \
  stencil_split(&call);                                            \
  int stencil_dimension_ = 0;                                      \
  STENCIL_FOR_NAMES_(STENCIL_OWN_, (__VA_ARGS__), call)
#define STENCIL_ADD_DIMENSION_(name, call) ++call.dimensions;
#define STENCIL_OWN_(name, call) \
  const stencil_range name = stencil_own(&call, stencil_dimension_++);

// Declares the strides that the code has for a field's outermost axes, in their order.
#define STENCIL_PART_STRIDES(name, ...) \
  int stencil_axis_##name = 0;          \
  STENCIL_FOR_NAMES_(STENCIL_PART_STRIDE_, (__VA_ARGS__), name)
#define STENCIL_PART_STRIDE_(stride, name) \
  const long stride = stencil_stride(stencil_field_##name, stencil_axis_##name++);

// Makes parameters point to where global indices start in the rank's parts, and back again.
#define STENCIL_TO_PARTS(...) STENCIL_FOR_NAMES_(STENCIL_POINT_, (__VA_ARGS__), at.origin)
#define STENCIL_FROM_PARTS(...) STENCIL_FOR_NAMES_(STENCIL_POINT_, (__VA_ARGS__), address)
#define STENCIL_POINT_(name, member) name = (__typeof__(name))stencil_field_##name->member;
// Declares such pointers for work space.
#define STENCIL_WORK_PARTS(type, ...) STENCIL_FOR_NAMES_(STENCIL_WORK_PART_, (__VA_ARGS__), type)
#define STENCIL_WORK_PART_(name, type) type* name = (type*)stencil_origin(stencil_field_##name);

#define STENCIL_SWAP_PARTS(a, b)                        \
  do {                                                  \
    stencil_swap(a, b);                                 \
    stencil_swap(stencil_field_##a, stencil_field_##b); \
  } while (0)

// Halos

// Adds to the next exchange what the points of a box read at the offsets that follow it.
#define STENCIL_HALO(call, names, ...)                  \
  do {                                                  \
    const stencil_box stencil_reads_[] = {__VA_ARGS__}; \
    STENCIL_FOR_NAMES_(STENCIL_HALO_, names, call);     \
  } while (0)
#define STENCIL_HALO_(name, call) \
  stencil_halo_at(&call, stencil_field_##name, stencil_reads_, STENCIL_COUNT_(stencil_reads_));

// The same, and starts that exchange.
#define STENCIL_EXCHANGE(call, ...)  \
  do {                               \
    STENCIL_HALO(call, __VA_ARGS__); \
    stencil_exchange(&call);         \
  } while (0)

// Declares the part of a nest that is the rim. Rim -1 is the interior, and any other waits for the
// halos. Each loop has a list: a stem, its bounds, the range that the rank owns, and the widths of
// the rims below and above. So `(j, j_first, j_end, j_own, 1, 1)` declares j_from, j_to and
// j_count.
#define STENCIL_RIM(call, rim, ...)   \
  if (rim >= 0) stencil_await(&call); \
  int stencil_level_ = 0;             \
  STENCIL_FOR_NAMES_(STENCIL_RIM_, (__VA_ARGS__), rim)
#define STENCIL_RIM_(list, rim) STENCIL_RIM_OF_(rim, STENCILCC_BARE(list))
#define STENCIL_RIM_OF_(...) STENCIL_RIM_BOUNDS_(__VA_ARGS__)
#define STENCIL_RIM_BOUNDS_(rim, stem, start, stop, own, below, above)                            \
  const long stencil_interior_first_##stem = stencil_max(start, own.first + (below));             \
  const long stencil_interior_end_##stem = stencil_min(stop, own.end - (above));                  \
  const long stem##_from = stencil_max(                                                           \
      start, stencil_rim_first(rim, stencil_level_, start, stencil_interior_first_##stem,         \
                               stencil_interior_end_##stem));                                     \
  const long stem##_to =                                                                          \
      stencil_min(stop, stencil_rim_end(rim, stencil_level_, stop, stencil_interior_first_##stem, \
                                        stencil_interior_end_##stem));                            \
  const long stem##_count __attribute__((__unused__)) = stem##_to - stem##_from;                  \
  ++stencil_level_;

#endif
