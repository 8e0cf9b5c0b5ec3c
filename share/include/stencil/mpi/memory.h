// All that depends on where the fields are. on_host.h and on_gpu.h each define these.
#ifndef STENCIL_MPI_MEMORY_H
#define STENCIL_MPI_MEMORY_H
#pragma GCC system_header

// Obtains the work fields, and brings the others within reach. A failure is a failed entry check.
static inline void stencil_obtain_fields(stencil_call* call);
// The original code is going to run after all.
static inline void stencil_abandon_fields(stencil_call* call);

static inline void stencil_copy_field(stencil_call* call, const stencil_field* to,
                                      const stencil_field* from, const stencil_indices* box);
// The box where the host can read it. The caller frees `*copy`, if that is set.
static inline stencil_elements_at stencil_show_field(stencil_call* call, const stencil_field* field,
                                                     const stencil_indices* box, void** copy);

// Returns a buffer that MPI may use, which holds each piece that is sent at its offset.
static inline char* stencil_pack(stencil_call* call);
// Stores each piece that has come into that buffer.
static inline void stencil_unpack(stencil_call* call);

static inline stencil_elements_at stencil_piece_in(char* buffer, const stencil_piece* piece) {
  return stencil_packed(buffer + piece->offset, &piece->box, piece->field->axes,
                        piece->field->element);
}

static inline void stencil_give_memory(stencil_field* field, const char* memory) {
  field->at.origin = (unsigned long)memory - field->least * field->element;
}

#endif
