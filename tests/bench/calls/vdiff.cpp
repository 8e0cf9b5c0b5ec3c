#include "variant.h"

extern "C" void vdiff(int nk, int nj, int ni, double dt, double* kappa, double* dz, double* temp);

void run(const int* sizes, const Field* fields) {
  vdiff(sizes[0], sizes[1], sizes[2], 0.3, fields[1], fields[2], fields[0]);
}
