double unseen(double*);

// The short loop gets no kernel, which would be entered at each point. That is no error.
#pragma stencil kernel
void kernel(int n, const double* q, double* out) {
  for (int i = 0; i < n; ++i) {
    double state[3];
    for (int v = 0; v < 3; ++v) state[v] = q[v * n + i];
    out[i] = unseen(state);  // warning: the body of 'unseen' is not visible
  }
}
