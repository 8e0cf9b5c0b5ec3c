#include "variant.h"

extern "C" void sor(int sweeps, int nj, int ni, double omega, double h2, double* rhs, double* p);

void run(const int* sizes, const Field* fields) {
  sor(sizes[0], sizes[1], sizes[2], 1.5, 0.01, fields[1], fields[0]);
}
