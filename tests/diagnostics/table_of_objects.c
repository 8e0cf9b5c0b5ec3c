#pragma stencil kernel
void kernel(int n, double** rows) {
  for (int i = 0; i < n; ++i) {
    rows[i][0] = 0;  // error: 'rows' is an array of structs or of pointers
  }
}
