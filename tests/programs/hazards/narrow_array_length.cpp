// A work array's length is the value after its conversion to a narrow type.
#include <vector>

#include "case.h"

#pragma stencil kernel
void reverse(int n, int rounds, double* a) {
  for (int round = 0; round < rounds; ++round) {
    const unsigned char length = -n;
    std::vector<double> first(length);
    double* second = new double[length];
    for (int i = 0; i < length; ++i) first[i] = a[i];
    for (int i = 0; i < length; ++i) second[i] = first[length - 1 - i] + 1;
    for (int i = 0; i < length; ++i) a[i] *= second[length - 1 - i] - first[i / 2];
    delete[] second;
  }
}

// Each thread has an array of that length.
#pragma stencil kernel
void columns(int n, int count, double* a) {
  for (int i = 0; i < count; ++i) {
    const unsigned char length = -n;
    std::vector<double> column(length);
    for (int k = 0; k < length; ++k) column[k] = a[i] + k;
    for (int k = 0; k < length; ++k) a[i] += 0.001 * column[length - 1 - k];
  }
}

int main() {
  double* a = field(256, 1);
  for (const int n : {1, 56, 256, -300}) reverse(n, 2, a);
  SHOW(a, 256);
  for (const int n : {1, 56, 256, -300}) columns(n, 256, a);
  SHOW(a, 256);
  free(a);
}
