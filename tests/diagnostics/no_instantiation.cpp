#pragma stencil kernel  // error: is not instantiated in this file
template <class Real>
void kernel(int n, Real* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
}
