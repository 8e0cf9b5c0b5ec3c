// Defines memory.h for fields in the host's memory.
#ifndef STENCIL_MPI_ON_HOST_H
#define STENCIL_MPI_ON_HOST_H
#pragma GCC system_header

static inline void stencil_obtain_fields(stencil_call* call) {
  for (stencil_field* field = call->fields; field; field = field->next)
    if (field->room)
      stencil_give_memory(field, stencil_reserve(call->entry, field->room, field->element).start_);
}

static inline void stencil_abandon_fields(stencil_call* call) { (void)call; }

static inline void stencil_copy_field(stencil_call* call, const stencil_field* to,
                                      const stencil_field* from, const stencil_indices* box) {
  (void)call;
  stencil_copy_box(&to->at, &from->at, box, from->axes, from->element);
}

static inline stencil_elements_at stencil_show_field(stencil_call* call, const stencil_field* field,
                                                     const stencil_indices* box, void** copy) {
  (void)call, (void)box, (void)copy;
  return field->at;
}

static inline stencil_buffer* stencil_messages(stencil_call* call) {
  return call->grid.messages ? call->grid.messages : &call->messages;
}

static inline void stencil_change_row(char* to, long step, const char* from, long count,
                                      long element) {
  for (; count-- > 0; to += step, from += element)
    if (__builtin_memcmp(to, from, element) != 0) __builtin_memcpy(to, from, element);
}

// Stores only the elements that differ, since a box may hold some that the source leaves alone.
static inline void stencil_copy_changes(const stencil_field* field,
                                        const stencil_elements_at* packed,
                                        const stencil_indices* box) {
  const int axes = field->axes, last = axes - 1;
  const long element = field->element, step = field->at.stride[last] * element;
  const long count = box->end[last] - box->first[last];
  long index[STENCIL_AXES];
  __builtin_memcpy(index, box->first, sizeof index);
  for (int axis = 0; axis >= 0;) {
    char* to = (char*)(field->at.origin + stencil_dot(index, field->at.stride, axes) * element);
    const char* from = (char*)(packed->origin + stencil_dot(index, packed->stride, axes) * element);
    // A constant length makes no call.
    if (element == 8)
      stencil_change_row(to, step, from, count, 8);
    else if (element == 4)
      stencil_change_row(to, step, from, count, 4);
    else
      stencil_change_row(to, step, from, count, element);
    for (axis = last - 1; axis >= 0 && ++index[axis] == box->end[axis]; --axis)
      index[axis] = box->first[axis];
  }
}

static inline void stencil_move_pieces(stencil_call* call, int sends) {
  for (const stencil_piece* piece = call->pieces; piece < call->pieces + call->piece_count;
       ++piece) {
    if (piece->sends != sends) continue;
    const stencil_field* field = piece->field;
    const stencil_elements_at packed = stencil_piece_in(stencil_messages(call)->data, piece);
    if (!sends && stencil_is_whole_array(field))
      stencil_copy_changes(field, &packed, &piece->box);
    else
      stencil_copy_box(sends ? &packed : &field->at, sends ? &field->at : &packed, &piece->box,
                       field->axes, field->element);
  }
}

static inline char* stencil_pack(stencil_call* call) {
  stencil_buffer* const buffer = stencil_messages(call);
  if (call->all_bytes > buffer->room) {
    __builtin_free(buffer->data);
    buffer->data = (char*)stencil_resize(0, buffer->room = call->all_bytes);
  }
  stencil_move_pieces(call, 1);
  return buffer->data;
}

static inline void stencil_unpack(stencil_call* call) { stencil_move_pieces(call, 0); }

#endif
