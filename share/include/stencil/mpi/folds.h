// Reductions whose results depend on neither the number of ranks nor that of threads.
#ifndef STENCIL_MPI_FOLDS_H
#define STENCIL_MPI_FOLDS_H
#pragma GCC system_header

typedef enum {
  STENCIL_SUM,
  STENCIL_PRODUCT,
  STENCIL_BIT_AND,
  STENCIL_BIT_OR,
  STENCIL_BIT_XOR,
  STENCIL_LEAST,
  STENCIL_GREATEST,
  STENCIL_LEAST_UNSIGNED,
  STENCIL_GREATEST_UNSIGNED,
  STENCIL_FIRST_LEAST,
  STENCIL_LAST_LEAST,
  STENCIL_FIRST_GREATEST,
  STENCIL_LAST_GREATEST
} stencil_fold;

// An exact sum is a whole number of the smallest double, in digits of 32 bits. Counts of the terms
// that are no such number follow them.
enum {
  STENCIL_DIGITS = 68,
  STENCIL_NANS = STENCIL_DIGITS,
  STENCIL_PLUS_INFINITIES,
  STENCIL_MINUS_INFINITIES,
  STENCIL_NOT_MINUS_ZEROS,
  STENCIL_SUM_WORDS
};

// The result of some neighbouring iterations. It has `seen` 0 nothing, 1 numbers, or 3 a NaN that
// made it forget all before.
typedef struct {
  long double value;
  int seen, fold;
  stencil_list place;
} stencil_run;

// One thread's share of one reduction.
typedef struct stencil_partial {
  long words[STENCIL_SUM_WORDS];
  long terms;
  unsigned long integer;
  stencil_run* runs;
  long room;
  char apart[64];
} stencil_partial;

static inline stencil_partial* stencil_own_partial(const stencil_call* call, int slot) {
  // Outside our own team, the number may be that in the user's.
  const int thread = call->threads > 1 ? stencil_thread() % call->threads : 0;
  return &call->partials[slot * call->threads + thread];
}

// Ranks that differ only along axes that the region lacks have done the same work.
static inline int stencil_counts(const stencil_call* call) {
  for (int axis = 0; axis < call->grid.axes; ++axis) {
    int is_split = 0;
    for (int n = 0; n < call->dimensions; ++n) is_split |= call->axis_of[n] == axis;
    if (!is_split && call->grid.place[axis] != 0) return 0;
  }
  return 1;
}

// Integers

STENCIL_ANYWHERE unsigned long stencil_fold_integers(stencil_fold fold, unsigned long a,
                                                     unsigned long b) {
  switch (fold) {
    case STENCIL_SUM:
      return a + b;
    case STENCIL_PRODUCT:
      return a * b;
    case STENCIL_BIT_AND:
      return a & b;
    case STENCIL_BIT_OR:
      return a | b;
    case STENCIL_BIT_XOR:
      return a ^ b;
    case STENCIL_LEAST:
      return (long)a < (long)b ? a : b;
    case STENCIL_GREATEST:
      return (long)a > (long)b ? a : b;
    case STENCIL_LEAST_UNSIGNED:
      return stencil_min(a, b);
    default:
      return stencil_max(a, b);
  }
}

static inline void stencil_add_integer(const stencil_call* call, int slot, stencil_fold fold,
                                       unsigned long value) {
  stencil_partial* part = stencil_own_partial(call, slot);
  part->integer = part->terms++ ? stencil_fold_integers(fold, part->integer, value) : value;
}

// `value` is the one that changes nothing.
static inline unsigned long stencil_combine_integers(const stencil_call* call, int slot,
                                                     stencil_fold fold, unsigned long value) {
  const MPI_Op operations[] = {MPI_SUM, MPI_PROD, MPI_BAND, MPI_BOR, MPI_BXOR,
                               MPI_MIN, MPI_MAX,  MPI_MIN,  MPI_MAX};
  for (int thread = 0; thread < call->threads; ++thread) {
    stencil_partial* part = &call->partials[slot * call->threads + thread];
    if (part->terms && stencil_counts(call))
      value = stencil_fold_integers(fold, value, part->integer);
    part->terms = 0;
  }
  if (call->grid.count == 1) return value;
  // Some libraries compare unsigned numbers as signed ones, so all are made signed.
  const unsigned long flip = fold >= STENCIL_LEAST_UNSIGNED ? 1UL << 63 : 0;
  value ^= flip;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, fold >= STENCIL_LEAST ? MPI_INT64_T : MPI_UINT64_T,
                operations[fold], call->grid.own_comm);
  return value ^ flip;
}

