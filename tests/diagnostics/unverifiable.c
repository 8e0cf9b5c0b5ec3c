#ifndef LEVEL
#define LEVEL 1
#endif
static double level(void) { return LEVEL; }
#undef LEVEL

#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = level();  // error: 'LEVEL' is redefined before the nest
}
