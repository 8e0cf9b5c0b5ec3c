// A column array is not private if a column reads deeper than it stored, whatever the depth is
// called.
// cuda: fallback
#include "case.h"

#pragma stencil kernel
void deeper(int nk, int n, const int* depth, int* other, double* t) {
  for (int round = 0; round < 2; ++round) {
    double* one_more = new double[nk + 1]();
    double* neighbour = new double[nk + 1]();
    double* raised = new double[nk + 1]();
    double* stored = new double[nk + 1]{};
    for (int i = 1; i < n; ++i) {
      const int kb = depth[i];
      for (int k = 0; k < kb; ++k) one_more[k] = t[k * n + i];
      t[i] += one_more[kb];
    }
    for (int i = 1; i < n; ++i) {
      for (int k = 0; k < depth[i]; ++k) neighbour[k] = t[k * n + i];
      for (int k = 0; k < depth[i - 1]; ++k) t[i] += neighbour[k];
    }
    for (int i = 1; i < n; ++i) {
      int kb = depth[i];
      for (int k = 0; k < kb; ++k) raised[k] = t[k * n + i];
      kb = nk;
      for (int k = 0; k < kb; ++k) t[i] -= 0.1 * raised[k];
    }
    for (int i = 1; i < n; ++i) {
      for (int k = 0; k < depth[i]; ++k) stored[k] = t[k * n + i];
      other[i] = nk;  // The caller passes one array for both.
      for (int k = 0; k < depth[i]; ++k) t[i] -= 0.1 * stored[k];
    }
    delete[] one_more;
    delete[] neighbour;
    delete[] raised;
    delete[] stored;
  }
}

int main() {
  FOR_EACH_SHAPE {
    double* t = field(n, 1);
    int* depth = (int*)calloc(nj * ni, sizeof(int));
    for (int p = 0; p < nj * ni; ++p) depth[p] = (p * 5) % (nk + 1);
    deeper(nk, nj * ni, depth, depth, t);
    SHOW(t, n);
    free(t), free(depth);
  }
}
