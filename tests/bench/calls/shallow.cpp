#include "variant.h"

extern "C" void shallow(int nj, int ni, double dt, double rdx, double g, double f, double nu,
                        double* h, double* u, double* v, double* fu, double* fv, double* vort,
                        double* pv, double* head, double* dvg, double* du, double* dv, double* dh);

void run(const int* sizes, const Field* fields) {
  shallow(sizes[0], sizes[1], 0.001, 0.8, 9.81, 0.1, 0.3, fields[0], fields[1], fields[2],
          fields[3], fields[4], fields[5], fields[6], fields[7], fields[8], fields[9], fields[10],
          fields[11]);
}