// Floating minima and maxima, which keep the source's sign of zero and its way with NaNs

#define STENCIL_PLACE STENCIL_LIST

static inline void stencil_add_run(const stencil_call* call, int slot, long double value, int seen,
                                   stencil_list place) {
  stencil_partial* part = stencil_own_partial(call, slot);
  if (part->terms == part->room) {
    part->room = 2 * part->room + 64;
    part->runs = (stencil_run*)stencil_resize(part->runs, part->room * sizeof *part->runs);
  }
  const stencil_run run = {value, seen, 0, place};
  part->runs[part->terms++] = run;
}

static inline int stencil_is_before(const stencil_run* a, const stencil_run* b) {
  for (int n = 0; n < a->place.count && n < b->place.count; ++n)
    if (a->place.at[n] != b->place.at[n]) return a->place.at[n] < b->place.at[n];
  return 0;
}

// With no fold, the later is the better.
static inline void stencil_keep_better(stencil_run* best, const stencil_run* other) {
  const int fold = best->fold;
  int wins = stencil_is_before(best, other);
  if (fold == STENCIL_FIRST_LEAST || fold == STENCIL_FIRST_GREATEST) wins = !wins;
  if (fold && best->value != other->value)
    wins = (other->value < best->value) == (fold <= STENCIL_LAST_LEAST);
  if (other->seen && (wins || !best->seen)) *best = *other;
  best->fold = fold;
}

static inline void stencil_keep_better_runs(void* from, void* to, int* count, MPI_Datatype* type) {
  (void)type;
  for (int n = 0; n < *count; ++n) {
    // MPI's buffers may be aligned for bytes only.
    stencil_run best, other;
    __builtin_memcpy(&best, (char*)to + n * sizeof best, sizeof best);
    __builtin_memcpy(&other, (char*)from + n * sizeof best, sizeof best);
    stencil_keep_better(&best, &other);
    __builtin_memcpy((char*)to + n * sizeof best, &best, sizeof best);
  }
}

// The best of all ranks' numbers from `start` on; or with no `start`, the last run with a NaN.
static inline void stencil_best_run(const stencil_call* call, int slot, const stencil_run* start,
                                    stencil_run* best) {
  for (int thread = 0; thread < call->threads && stencil_counts(call); ++thread) {
    const stencil_partial* part = &call->partials[slot * call->threads + thread];
    for (const stencil_run* run = part->runs; run != part->runs + part->terms; ++run)
      if (start ? run->value == run->value && !stencil_is_before(run, start) : run->seen == 3)
        stencil_keep_better(best, run);
  }
}

static inline void stencil_best_of_ranks(const stencil_call* call, stencil_run* runs, int count) {
  MPI_Datatype type;
  MPI_Op operation;
  if (call->grid.count == 1) return;
  MPI_Type_contiguous(sizeof *runs, MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Op_create(stencil_keep_better_runs, 1, &operation);
  MPI_Allreduce(MPI_IN_PLACE, runs, count, type, operation, call->grid.own_comm);
  MPI_Op_free(&operation);
  MPI_Type_free(&type);
}

// `value` is the one that changes nothing.
static inline long double stencil_combine_runs(const stencil_call* call, int slot,
                                               stencil_fold fold, long double value, int* seen) {
  const stencil_run none = {0, 0, 0, {0, {0}}}, unset = {value, 0, fold, {0, {0}}};
  stencil_run found[] = {none, unset};
  stencil_best_run(call, slot, 0, &found[0]);
  stencil_best_run(call, slot, &none, &found[1]);
  stencil_best_of_ranks(call, found, 2);
  if (found[0].seen) {
    found[1] = unset;
    found[1].value = found[0].value;
    stencil_best_run(call, slot, &found[0], &found[1]);
    stencil_best_of_ranks(call, &found[1], 1);
  }
  for (int thread = 0; thread < call->threads; ++thread)
    call->partials[slot * call->threads + thread].terms = 0;
  *seen = found[0].seen | found[1].seen;
  return found[1].value;
}

#endif
