// Loops that take their offsets from constant tables are written out, and become stencils.
// expect: parallel
// explain: the k loop is written out, with the entries of its tables
// output: q_5 = f[c + 5L * ny * nx - nx - 1]
// output-not: dx[2] = 1
#include "case.h"

enum { Q = 9, BACK = -1 };
static const int c[Q][2] = {{0}, {1}, {0, 1}, {BACK}, {0, BACK}, {1, 1}, {BACK, 1}, {-1, -1}, {1, -1}};
static const unsigned char opposite[] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const double weight[Q] = {.44, .11, .11, .11, .11, .03, .03, .03, .03};
#define AT(k, y, x) (((k) * ny + (y)) * nx + (x))

#pragma stencil kernel
void stream_and_collide(int steps, int ny, int nx, double* f, double* g, const double* wall) {
  int t, x, y, k;
  double q[Q], rho, ux;
  for (t = 0; t < steps; t++) {
    for (y = 1; y < ny - 1; y++)
      for (x = 1; x < nx - 1; x++) {
        for (k = 0; k < Q; k++) q[k] = f[AT(k, y - c[k][1], x - c[k][0])];
        if (wall[y * nx + x] > 0.7)
          for (k = 0; k < Q; k++) q[k] = f[AT(opposite[k], y, x)];
        rho = ux = 0;
        for (k = 0; k < Q; k++) rho += q[k], ux += c[k][0] * q[k];
        for (k = 0; k < Q; k++) g[AT(k, y, x)] = 0.5 * q[k] + weight[k] * (rho + c[k][0] * ux);
      }
    double* old = f;
    f = g;
    g = old;
  }
}

enum { NY = 18, NX = 21 };

#pragma stencil kernel
void periodic(const double in[NY][NX], double out[NY][NX]) {
  const long dy[] = {1, -1, 0, 0}, dx[4] = {[2] = 1, -1};
  for (int y = 0; y < NY; y++)
    for (int x = 0; x < NX; x++)
      for (int k = 0; k < 4; k++) {
        const int step = dx[k];
        out[y][x] += in[(y + dy[k] + NY) % NY][(x + step + NX) % NX] * (step ? 6 * step : 0.5);
      }
}

// The components of a padded field.
#pragma stencil kernel
void components(int ny, int nx, double* u) {
  for (int y = 0; y < ny; y++)
    for (int x = 0; x < nx; x++)
      u[(2 * (ny + 2) + y + 1) * nx + x] =
          u[(y + 2) * nx + x] - u[(ny + 2 + y) * nx + x];
}

int main(void) {
  for (int ny = 1; ny < 100; ny = 3 * ny + 1) {
    const int nx = 37, n = Q * ny * nx;
    double *f = field(n, 1), *g = field(n, 2), *wall = field(ny * nx, 3);
    stream_and_collide(3, ny, nx, f, g, wall);
    components(ny, nx, f);
    SHOW(f, n);
    SHOW(g, n);
  }
  double *in = field(NY * NX, 4), *out = field(NY * NX, 5);
  periodic((void*)in, (void*)out);
  SHOW(out, NY * NX);
}
