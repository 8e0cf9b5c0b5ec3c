// The first value that is out of range decides the message and the status, whichever thread meets it.
#include <stdio.h>
#include <stdlib.h>

static void farewell(void) { puts("handler"); }

#pragma stencil kernel
void invert(int n, const double* in, double* out) {
  for (int i = 0; i < n; ++i) {
    if (in[i] == 0) {
      fprintf(stderr, "a \"zero\"\nwas met\n");
      exit(3);
    }
    if (in[i] < 0) {
      puts("negative");
      exit(4);
    }
    out[i] = 1 / in[i];
  }
}

int main(int argc, char** argv) {
  enum { n = 400000 };
  static double in[n], out[n];
  for (int i = 0; i < n; ++i) in[i] = 1;
  in[atoi(argv[argc - 2])] = 0, in[atoi(argv[argc - 1])] = -1;
  atexit(farewell);
  invert(n, in, out);
  puts("went on");
}
