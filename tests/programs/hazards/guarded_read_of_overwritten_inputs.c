// A recomputed element is not evaluated outside a condition without which its inputs have changed.
// Here that would divide by zero.
// output-not: const int share
#include "case.h"

#pragma stencil kernel scratch(share)
void divide(int n, int keeps, int* restrict divisor, int* restrict share, int* restrict total) {
  for (int i = 0; i < n; ++i) share[i] = 1000 / divisor[i] + 1;
  if (!keeps)
    for (int i = 0; i < n; ++i) divisor[i] = total[i] & 1;
  for (int i = 0; i < n; ++i) total[i] += keeps ? share[i] : 0;
}

int main(void) {
  int divisor[100], share[100], total[100] = {0};
  for (int keeps = 0; keeps < 2; ++keeps) {
    for (int i = 0; i < 100; ++i) divisor[i] = i + 1;
    divide(100, keeps, divisor, share, total);
    SHOW(total, 100);
  }
}
