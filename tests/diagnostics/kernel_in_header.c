// The file includes itself, so that the message is about a line of its own.
#ifndef INCLUDED
#define INCLUDED
#include "kernel_in_header.c"
#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
}
#else
#pragma stencil kernel  // warning: a kernel in an included file is not translated
void included(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
}
#endif
