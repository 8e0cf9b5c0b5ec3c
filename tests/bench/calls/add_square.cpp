#include "variant.h"

void add_square(int n, const double* a, const double* b, double* out);

void run(const int* sizes, const Field* fields) {
  add_square(sizes[0] * sizes[1], fields[1], fields[2], fields[0]);
}
