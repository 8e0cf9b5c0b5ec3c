// Flat offsets that stay at the centre on an edge are a stencil.
// expect: parallel
// cuda: sequential
#include "case.h"

#pragma stencil kernel
void conduct(int nz, int ny, int nx, const double* in, double* out) {
  for (int z = 0; z < nz; z++)
    for (int y = 0; y < ny; y++)
      for (int x = 0; x < nx; x++) {
        int here = x + y * nx + z * nx * ny;
        int left = x == 0 ? here : here - 1;
        int back = y == ny - 1 ? here : here + nx;
        int down = z == 0 ? here : here - nx * ny;
        out[here] = 0.25 * (in[here] + in[left] + in[back] + in[down]);
      }
}

int main(void) {
  FOR_EACH_SHAPE {
    double* out = field(n, 2);
    conduct(nk, nj, ni, field(n, 1), out);
    SHOW(out, n);
  }
}
