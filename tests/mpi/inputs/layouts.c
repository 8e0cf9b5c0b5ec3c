// Kernels with arrays of structs, periodic stores and grids of two resolutions. Without an argument
// they get whole arrays. With two they get blocks, and those are the halos of the coarse and the
// fine ones.
#include <string.h>

#include "case.h"

#define AT(j, i) ((j) * ni + (i))
#define FINE(j, i) ((j) * (2 * ni) + (i))
#define EACH(margin)                           \
  for (int j = margin; j < nj - (margin); ++j) \
    for (int i = margin; i < ni - (margin); ++i)

typedef struct {
  double depth;
  float flux[3];
  int wet;
} cell;

#pragma stencil kernel
void members(int steps, int nj, int ni, cell* a, double* b) {
  for (int t = 0; t < steps; ++t) {
    EACH(1) {
      b[AT(j, i)] = a[AT(j - 1, i)].depth + a[AT(j, i + 1)].flux[2] * a[AT(j + 1, i)].wet;
      a[AT(j, i)].flux[0] += a[AT(j, i - 1)].depth;
    }
    EACH(0) {
      a[AT(j, i)].depth = 0.5 * b[AT(j, i)] + a[AT((j + 1) % nj, i)].flux[0];
      for (int k = 1; k < 3; ++k) a[AT(j, i)].flux[k] *= 0.75f;
    }
}
}

#pragma stencil kernel
void whole_items(int nj, int ni, cell from[nj][ni], cell to[nj][ni]) {
  EACH(1) to[j][i] = from[j + 1][i - 1];
}

#pragma stencil kernel
void push(int nj, int ni, const double* a, double* b, double* c) {
  EACH(0) {
    const double x = a[AT(j, i)] * a[AT(j, i)] + j;
    b[AT((j + 1) % nj, (i + ni - 1) % ni)] = x;
    c[AT(j == 0 ? nj - 1 : j - 1, i)] += x;
  }
}

// The sweep fills the ghost cells on its way, some of them only where the data says so.
#pragma stencil kernel
void with_ghosts(int nj, int ni, const double* a, double* b) {
  EACH(0) b[AT(j, i)] *= 0.5;
  EACH(1) {
    const double x = a[AT(j, i - 1)] - a[AT(j + 1, i)];
    b[AT(j, i)] = x;
    if (i == 1) b[AT(j, ni - 1)] = x;
    if (j == nj - 2 && x > 0) b[AT(0, i)] = x;
  }
}

// Periodic along i, and mirrored along j. The sizes count the ghost cells.
#pragma stencil kernel
void fill_ghosts(int width, int nj, int ni, double* a) {
  for (int j = width; j < nj - width; ++j)
    for (int g = 0; g < width; ++g) {
      a[AT(j, g)] = a[AT(j, ni - 2 * width + g)];
      a[AT(j, ni - width + g)] = a[AT(j, width + g)];
    }
  for (int g = 0; g < width; ++g)
    for (int i = 0; i < ni; ++i) {
      a[AT(width - 1 - g, i)] = a[AT(width + g, i)];
      a[AT(nj - width + g, i)] = -a[AT(nj - width - 1 - g, i)];
    }
}

#pragma stencil kernel
double coarsen(int nj, int ni, const double* fine, double* coarse) {
  double most = 0;
  EACH(1) {
    coarse[AT(j, i)] = fine[FINE(2 * j - 1, 2 * i)] + fine[FINE(2 * j, 2 * i + 1)] +
                       fine[FINE(2 * j + 1, 2 * i + 2)];
    if (coarse[AT(j, i)] > most) most = coarse[AT(j, i)];
  }
  return most;
}

#pragma stencil kernel
void refine(int nj, int ni, const double* coarse, double* fine) {
  EACH(1) {
    fine[FINE(2 * j, 2 * i)] += coarse[AT(j - 1, i - 1)];
    fine[FINE(2 * j, 2 * i + 1)] += coarse[AT(j - 1, i + 1)];
    fine[FINE(2 * j + 1, 2 * i)] += coarse[AT(j + 1, i - 1)];
    fine[FINE(2 * j + 1, 2 * i + 1)] += coarse[AT(j + 1, i + 1)];
  }
}

