// Gives each rank only what a block would hold of a whole array: its own elements, and halos of
// garbage, in memory of just that size. With whole arrays, a missing exchange of a field that is
// only read would go unseen.
#pragma once
// The boxes of masked accesses are copied too, so the programs must have memory there.
#define STENCIL_SAME_DATA
#include <stencil/mpi.h>

typedef struct {
  stencil_field* field;
  stencil_elements_at whole;
} moved_field;

static __thread moved_field moved_fields[256];
static __thread int moved_count;

static inline int shares_memory(const stencil_call* call, const stencil_field* field) {
  for (const stencil_field* one = call->fields; one; one = one->next)
    for (const stencil_field* other = call->fields; other; other = other->next)
      if (one != other && one->layout == field->layout && one->is_given &&
          one->at.origin == other->at.origin)
        return 1;
  return 0;
}

static inline void copy_own(const stencil_call* call, const moved_field* moved, stencil_indices box,
                            int is_outward) {
  const stencil_field* field = moved->field;
  const stencil_list own = {0, {0}};
  box = stencil_at_sides(call, field, box, &own);
  stencil_copy_box(is_outward ? &moved->whole : &field->at, is_outward ? &field->at : &moved->whole,
                   &box, field->axes, field->element);
}

// The members of one array share a pointer, so they move together.
static inline int is_member(const stencil_field* field) {
  return field->spacing > 1 || field->inner_axes > 0;
}

static inline void place_items(stencil_call* call, stencil_field* field) {
  stencil_indices box = {{0}, {0}};
  if (!stencil_held(call, field, &box)) return;
  const long item = field->element * field->spacing;
  long least = 0, most = 0;
  for (int axis = 0; axis < stencil_outer_axes(field); ++axis) {
    least += box.first[axis] * stencil_stride(field, axis);
    most += (box.end[axis] - 1) * stencil_stride(field, axis);
  }
  const char* items = stencil_reserve(call->entry, most - least + 1, item).start_;
  for (stencil_field* other = call->fields; other; other = other->next)
    if (other->address == field->address && other->layout == field->layout)
      other->at.origin = (unsigned long)items - least * item + other->offset;
}

static inline void split_into_blocks(stencil_call* call) {
  stencil_split(call);
  moved_count = 0;
  for (stencil_field* field = call->fields; field; field = field->next) {
    if (!field->is_given || !field->is_touched || shares_memory(call, field)) continue;
    const moved_field moved = {field, field->at};
    moved_fields[moved_count++] = moved;
  }
  for (int n = 0; n < moved_count; ++n) {
    moved_fields[n].field->is_given = 0;
    stencil_place_work_field(call, moved_fields[n].field);
    stencil_share_strides(call, moved_fields[n].field);
  }
  for (int n = 0; n < moved_count; ++n) {
    if (!is_member(moved_fields[n].field)) continue;
    moved_fields[n].field->room = 0;
    place_items(call, moved_fields[n].field);
  }
}

// The entry checks have now passed, so the elements exist.
static inline int all_ready_in_blocks(stencil_call* call) {
  if (!stencil_all_ready(call)) return 0;
  for (int n = 0; n < moved_count; ++n)
    copy_own(call, &moved_fields[n], moved_fields[n].field->touched, 0);
  return 1;
}

static inline int finish_in_blocks(stencil_call* call) {
  for (int n = 0; n < moved_count; ++n) {
    stencil_field* field = moved_fields[n].field;
    field->stored.count = 0;
    for (int box = 0; box < field->may_store.count; ++box) {
      copy_own(call, &moved_fields[n], field->may_store.at[box], 1);
      stencil_add_box(&field->stored, field->may_store.at[box]);
    }
    field->at = moved_fields[n].whole;
    field->is_given = 1;
  }
  return stencil_finish(call);
}

#define stencil_split split_into_blocks
#define stencil_all_ready all_ready_in_blocks
#define stencil_finish finish_in_blocks
