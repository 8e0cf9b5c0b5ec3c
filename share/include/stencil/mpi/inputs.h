// Follows what a call reads and stores of whole arrays, and stops ranks whose inputs differ.
//
// An element that no preview has named still has its value from before the call, on every rank. So
// it is compared once, just before the first statements that read it.
#ifndef STENCIL_MPI_INPUTS_H
#define STENCIL_MPI_INPUTS_H
#pragma GCC system_header

// Hashing

// Each step is one to one in the hash and in the word, so a single difference always shows.
static inline unsigned long stencil_mix(unsigned long hash, unsigned long word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15UL;
  return hash ^ hash >> 29;
}

static inline unsigned long stencil_hash_bytes(unsigned long hash, const char* bytes, long count) {
  unsigned long lanes[] = {hash, 1, 2, 3}, word = 0;
  long at = 0;
  if (count >= 32) {
    for (; at + 32 <= count; at += 32) {
#pragma GCC unroll 4
      for (int lane = 0; lane < 4; ++lane) {
        __builtin_memcpy(&word, bytes + at + 8 * lane, 8);
        lanes[lane] = stencil_mix(lanes[lane], word);
      }
    }
    for (int lane = 0; lane < 4; ++lane) hash = stencil_mix(lane ? hash : 0, lanes[lane]);
  }
  for (; at < count; at += 8) {
    word = 0;
    __builtin_memcpy(&word, bytes + at, stencil_min(count - at, 8));
    hash = stencil_mix(hash, word);
  }
  return hash;
}

// The x87's numbers have padding.
static inline unsigned long stencil_hash_long_doubles(unsigned long hash, const char* bytes,
                                                      long count) {
  for (long at = 0; at < count; at += sizeof(long double))
    hash = stencil_hash_bytes(hash, bytes + at, __LDBL_MANT_DIG__ == 64 ? 10 : sizeof(long double));
  return hash;
}

typedef unsigned long (*stencil_hasher)(unsigned long, const char*, long);

static inline unsigned long stencil_hash_box(stencil_call* call, const stencil_field* field,
                                             const stencil_indices* box, stencil_hasher hasher) {
  void* copy = 0;
  const stencil_elements_at at = stencil_show_field(call, field, box, &copy);
  const int last = field->axes - 1, has_runs = at.stride[last] == 1;
  const long run = field->element * (has_runs ? box->end[last] - box->first[last] : 1);
  unsigned long hash = 0;
  long index[STENCIL_AXES];
  __builtin_memcpy(index, box->first, sizeof index);
  for (int axis = 0; axis >= 0;) {
    const long offset = stencil_dot(index, at.stride, field->axes) * field->element;
    hash = hasher(hash, (const char*)(at.origin + offset), run);
    for (axis = last - has_runs; axis >= 0 && ++index[axis] == box->end[axis]; --axis)
      index[axis] = box->first[axis];
  }
  __builtin_free(copy);
  return hash;
}

// Comparing

static inline void stencil_add_digest(stencil_call* call, const char* name, unsigned long hash) {
  const stencil_digest digest = {name, hash};
  call->digests =
      (stencil_digest*)stencil_resize(call->digests, (call->digest_count + 1) * sizeof digest);
  call->digests[call->digest_count++] = digest;
}

static inline int stencil_is_unanimous(const stencil_call* call, unsigned long hash) {
  long ends[] = {(long)hash, ~(long)hash};
  MPI_Allreduce(MPI_IN_PLACE, ends, 2, MPI_LONG, MPI_MIN, call->grid.own_comm);
  return ends[0] == ~ends[1];
}

// All ranks come here, once they know that a digest differs.
__attribute__((__cold__)) static inline const char* stencil_first_difference(stencil_call* call) {
  int n = 0;
  while (stencil_is_unanimous(call, n < call->digest_count ? call->digests[n].hash : 0)) ++n;
  return call->digests[stencil_min(n, call->digest_count - 1)].name;
}

__attribute__((__cold__)) static inline void stencil_refuse_inputs(stencil_call* call) {
  const char* name = stencil_first_difference(call);
  STENCIL_REFUSE(call,
                 "they have different values in %.*s, and each would get a mixture; ranks with "
                 "data of their own need stencil_use_ranks(MPI_COMM_SELF) or --target openmp",
                 (int)__builtin_strcspn(name, ", "), name);
  stencil_vote(call->grid.own_comm, call->entry->kernel_, 0, 1, call->refusal);
}

// Ends a preview.
static inline void stencil_compare_inputs(stencil_call* call) {
  unsigned long hash = 0;
  if (!call->compares) return;
  for (int n = 0; n < call->digest_count; ++n) hash = stencil_mix(hash, call->digests[n].hash);
  if (call->digest_count && !stencil_is_unanimous(call, hash)) stencil_refuse_inputs(call);
  call->digest_count = 0;
  for (int list = 0; list < 2; ++list)
    for (stencil_field* field = list ? call->tables : call->fields; field; field = field->next)
      field->settled = field->known.count;
}

// Previews

// A preview that stands before the split tells what the call touches, and the rest of its work
// waits for stencil_start(). Returns whether this is one.
STENCIL_SMALL static int stencil_is_early(stencil_call* call, stencil_box_use use,
                                          stencil_field* field, const stencil_list* ends) {
  if (call->is_split) return 0;
  stencil_touches(call, field, *ends);
  if (field->block) return 1;
  const stencil_early_box box = {use, field, *ends};
  call->early =
      (stencil_early_box*)stencil_resize(call->early, (call->early_count + 1) * sizeof box);
  call->early[call->early_count++] = box;
  return 1;
}