#pragma stencil kernel
void average(int nj, int ni, const double* fine, double* coarse) {
  EACH(0) {
    double sum = 0;
    for (int c = 0; c < 4; ++c) sum += fine[FINE(2 * j + (c >> 1), 2 * i + (c & 1))];
    coarse[AT(j, i)] = sum / 4;
  }
}

// Down and up again, with loops over the fine grid.
#pragma stencil kernel
void two_grids(int nj, int ni, double* coarse, double* fine) {
  for (int j = 0; j < 2 * nj; j += 2)
    for (int i = 0; i < 2 * ni; i += 2) coarse[AT(j / 2, i / 2)] = fine[FINE(j + 1, i)];
  for (int j = 0; j < 2 * nj - 1; ++j)
    for (int i = 0; i < 2 * ni; ++i) fine[FINE(j, i)] -= coarse[AT((j + 1) / 2, i >> 1)];
}

#ifdef ON_RANKS
#include <stencil/domain.h>

// The rank's own part of the array, with something in the halos that would show.
static void* share(const stencil_domain* domain, void* whole, size_t element, int halo) {
  if (!domain) return whole;
  char* block = stencil_create_block(domain, element, halo);
  const stencil_layout layout = stencil_layout_of(block);
  memset(block, 0x55, element * layout.length[0] * layout.length[1]);
  for (long j = layout.first[0]; j < layout.end[0]; ++j)
    for (long i = layout.first[1]; i < layout.end[1]; ++i)
      memcpy(block + element * stencil_offset(&layout, (long[]){j, i}),
             (char*)whole + element * (j * layout.size[1] + i), element);
  return block;
}

static void collect(const stencil_domain* domain, const void* block, void* whole) {
  for (int root = 0; domain && root < domain->count; ++root) stencil_gather(block, whole, root);
}
#define DOMAIN(nj, ni) (argc > 1 ? stencil_create_domain(MPI_COMM_WORLD, 2, (long[]){nj, ni}, 0) : 0)
#else
#define share(domain, whole, element, halo) (whole)
#define collect(domain, block, whole)
#define DOMAIN(nj, ni) 0
#endif

#define FIELD(type, name, grid, values) \
  type *name##_whole = values, *name = share(grid, name##_whole, sizeof(type), grid##_halo)
#define CHECK(name, grid, count) \
  collect(grid, name, name##_whole); \
  SHOW(name##_whole, count)

static cell* cells(int n, int seed) {
  const double* values = field(n, seed);
  cell* all = calloc(n, sizeof(cell));
  for (int c = 0; c < n; ++c) all[c] = (cell){values[c], {c, 1 / values[c], c % 5}, c % 3};
  return all;
}

int main(int argc, char** argv) {
  const int grid_halo = argc > 2 ? atoi(argv[1]) : 0, fine_grid_halo = argc > 2 ? atoi(argv[2]) : 0;
  const int sizes[][2] = {{13, 17}, {7, 6}, {3, 4}, {1, 1}};
  for (int s = 0; s < (argc > 1 ? 2 : 4); ++s) {
    const int nj = sizes[s][0], ni = sizes[s][1], n = nj * ni;
    const void *grid = DOMAIN(nj, ni), *fine_grid = DOMAIN(2 * nj, 2 * ni);
    FIELD(double, a, grid, field(n, 1));
    FIELD(double, b, grid, field(n, 2));
    FIELD(double, c, grid, field(n, 3));
    FIELD(double, fine, fine_grid, field(4 * n, 4));
    FIELD(cell, p, grid, cells(n, 5));
    FIELD(cell, q, grid, cells(n, 6));
    members(3, nj, ni, p, a);
    CHECK(p, grid, n);
    whole_items(nj, ni, (void*)p, (void*)q);
    CHECK(q, grid, n);
    push(nj, ni, a, b, c);
    CHECK(b, grid, n);
    CHECK(c, grid, n);
    with_ghosts(nj, ni, c, a);
    CHECK(a, grid, n);
    fill_ghosts(nj > 3 ? 2 : nj / 2, nj, ni, b);
    CHECK(b, grid, n);
    printf("%a\n", coarsen(nj, ni, fine, c));
    CHECK(c, grid, n);
    refine(nj, ni, b, fine);
    CHECK(fine, fine_grid, 4 * n);
    average(nj, ni, fine, b);
    CHECK(b, grid, n);
    two_grids(nj, ni, a, fine);
    CHECK(a, grid, n);
    CHECK(fine, fine_grid, 4 * n);
  }
}
