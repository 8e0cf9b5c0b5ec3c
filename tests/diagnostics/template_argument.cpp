#pragma stencil kernel  // error: the template argument for 'Field' cannot be named
template <class Field>
void kernel(int n, Field& a) {
  for (int i = 0; i < n; ++i) a.values[i] = 0;
}

struct Later {
  double* values;
};
template void kernel(int, Later&);
