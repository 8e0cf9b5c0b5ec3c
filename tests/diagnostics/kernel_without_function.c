#pragma stencil kernel  // error: just before a function definition
void declared(int n);

void defined(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
}
