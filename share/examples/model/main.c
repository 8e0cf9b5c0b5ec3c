// Lets a drop of heat spread for some steps, and prints what is left at its place.
#include <stdio.h>
#include <stdlib.h>

#include "diffuse.h"

enum { size = 256, middle = size / 2 * (size + 1) };
static double a[size * size], b[size * size];

int main(int argc, char** argv) {
  const int steps = argc > 1 ? atoi(argv[1]) : 10;
  a[middle] = 1;
  for (int step = 0; step < steps; ++step) {
    diffuse(size, size, a, b);
    diffuse(size, size, b, a);
  }
  printf("%.6f\n", a[middle]);
}
