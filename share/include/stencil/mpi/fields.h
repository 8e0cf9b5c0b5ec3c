// One call of a region, and what it says of its fields.
#ifndef STENCIL_MPI_FIELDS_H
#define STENCIL_MPI_FIELDS_H
#pragma GCC system_header

#define STENCIL_DIMENSIONS 3

typedef struct {
  int count;
  long at[3 * STENCIL_AXES];
} stencil_list;

#ifdef __cplusplus
template <class... Number>
inline stencil_list stencil_make_list(Number... numbers) {
  return {sizeof...(numbers), {static_cast<long>(numbers)...}};
}
#define STENCIL_LIST(...) stencil_make_list(__VA_ARGS__)
#else
#define STENCIL_LIST(...) \
  ((stencil_list){sizeof((long[]){__VA_ARGS__}) / sizeof(long), {__VA_ARGS__}})
#endif

// For each axis: the first and the last index, or one number.
#define STENCIL_INDICES STENCIL_LIST

// For each axis, indices as they lie to those that a rank owns.
#define STENCIL_SIDES STENCIL_LIST
#define STENCIL_SHIFTED(least, most) 0, least, most
#define STENCIL_OWN STENCIL_SHIFTED(0, 0)
#define STENCIL_ANY_DISTANCE -4 * STENCIL_FAR, 4 * STENCIL_FAR
#define STENCIL_ALL 0, STENCIL_ANY_DISTANCE
#define STENCIL_BELOW(width) -1, -(width), 0
#define STENCIL_ABOVE(width) 1, 0, width
// The first number of the side that is what the rank owns of a block.
#define STENCIL_OF_BLOCK 2

// Whether it counts, and its first and last index along each axis.
typedef long stencil_box[1 + 2 * STENCIL_AXES];

typedef struct stencil_field {
  struct stencil_field* next;
  const char* name;
  const stencil_block* block;       // Null for a whole array, and for work space.
  const stencil_block* lone_block;  // Of a domain of one rank, and so a whole array.
  int is_given, is_scratch, layout, axes;
  int has_no_preview, is_fetched, has_envelope;
  int along[STENCIL_AXES];
  // Its index for each dimension's index 0, and its indices for each of the dimension's.
  long shift[STENCIL_AXES], scale[STENCIL_AXES];
  int is_skewed;  // A rank works on other elements than it owns of its block.
  // Of a member of structs: its last axes that lie within one, its offset there in bytes, and the
  // size of one in elements.
  int inner_axes;
  long offset, spacing;
  long element;
  stencil_list reach;
  unsigned long address;  // As the caller gave it.
  stencil_elements_at at;
  long room, least;  // Of work space: its elements, and the offset of the first from the origin.
  // Of all ranks together.
  int is_touched;
  stencil_indices touched;
  stencil_boxes may_store;
  // Of a whole array, by the previews so far: what is stored, and that with what has been compared.
  stencil_boxes stored, known;
  int settled;  // How many of those are from earlier previews.
} stencil_field;

// Elements that go to or come from one rank.
typedef struct {
  stencil_field* field;
  int peer, sends;
  long offset;  // In the buffer.
  stencil_indices box;
} stencil_piece;

// Of values that must be the same on every rank.
typedef struct {
  const char* name;
  unsigned long hash;
} stencil_digest;

struct stencil_call;
struct stencil_partial;

typedef void (*stencil_box_use)(struct stencil_call*, stencil_field*, stencil_list);

// One of the first preview, which comes before the ranks know whether they have whole arrays.
typedef struct {
  stencil_box_use use;
  stencil_field* field;
  stencil_list ends;
} stencil_early_box;

typedef struct stencil_call {
  stencil_entry* entry;
  stencil_field* fields;
  stencil_field* tables;   // The arrays that no rank splits, once they have had a preview.
  const char* unforeseen;  // An array that has none.
  int dimensions, is_split;
  stencil_domain grid;
  int axis_of[STENCIL_DIMENSIONS];  // The grid's, for each dimension. -1 if it has one rank.
  char refusal[256];

  int compares;  // The ranks have whole arrays, which may differ.
  int has_envelopes;
  stencil_early_box* early;
  int early_count;
  stencil_digest* digests;
  int digest_count;

  stencil_piece* pieces;
  int piece_count, piece_room;
  long coming_bytes, all_bytes;  // In the buffer, where the pieces that come are first.
  stencil_buffer messages;       // Where there is no domain to keep them.
  MPI_Request* requests;
  int request_count;

  int slots, threads;
  struct stencil_partial* partials;
} stencil_call;

// The call cannot be made on these blocks. The ranks stop together, once all have looked.
#define STENCIL_REFUSE(call, ...) \
  ((call)->refusal[0] ? 0 : __builtin_snprintf((call)->refusal, sizeof(call)->refusal, __VA_ARGS__))

// A block of a single rank is laid out as the whole array is.
static inline const stencil_block* stencil_split_block(const volatile void* address) {
  const stencil_block* block = stencil_find_block(address);
  return block && block->domain->count > 1 ? block : 0;
}

static inline stencil_field* stencil_work_field(stencil_call* call, const char* name,
                                                unsigned long element, int layout,
                                                stencil_list along, stencil_list strides,
                                                stencil_list reach) {
  stencil_field* field = (stencil_field*)stencil_zeroed(sizeof *field);
  stencil_field** last = &call->fields;
  while (*last) last = &(*last)->next;
  *last = field;
  field->name = name;
  field->element = (long)element;
  field->layout = layout;
  field->spacing = 1;
  field->axes = along.count;

  for (int axis = 0; axis < field->axes; ++axis) {
    field->along[axis] = (int)along.at[axis];
    field->at.stride[axis] = strides.at[axis];
    field->scale[axis] = 1;
    field->reach.at[3 * axis + 1] = reach.at[2 * axis];
    field->reach.at[3 * axis + 2] = reach.at[2 * axis + 1];
  }
  return field;
}

