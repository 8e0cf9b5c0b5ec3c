// Lets ranks share whole arrays of which it is not known beforehand just which elements are used.
//
// An envelope is some boxes around those elements. If the ranks have the same values in all of it,
// each owner's part of it is right at any time, stored or not. If they do not, that may be in
// elements that the source never reads, so the ranks are not stopped. Each runs the original code.
#ifndef STENCIL_MPI_ENVELOPES_H
#define STENCIL_MPI_ENVELOPES_H
#pragma GCC system_header

// Its boxes lie within the array if that holds.
static inline void stencil_has_envelope(stencil_field* field, int exists) {
  field->has_envelope = exists;
}

static inline void stencil_may_read(stencil_call* call, stencil_field* field, stencil_list ends) {
  if (!call->compares) return;
  const stencil_indices box = stencil_indices_of(&ends);
  stencil_extend(&field->known, &box, field->axes);
  call->has_envelopes = 1;
}

static inline void stencil_may_store(stencil_call* call, stencil_field* field, stencil_list ends) {
  if (!call->compares) return;
  stencil_will_store(call, field, ends);
  call->has_envelopes = 1;
}

// Comes before any preview, so all that is known is in an envelope.
static inline int stencil_envelopes_agree(stencil_call* call) {
  unsigned long all = 0;
  for (int list = 0; list < 2; ++list) {
    for (stencil_field* field = list ? call->tables : call->fields; field; field = field->next) {
      unsigned long hash = 0;
      for (int n = 0; n < field->known.count; ++n)
        hash = stencil_mix(hash,
                           stencil_hash_box(call, field, &field->known.at[n], stencil_hash_bytes));
      stencil_add_digest(call, field->name, hash);
      all = stencil_mix(all, hash);
      field->settled = field->known.count;
    }
  }
  const int agree = stencil_is_unanimous(call, all);
  const char* name = agree ? 0 : stencil_first_difference(call);
  if (name && call->grid.rank == 0)
    stencilcc_tell(call->entry->kernel_, "the ranks have different values in ", name,
                   ", and it is not known beforehand which of them are used");
  call->digest_count = 0;
  return agree;
}

#endif