static inline int stencil_are_one_array(const stencil_field* one, const stencil_field* other) {
  return one->element == other->element && one->axes == other->axes &&
         __builtin_memcmp(&one->at, &other->at, sizeof one->at) == 0;
}

// An array that no rank splits. Null if there is nothing to compare.
static inline stencil_field* stencil_unsplit(stencil_call* call, const char* name,
                                             const volatile void* address, unsigned long element,
                                             stencil_list strides) {
  if (!call->compares) return 0;
  stencil_field* table = (stencil_field*)stencil_zeroed(sizeof *table);
  table->name = name;
  table->is_given = 1;
  table->element = (long)element;
  table->axes = strides.count;
  table->at.origin = (unsigned long)address;
  __builtin_memcpy(table->at.stride, strides.at, sizeof(long) * strides.count);
  for (stencil_field* known = call->tables; known; known = known->next) {
    if (known->name != name || !stencil_are_one_array(known, table)) continue;
    __builtin_free(table);
    return known;
  }
  table->next = call->tables;
  return call->tables = table;
}

// Adds to the boxes what of this one they lack. Returns where that starts.
static inline int stencil_extend(stencil_boxes* boxes, const stencil_indices* box, int axes) {
  stencil_boxes more = {0, 0};
  const int count = boxes->count;
  if (stencil_points(box, axes) > 0) stencil_add_box(&more, *box);
  for (int n = 0; n < count && more.count; ++n) stencil_cut_out(&more, &boxes->at[n], axes);
  for (int n = 0; n < more.count; ++n) stencil_add_box(boxes, more.at[n]);
  __builtin_free(more.at);
  return count;
}

static inline void stencil_will_store(stencil_call* call, stencil_field* field, stencil_list ends) {
  if (stencil_is_early(call, stencil_will_store, field, &ends)) {
    stencil_stores(call, field, ends);
    return;
  }
  if (call->grid.count == 1 || !stencil_is_whole_array(field)) return;
  const stencil_indices box = stencil_indices_of(&ends);
  stencil_extend(&field->stored, &box, field->axes);
  stencil_extend(&field->known, &box, field->axes);
}

__attribute__((__noinline__, __unused__)) static void stencil_hash_inputs(stencil_call* call,
                                                                          stencil_field* field,
                                                                          const stencil_list* ends,
                                                                          stencil_hasher hasher) {
  const stencil_indices box = stencil_indices_of(ends);
  // The array may have been stored to under another name.
  for (int list = 0; list < 2; ++list)
    for (const stencil_field* other = list ? call->tables : call->fields; other;
         other = other->next)
      for (int n = 0; other != field && n < other->settled && stencil_are_one_array(field, other);
           ++n)
        stencil_extend(&field->known, &other->known.at[n], field->axes);
  for (int n = stencil_extend(&field->known, &box, field->axes); n < field->known.count; ++n)
    stencil_add_digest(call, field->name,
                       stencil_hash_box(call, field, &field->known.at[n], hasher));
}

static inline void stencil_will_read(stencil_call* call, stencil_field* field, stencil_list ends) {
  if (!stencil_is_early(call, stencil_will_read, field, &ends) && call->compares)
    stencil_hash_inputs(call, field, &ends, stencil_hash_bytes);
}

static inline void stencil_will_read_long_doubles(stencil_call* call, stencil_field* field,
                                                  stencil_list ends) {
  if (!stencil_is_early(call, stencil_will_read_long_doubles, field, &ends) && call->compares)
    stencil_hash_inputs(call, field, &ends, stencil_hash_long_doubles);
}

// Scalars

// `names` is the text of the values. Each has its scalar's name first, but for STENCIL_PART.
static inline void stencil_compare_values(stencil_call* call, const char* names,
                                          const long double* values) {
  for (; *names; ++values) {
    const char* name = names + (__builtin_strncmp(names, "STENCIL_PART(", 13) == 0 ? 13 : 0);
    stencil_add_digest(call, name,
                       stencil_hash_long_doubles(0, (const char*)values, sizeof *values));
    for (int depth = 0; *names && (*names != ',' || depth > 0); ++names)
      depth += (*names == '(') - (*names == ')');
    names += __builtin_strspn(names, ", ");
  }
}

// Starts as stencil_start() does, which then compares these scalars too.
#define STENCIL_START(call, ...)                                                   \
  ((call).compares ? STENCIL_COMPARE_(&call, #__VA_ARGS__, __VA_ARGS__) : (void)0, \
   stencil_start(&call))

// STENCIL_PART is the real or the imaginary part of a complex number.
#ifdef __cplusplus
template <class... Number>
static inline void stencil_compare_numbers(stencil_call* call, const char* names,
                                           Number... numbers) {
  const long double values[] = {static_cast<long double>(numbers)...};
  stencil_compare_values(call, names, values);
}
template <class Complex>
inline auto stencil_part_of(const Complex& number, int part, int) -> decltype(number.real()) {
  return part ? number.imag() : number.real();
}
template <class Complex>
inline long double stencil_part_of(const Complex& number, int part, long) {
  return part ? __imag__ number : __real__ number;
}
#define STENCIL_COMPARE_ stencil_compare_numbers
#define STENCIL_PART(number, part) stencil_part_of(number, part, 0)
#else
#define STENCIL_COMPARE_(call, names, ...) \
  stencil_compare_values(call, names, (long double[]){__VA_ARGS__})
#define STENCIL_PART(number, part) ((part) ? __imag__(number) : __real__(number))
#endif

#endif
