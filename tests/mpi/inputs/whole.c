// Runs kernels on whole arrays, of which each rank has its own. The argument names what differs
// between the ranks. Each prints whether it has the source's results, and whether it sent anything.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { n = 12 };

#define RELAX                                                                                  \
  while (change > limit) {                                                                     \
    change = 0;                                                                                \
    for (int j = 1; j < nj - 1; ++j)                                                           \
      for (int i = 1; i < ni - 1; ++i) {                                                       \
        next[j * ni + i] = weight[i % 2] * (now[(j - 1) * ni + i] + now[(j + 1) * ni + i] +    \
                                            now[j * ni + i - 1] + now[j * ni + i + 1]);        \
        const double step = __builtin_fabs(next[j * ni + i] - now[j * ni + i]);                \
        if (step > change) change = step;                                                      \
      }                                                                                        \
    double* held = now;                                                                        \
    now = next;                                                                                \
    next = held;                                                                               \
  }

#pragma stencil kernel
void relax(int nj, int ni, double limit, const double* weight, double* now, double* next) {
  double change = 1;
  RELAX
}

static void plain_relax(int nj, int ni, double limit, const double* weight, double* now, double* next) {
  double change = 1;
  RELAX
}

#pragma stencil kernel
void push(int nj, int ni, const int* wet, const double* a, double* out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i)
      if (wet[j * ni + i]) out[(j + 1) * ni + i] = a[j * ni + i];
}

#pragma stencil kernel
void pull(int nj, int ni, const int* wet, const double* a, double* out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j * ni + i] = wet[j * ni + i] ? a[nj * ni + i] : a[j * ni + i];
}

#pragma stencil kernel
void halve(int count, const long double* a, long double* b) {
  for (int i = 0; i < count; ++i) b[i] = a[i] / 2;
}

#pragma stencil kernel
void clip(int count, const double* limit, double* a, double* b) {
  for (int i = 0; i < count; ++i) b[i] = a[i];
  for (int i = 0; i < count - 1; ++i)
    if (b[i] > limit[i]) a[i + 1] = limit[i];
}

#pragma stencil kernel
void every_other(int count, double* a) {
  for (int i = 0; i < count; i += 2) a[i] += 1;
}

#pragma stencil kernel
void rotate(int steps, int count, double* older, double* now, double* next) {
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < count - 1; ++i) next[i] = now[i - 1] + now[i + 1] - older[i];
    double* held = older;
    older = now;
    now = next;
    next = held;
  }
}

static int messages;

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  ++messages;
  return PMPI_Isend(data, count, type, to, tag, comm, request);
}

static double* filled(double first) {
  double* values = malloc(sizeof(double) * n * n);
  for (int c = 0; c < n * n; ++c) values[c] = first + c % 7;
  return values;
}

static int relaxes_alike(const char* what, int rank) {
  double *arrays[4] = {filled(1), filled(1), filled(1), filled(1)}, weight[] = {0.2, 0.125};
  for (int copy = 0; copy < 4; copy += 2) {
    double *now = arrays[copy], *next = arrays[copy + 1];
    // The source reads neither a corner nor what it is about to overwrite.
    now[0] = next[n * n - 1] = next[2 * n + 2] = rank;
    if (strcmp(what, "now") == 0) now[n * n - n - 2] += rank;
    if (strcmp(what, "edge") == 0) next[n * n - 2] += rank;
  }
  if (strcmp(what, "weight") == 0) weight[1] += 0.01 * rank;
  const double limit = strcmp(what, "limit") == 0 ? 0.1 + rank : 0.1;
  relax(n, n, limit, weight, arrays[0], arrays[1]);
  plain_relax(n, n, limit, weight, arrays[2], arrays[3]);
  return memcmp(arrays[0], arrays[2], sizeof(double) * n * n) == 0 &&
         memcmp(arrays[1], arrays[3], sizeof(double) * n * n) == 0;
}

// Only the mask keeps these two kernels from the row after the last.
static int masks_hold(int rank) {
  double *a = filled(rank), *out = filled(9);
  int wet[n * n] = {0};
  pull(n, n, wet, a, out);
  for (int c = 0; c < n * n - n; ++c) wet[c] = 1;
  push(n, n, wet, a, out);
  return memcmp(out, a, sizeof(double) * n) == 0 &&
         memcmp(out + n, a, sizeof(double) * (n * n - n)) == 0;
}

// The mask is false all over the second page, which cannot be stored to.
static int stores_only_changes(void) {
  enum { page = 65536 / sizeof(double), count = 3 * page };
  static double limit[count], b[count];
  double* a = mmap(0, sizeof b, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < count; ++i) limit[i] = (i + 1) / page == 1 ? 1 : -i - 1;
  if (mprotect(a + page, sizeof(double) * page, PROT_READ) != 0) return 0;
  clip(count, limit, a, b);
  int is_right = 1;
  for (int i = 0; i < count; ++i) is_right &= a[i] == (i / page == 1 ? 0 : -i);
  return is_right;
}

static int leaves_gaps(double gap) {
  double a[] = {1, gap, 2, gap, 3, gap, 4};
  every_other(7, a);
  return a[0] == 2 && a[1] == gap && a[5] == gap && a[6] == 5;
}

// Each array's ends are read only once the swaps have made it `now`.
static int rotates(int steps, double last_end) {
  double older[n] = {0}, now[n] = {[n / 2] = 1}, next[n] = {last_end};
  rotate(steps, n, older, now, next);
  return next[n / 2 - 1] == 1 && next[n / 2 + 1] == 1;
}

static int ignores_padding(int rank) {
  long double a[n], b[n];
  memset(a, rank, sizeof a);
  for (int i = 0; i < n; ++i) ((volatile long double*)a)[i] = i;
  halve(n, a, b);
  return b[1] == 0.5 && b[n - 1] == 5.5;
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* what = argv[1];
  const int is_right = strcmp(what, "masked") == 0   ? masks_hold(rank)
                       : strcmp(what, "bounded") == 0 ? stores_only_changes() && leaves_gaps(9)
                       : strcmp(what, "gaps") == 0    ? leaves_gaps(rank)
                       : strcmp(what, "rotate") == 0  ? rotates(atoi(argv[2]), rank)
                                                      : relaxes_alike(what, rank) && ignores_padding(rank);
  printf("%s, %s\n", is_right ? "right" : "wrong", messages ? "split" : "alone");
  MPI_Finalize();
}
