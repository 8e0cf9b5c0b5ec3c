// The start and the end of a call, on which all ranks agree.
#ifndef STENCIL_MPI_CALLS_H
#define STENCIL_MPI_CALLS_H
#pragma GCC system_header

// The entry checks see a block as all of its memory, whatever global indices are used.
#undef STENCIL_ADJUST_VIEW
#define STENCIL_ADJUST_VIEW(view) stencil_view_on_rank(view)

static inline void stencil_view_on_rank(stencil_view* view) {
  const stencil_block* block = stencil_split_block((const void*)view->base_);
  if (block && view->span_.begin_ != view->span_.end_)
    view->span_ = stencil_make_span(view->name_, (unsigned long)block->data, 1, 0,
                                    stencil_max(block->bytes - 1, 0));
}

static inline stencil_call stencil_begin(stencil_entry* entry) {
  stencil_call call;
  __builtin_memset(&call, 0, sizeof call);
  call.entry = entry;
  call.grid.count = 1;
  for (int n = 0; n < STENCIL_DIMENSIONS; ++n) call.axis_of[n] = -1;
  return call;
}

// Declares `entry`, and the call.
#define STENCIL_ENTER_ON_RANKS(kernel, call) \
  STENCIL_ENTER(kernel);                     \
  stencil_call call = stencil_begin(&entry)

static inline void stencil_has_reductions(stencil_call* call, int count) { call->slots = count; }

// For code that would take a block for the whole field. All of the domain's ranks come here.
__attribute__((__cold__)) static inline void stencil_refuse_block(const char* kernel,
                                                                  const stencil_block* block,
                                                                  const char* name,
                                                                  const char* cause) {
  if (block->domain->rank == 0)
    stencilcc_dprintf(2, "stencilcc: error: %s cannot take a block for %s: %s\n", kernel, name,
                      cause);
  MPI_Barrier(block->domain->own_comm);
  MPI_Abort(block->domain->own_comm, 1);
}

static inline void stencil_expect_whole(const char* kernel, const char* name,
                                        const volatile void* address) {
  const stencil_block* block = stencil_split_block(address);
  if (block)
    stencil_refuse_block(kernel, block, name, "every rank needs all of it; --explain=all says why");
}

#define STENCIL_EXPECT_WHOLE(kernel, ...) \
  STENCILCC_EACH(STENCIL_EXPECT_WHOLE_, (kernel), __VA_ARGS__)(void) 0
#define STENCIL_EXPECT_WHOLE_(address, kernel) stencil_expect_whole(kernel, #address, address);

// For such code, if it is not known which arrays it uses.
static inline void stencil_expect_no_blocks(const char* kernel, const char* cause) {
  for (const stencil_block* block = stencil_ranks.blocks; block; block = block->next) {
    if (block->domain->count == 1) continue;
    char text[160];
    __builtin_snprintf(
        text, sizeof text,
        "%s, which would take a block for the whole field, and the program has blocks", cause);
    stencil_stop(kernel, text);
  }
}

// The host's own code uses an array, as boundary.h lists. One without a name may be any.
static inline int stencil_host_uses_on_ranks(const char* kernel, const char* name,
                                             const void* array, int use, int line) {
  const stencil_block* block = stencil_split_block(array);
  char cause[64] = "the original code would have to run";
  if (!block && (*name || !stencil_ranks.blocks)) return 1;
  if (use != stencilcc_falls_back)
    __builtin_snprintf(cause, sizeof cause, "line %d uses it outside the loop nests", line);
  else if (line > 0)
    __builtin_snprintf(cause, sizeof cause, "the nest of line %d is left as written", line);
  if (block) stencil_refuse_block(kernel, block, name, cause);
  stencil_expect_no_blocks(kernel, cause);
  return 1;
}

static inline void stencil_free_fields(stencil_field* field) {
  for (stencil_field* next = 0; field; field = next) {
    next = field->next;
    __builtin_free(field->may_store.at);
    __builtin_free(field->stored.at);
    __builtin_free(field->known.at);
    __builtin_free(field);
  }
}

static inline void stencil_forget(stencil_call* call) {
  stencil_free_fields(call->fields);
  stencil_free_fields(call->tables);
  __builtin_free(call->early);
  __builtin_free(call->digests);
  for (int n = 0; n < call->slots * call->threads; ++n) __builtin_free(call->partials[n].runs);
  __builtin_free(call->partials);
  __builtin_free(call->pieces);
  __builtin_free(call->messages.data);
  __builtin_free(call->requests);
}

// The same on ranks that make the same call.
static inline long stencil_signature(const stencil_call* call) {
  unsigned long hash = 0;
  for (const char* letter = call->entry->kernel_; *letter; ++letter) hash = hash * 31 + *letter;
  for (const stencil_field* field = call->fields; field; field = field->next)
    for (int axis = 0; axis < field->axes; ++axis)
      hash = (hash * 1000003 + field->touched.first[axis]) * 1000003 + field->touched.end[axis] +
             field->shift[axis] * 31 + (field->block != 0);
  return (long)(hash >> 1);
}

// Whether the tuned code may run on every rank. If it does, it ends with stencil_finish().
static inline int stencil_all_ready(stencil_call* call) {
  const stencil_domain* grid = &call->grid;
  stencil_obtain_fields(call);
  if (grid->count > 1)
    call->entry->ready_ = stencil_vote(grid->own_comm, call->entry->kernel_,
                                       stencil_signature(call), call->entry->ready_, call->refusal);
  if (call->entry->ready_ && call->has_envelopes)
    stencil_original_if(call->entry, !stencil_envelopes_agree(call));
  if (!call->entry->ready_) {
    stencil_abandon_fields(call);
    stencil_forget(call);
    return stencil_ready(call->entry);
  }
  call->threads = stencil_threads();
  if (call->slots)
    call->partials =
        (stencil_partial*)stencil_zeroed(sizeof(stencil_partial) * call->slots * call->threads);
  return 1;
}

// Follows the definitions of the parts' pointers.
static inline void stencil_start(stencil_call* call) {
  for (const stencil_early_box* box = call->early; box < call->early + call->early_count; ++box)
    box->use(call, box->field, box->ends);
  stencil_compare_inputs(call);
  stencil_realign(call, 0);
}

static inline int stencil_finish(stencil_call* call) {
  for (stencil_field* field = call->fields; field; field = field->next)
    if (stencil_is_whole_array(field) && !field->is_scratch) stencil_share_result(call, field);
  stencil_realign(call, 1);
  stencil_forget(call);
  return stencil_leave(call->entry);
}

#endif