static inline stencil_field* stencil_given_field(stencil_call* call, const char* name,
                                                 const volatile void* address, int is_scratch,
                                                 unsigned long element, int layout,
                                                 stencil_list along, stencil_list strides,
                                                 stencil_list reach) {
  stencil_field* field = stencil_work_field(call, name, element, layout, along, strides, reach);
  field->is_given = 1;
  field->is_scratch = is_scratch;
  field->at.origin = field->address = (unsigned long)address;
  field->block = stencil_split_block(address);
  if (!field->block) field->lone_block = stencil_find_block(address);
  return field;
}

static inline void stencil_shift(stencil_field* field, stencil_list origins) {
  __builtin_memcpy(field->shift, origins.at, sizeof(long) * origins.count);
}

static inline void stencil_scale(stencil_field* field, stencil_list scales) {
  __builtin_memcpy(field->scale, scales.at, sizeof(long) * scales.count);
}

static inline void stencil_member(stencil_field* field, long offset, long spacing, int inner_axes) {
  field->at.origin += field->offset = offset;
  field->spacing = spacing;
  field->inner_axes = inner_axes;
}

// Those that a block of it has.
static inline int stencil_outer_axes(const stencil_field* field) {
  return field->axes - field->inner_axes;
}

// As the code counts it, in whole structs.
static inline long stencil_stride(const stencil_field* field, int axis) {
  return field->at.stride[axis] / field->spacing;
}

// Its boxes may reach where only a mask keeps the source from going. So may one that is fetched.
static inline void stencil_has_no_preview(stencil_field* field, int is_fetched) {
  field->has_no_preview = 1;
  field->is_fetched = is_fetched;
}

// Every rank has all of a whole array, and only what is stored to grows stale.
static inline int stencil_is_whole_array(const stencil_field* field) {
  return field->is_given && !field->block;
}

static inline stencil_indices stencil_indices_of(const stencil_list* ends) {
  stencil_indices box = {{0}, {0}};
  for (int axis = 0; axis < ends->count / 2; ++axis) {
    box.first[axis] = ends->at[2 * axis];
    box.end[axis] = ends->at[2 * axis + 1] + 1;
  }
  return box;
}

static inline void stencil_cover(stencil_indices* hull, int is_set, const stencil_indices* more) {
  for (int axis = 0; axis < STENCIL_AXES; ++axis) {
    if (!is_set || more->first[axis] < hull->first[axis]) hull->first[axis] = more->first[axis];
    if (!is_set || more->end[axis] > hull->end[axis]) hull->end[axis] = more->end[axis];
  }
}

static inline void stencil_touches(stencil_call* call, stencil_field* field, stencil_list ends) {
  (void)call;
  const stencil_indices box = stencil_indices_of(&ends);
  if (stencil_points(&box, field->axes) == 0) return;
  stencil_cover(&field->touched, field->is_touched, &box);
  field->is_touched = 1;
}

static inline void stencil_stores(stencil_call* call, stencil_field* field, stencil_list ends) {
  const stencil_indices box = stencil_indices_of(&ends);
  if (stencil_points(&box, field->axes) == 0) return;
  stencil_touches(call, field, ends);
  stencil_add_box(&field->may_store, box);
}

// The grid's axis along which a field's is split, or -1.
static inline int stencil_grid_axis(const stencil_call* call, const stencil_field* field,
                                    int axis) {
  return field->along[axis] < 0 ? -1 : call->axis_of[field->along[axis]];
}

// The field's first index that the ranks at `place` work on, along an axis that is split.
static inline long stencil_field_cut(const stencil_call* call, const stencil_field* field, int axis,
                                     int place) {
  return stencil_cut(&call->grid, stencil_grid_axis(call, field, axis), place) *
             field->scale[axis] +
         field->shift[axis];
}

// Narrows one axis of the box to what lies at that side of the ranks at `place` along it.
static inline void stencil_narrow_to_side(const stencil_call* call, const stencil_field* field,
                                          stencil_indices* box, int axis, int place,
                                          const long* side) {
  const int split = stencil_grid_axis(call, field, axis);
  if (split >= 0 && side[0] == STENCIL_OF_BLOCK && split == field->block->along[axis]) {
    const stencil_domain* domain = field->block->domain;
    stencil_narrow(box, axis, stencil_cut(domain, split, place),
                   stencil_cut(domain, split, place + 1));
    return;
  }
  const long first = split < 0 ? -STENCIL_FAR : stencil_field_cut(call, field, axis, place);
  const long end = split < 0 ? STENCIL_FAR : stencil_field_cut(call, field, axis, place + 1);
  stencil_narrow(box, axis, (side[0] == 1 ? end : first) + side[1],
                 (side[0] == -1 ? first : end) + side[2]);
}

// The same along all axes, for this rank.
static inline stencil_indices stencil_at_sides(const stencil_call* call, const stencil_field* field,
                                               stencil_indices box, const stencil_list* sides) {
  for (int axis = 0; axis < field->axes; ++axis) {
    const int split = stencil_grid_axis(call, field, axis);
    stencil_narrow_to_side(call, field, &box, axis, split < 0 ? 0 : call->grid.place[split],
                           &sides->at[3 * axis]);
  }
  return box;
}

#endif
