#include "variant.h"

extern "C" void hdiff(int nk, int nj, int ni, double* in, double* coeff, double* out, double* lap,
                      double* flx, double* fly);

void run(const int* sizes, const Field* fields) {
  hdiff(sizes[0], sizes[1], sizes[2], fields[1], fields[2], fields[0], fields[3], fields[4],
        fields[5]);
}
