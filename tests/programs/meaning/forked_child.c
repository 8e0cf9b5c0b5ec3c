// A child that is forked after a kernel has run can call kernels too.
// expect: parallel
// cuda: fallback
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

#pragma stencil kernel
void smooth(int n, const double* a, double* out) {
  for (int i = 1; i < n - 1; ++i) out[i] = a[i - 1] + a[i + 1];
}

int main(void) {
  const int n = 1000000;
  double *a = field(n, 1), *out = field(n, 2);
  smooth(n, a, out);
  if (fork() == 0) {
    alarm(5);
    smooth(n, out, a);
    SHOW(a, n);
    exit(0);
  }
  int status;
  wait(&status);
  printf("the child %s\n", WIFSIGNALED(status) ? "hung" : "finished");
}
