#include "variant.h"

void heat(int steps, int nk, int nj, int ni, double alpha, double* now, double* next);

void run(const int* sizes, const Field* fields) {
  heat(sizes[0], sizes[1], sizes[2], sizes[3], 0.1, fields[0], fields[1]);
}
