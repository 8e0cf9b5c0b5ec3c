template <int N>
double twice(double x) {
  if constexpr (N == 0) {
    return x + 1;
  } else {
    return twice<N - 1>(x) * twice<N - 1>(x);
  }
}

#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    a[i] = twice<40>(a[i]);  // error: the limit of
  }
}
