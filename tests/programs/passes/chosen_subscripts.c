// A subscript that is chosen among neighbours gives a choice of elements, which reads only one.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0
// output: choice ? q[
// explain: the z loop, with the next 1, is shared among threads
// output: const int around =
#include "case.h"

// At each end the flow points inwards, so that the other neighbour, outside the array, is not read.
#pragma stencil kernel
void upwind(int nj, int ni, const double* u, const double* q, double* flux) {
  int from, behind;
  for (int j = 0; j < nj; j++)
    for (int i = 0; i < ni; i++) {
      if (u[j * ni + i] > 1) from = i - 1, behind = i;
      else from = i, behind = i + 1;
      const int own = q[j * ni + i] < 1 ? j : nj - 1 - j;
      flux[j * ni + i] = u[j * ni + i] * (q[j * ni + from] + (i < ni - 1 ? q[own * ni + behind] : 0));
    }
}

#pragma stencil kernel
void clamped(int nz, int ny, int nx, const double* in, double* out) {
  for (int z = 0; z < nz; z++)
    for (int y = 0; y < ny; y++)
      for (int x = 0; x < nx; x++) {
        int here = x + y * nx + z * nx * ny;
        int left = x == 0 ? here : here - 1;
        int back = y == ny - 1 ? here : here + nx;
        int down = z == 0 ? here : here - nx * ny;
        out[here] += 0.25 * (in[here] + in[left] + in[back] + in[down]);
      }
}

// The flow points inwards at the edges, and the three arrays lie end to end.
#pragma stencil kernel
void inwards(int nj, int ni, const double* restrict v, const double* restrict q, double* restrict f) {
  for (int j = 0; j < nj; j++)
    for (int i = 0; i < ni; i++) {
      const int c = j * ni + i, from = v[c] > 0 ? c - ni : c;
      f[c] = v[c] * q[from];
    }
}

static int fate(int alive, int around) {
  if (around < 1 || around > 2) return 0;
  return around == 2 ? 1 : alive;
}

#pragma stencil kernel
void live(int n, const int* now, int* next) {
  for (int c = 2; c < n - 1; c++) next[c] = fate(now[c], now[c - 2] + now[c - 1] + now[c + 1]);
}

int main(void) {
  FOR_EACH_SHAPE {
    // The spare elements keep the boxes of two arrays from meeting.
    double *u = field(n + 4, 1), *q = field(n, 2), *flux = field(n + 4, 3);
    int *now = (int*)calloc(n + 1, sizeof(int)), *next = (int*)calloc(n + 1, sizeof(int));
    for (int c = 0; c < n; c++) now[c] = u[c] > 1;
    for (int j = 0; j < nk * nj; j++) u[j * ni] = 0.5;
    upwind(nk * nj, ni, u, q, flux + 2);
    clamped(nk, nj, ni, q, flux + 2);
    live(n, now, next);
    double* all = field(3 * n, 4);
    for (int i = 0; i < ni && n > 0; i++) all[2 * n + i] = -1;
    inwards(nk * nj, ni, all + 2 * n, all + n, all);
    SHOW(all, n);
    SHOW(flux, n + 4);
    SHOW(next, n);
  }
}
