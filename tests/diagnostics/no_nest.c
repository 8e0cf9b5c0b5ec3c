#pragma stencil kernel  // error: 'kernel' has no loop nest
void kernel(int n, double* a) {
  a[n] = 0;
}
