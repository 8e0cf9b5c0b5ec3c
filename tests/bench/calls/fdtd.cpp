#include "variant.h"

extern "C" void fdtd(int steps, int ny, int nx, double ce, double ch, const double* signal,
                     double* ex, double* ey, double* hz);

void run(const int* sizes, const Field* fields) {
  fdtd(sizes[0], sizes[1], sizes[2], 0.5, 0.7, fields[3], fields[0], fields[1], fields[2]);
}
