// Calls a kernel on the kind of memory that the argument names, and prints its first result.
#include <cstdio>
#include <string>

#pragma stencil kernel
static void add(int nj, int ni, const double* in, double* out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j * ni + i] = in[j * ni + i] + 1;
}

#ifdef __CUDACC__
int main(int, char** arguments) {
  const std::string way = arguments[1];
  const int nj = way == "tall" ? 600000 : N, ni = 2;
  const unsigned long bytes = sizeof(double) * (2 * nj * ni + 1);
  void* memory = nullptr;
  if (way == "host")
    memory = calloc(bytes, 1);
  else if (way.ends_with("device"))
    cudaMalloc(&memory, bytes);
  else
    cudaMallocManaged(&memory, bytes);
  double *in = static_cast<double*>(memory), value = 6;
  double* out = in + (way.starts_with("overlap") ? 1 : nj * ni);
  if (way == "other device") cudaSetDevice(1);
  if (way == "host") *in = value;
  if (way != "host") cudaMemcpy(in, &value, sizeof value, cudaMemcpyHostToDevice);
  add(nj, ni, in, out);
  if (way == "host") value = *out;
  if (way != "host") cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%g\n", value);
}
#endif
