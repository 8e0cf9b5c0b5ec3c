#include "variant.h"

extern "C" void jacobi(int steps, int nj, int ni, double* a, double* b);

void run(const int* sizes, const Field* fields) {
  jacobi(sizes[0], sizes[1], sizes[2], fields[0], fields[1]);
}
