#include "variant.h"

void vadv(int nk, int nj, int ni, double dtr, const double* u_stage, const double* wcon,
          const double* u_pos, const double* utens, double* utens_stage);

void run(const int* sizes, const Field* fields) {
  vadv(sizes[0], sizes[1], sizes[2], 3.0, fields[1], fields[2], fields[3], fields[4], fields[0]);
}
