// expect: parallel
// output: cells[j * nx + i].speeds[
// Members of items, member arrays, pointers to an item, whole copies and swaps.
#include "case.h"

typedef struct {
  double x, y;
  struct {
    double u, v;
  } speed;
} Particle;
typedef struct {
  double speeds[3];
} Cell;

#pragma stencil kernel
void push(int n, Particle* p, double dt) {
  for (int i = 0; i < n; ++i) {
    Particle* one = &p[i];
    one->x += dt * one->speed.u;
    p[i].y += dt * (p + i)->speed.v;
  }
}

// The stores never meet the reads, even in one array.
#pragma stencil kernel
void slope(int n, const Particle* from, Particle* to) {
  for (int i = 1; i < n - 1; ++i) to[i].y = from[i + 1].x - from[i - 1].x + from[0].x;
}

#pragma stencil kernel
void carry(int n, Particle* p) {
  for (int i = 1; i < n; ++i) p[i].x = 0.5 * p[i - 1].x + p[i].y;
}

#pragma stencil kernel
void copy(int n, const Cell* from, Cell* to) {
  for (int i = 0; i < n; ++i) to[i] = from[i];
}

#pragma stencil kernel
void stream(int steps, int ny, int nx, Cell* cells, Cell* next) {
  for (int t = 0; t < steps; ++t) {
    for (int j = 1; j < ny - 1; ++j)
      for (int i = 1; i < nx - 1; ++i) {
        double density = 0;
        for (int k = 0; k < 3; ++k) density += cells[j * nx + i].speeds[k];
        next[j * nx + i].speeds[0] = density / 3;
        next[j * nx + i].speeds[1] = cells[j * nx + i - 1].speeds[1];
        next[j * nx + i].speeds[2] = cells[(j + 1) * nx + i].speeds[2];
      }
    Cell* spare = cells;
    cells = next;
    next = spare;
  }
}

static Particle grid[40][50];

#pragma stencil kernel
void on_grid(void) {
  for (int j = 0; j < 40; ++j)
    for (int i = 0; i < 50; ++i) grid[j][i].x = j + i;
  for (int j = 1; j < 40; ++j)
    for (int i = 0; i < 50; ++i) grid[j][i].y = grid[j - 1][i].x + grid[0][0].x;
}

int main(void) {
  FOR_EACH_SHAPE {
    Particle* p = (Particle*)field(4 * n, 1);
    Particle* q = (Particle*)field(4 * n, 2);
    Cell* a = (Cell*)field(3 * n, 3);
    Cell* b = (Cell*)field(3 * n, 4);
    push(n, p, 0.25);
    slope(n, p, q);
    slope(n, p, p);
    carry(n, q);
    stream(3, nk * nj, ni, a, b);
    SHOW(a, n);
    copy(n, b, a);
    copy(n, a, a);
    SHOW(p, n), SHOW(q, n), SHOW(a, n), SHOW(b, n);
    free(p), free(q), free(a), free(b);
  }
  push(0, NULL, 1);
  on_grid();
  SHOW(grid, 40);
}
