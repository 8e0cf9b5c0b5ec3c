// Fields, sizes and result hashes for generated programs. Valid as C and as C++.
#pragma once
#include <fenv.h>

#include "../programs/case.h"

typedef struct {
  int nk, nj, ni;
  int ld;  // the stride of padded rows
  int steps;
} Shape;

// Empty, smaller than a halo, thin, odd, and large enough for a chain of stencils in several tiles.
static inline void for_each_shape(int rank, void (*check)(Shape)) {
  static const Shape shapes[] = {{0, 0, 0, 0, 1},    {3, 0, 5, 6, 2},    {0, 4, 3, 3, 1},
                                 {4, 5, 0, 2, 3},    {1, 1, 1, 1, 1},    {2, 3, 2, 5, 2},
                                 {3, 2, 4, 4, 0},    {1, 9, 7, 8, 3},    {5, 6, 6, 7, 1},
                                 {9, 8, 3, 3, 4},    {7, 11, 9, 9, 5},   {13, 12, 21, 24, 2},
                                 {6, 29, 13, 13, 7}, {10, 17, 67, 70, 3}};
  for (size_t n = 0; n < sizeof shapes / sizeof *shapes; ++n) {
    Shape shape = shapes[n];
    if (rank < 3) shape.nk = 1;
    if (rank < 2) shape.nj = 1;
    check(shape);
  }
}

// Its last two bits say how to round, and the next whether to flush to zero.
static inline void set_mode(int mode) {
  static const int ways[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  if (!getenv("FUZZ_MODES")) return;
  fesetround(ways[mode % 4]);
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~0x8040U) | (mode / 4 ? 0x8040U : 0));
#endif
}

// If set, new fields are so small that flushing to zero shows.
__attribute__((unused)) static int tiny_values;

static inline double* new_double(int n, int seed) {
  double* values = field(n, seed);
  for (int i = 0; tiny_values && i < n; ++i) values[i] *= 3e-308;
  return values;
}

static inline float* new_float(int n, int seed) {
  const double* values = field(n, seed);
  float* floats = (float*)calloc(n, sizeof(float));
  for (int i = 0; i < n; ++i) floats[i] = (float)(values[i] * (tiny_values ? 2e-38 : 1));
  return floats;
}

// Values from 0 to 3.
static inline int* new_int(int n, int seed) {
  const double* values = field(n, seed);
  int* integers = (int*)calloc(n, sizeof(int));
  for (int i = 0; i < n; ++i) integers[i] = (int)(values[i] * 1024) % 4;
  return integers;
}

// Flushes, so that the first missing line names the kernel that crashed.
static inline void show(const char* name, Shape shape, const void* data, size_t bytes) {
  char label[96];
  snprintf(label, sizeof label, "%s on %dx%dx%d ", name, shape.nk, shape.nj, shape.ni);
  show_bytes(label, data, bytes);
  fflush(stdout);
}

// The bits of a NaN are no part of the promise, so all NaNs are made the same.
static inline void show_double(const char* name, Shape shape, double* values, int n) {
  for (int i = 0; i < n; ++i)
    if (__builtin_isnan(values[i])) values[i] = __builtin_nan("");
  show(name, shape, values, n * sizeof *values);
}

static inline void show_float(const char* name, Shape shape, float* values, int n) {
  for (int i = 0; i < n; ++i)
    if (__builtin_isnan(values[i])) values[i] = __builtin_nanf("");
  show(name, shape, values, n * sizeof *values);
}

static inline void show_int(const char* name, Shape shape, int* values, int n) {
  show(name, shape, values, n * sizeof *values);
}

// It has no padding, whose bytes would be no part of the result.
typedef struct {
  double depth;
  float flux[4];
  double heat;
} Cell;

static inline Cell* new_Cell(int n, int seed) {
  const double* values = field(6 * n, seed);
  Cell* cells = (Cell*)calloc(n, sizeof(Cell));
  for (int i = 0; i < n; ++i) {
    cells[i].depth = *values++;
    for (int k = 0; k < 4; ++k) cells[i].flux[k] = (float)*values++;
    cells[i].heat = *values++;
  }
  return cells;
}

static inline void show_Cell(const char* name, Shape shape, Cell* cells, int n) {
  show(name, shape, cells, n * sizeof *cells);
}
