#include "variant.h"

void hdiff(int nk, int nj, int ni, const double* in, const double* coeff, double* out);

void run(const int* sizes, const Field* fields) {
  hdiff(sizes[0], sizes[1], sizes[2], fields[1], fields[2], fields[0]);
}
