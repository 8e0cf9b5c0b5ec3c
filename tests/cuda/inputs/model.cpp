// Runs a small model with its arrays where the first argument says, and prints their hashes.
#include <stencil/device.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "case.h"

#pragma stencil kernel
void smooth(int steps, int nj, int ni, double* now, double* next) {
  for (int step = 0; step < steps; ++step) {
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i)
        next[j * ni + i] = 0.25 * (now[(j - 1) * ni + i] + now[(j + 1) * ni + i] +
                                   now[j * ni + i - 1] + now[j * ni + i + 1]);
    std::swap(now, next);
  }
  now[0] = next[ni + 1];
}

// The next launch needs the maximum, but the host does not.
#pragma stencil kernel
void normalise(int steps, int n, double* a) {
  for (int step = 0; step < steps; ++step) {
    double most = 0;
    for (int i = 0; i < n; ++i) most = a[i] > most ? a[i] : most;
    const double scale = 1.5 / most;
    for (int i = 0; i < n; ++i) a[i] = a[i] * a[i] * scale;
  }
}

#pragma stencil kernel
void shift(int n, const double* in, double* out) {
  for (int i = 1; i < n; ++i) out[i] = in[i - 1];
}

#pragma stencil kernel
void scale(int n, const double* factor, double* a, double* b) {
  for (int i = 0; i < n; ++i) a[i] *= *factor;
  for (int i = 0; i < n; ++i) b[i] *= *factor;
}

#pragma stencil kernel
void report(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] += 1;
  printf("%a\n", a[0]);
}

#pragma stencil kernel
void peak(int n, const double* a, double* result) {
  double most = 0;
  for (int i = n - 1; i >= 0; i -= 2) most = a[i] > most ? a[i] : most;
  *result = most;
}

#pragma stencil kernel
void mark(long rows, long stride, char* letters) {
  for (long j = 0; j < rows; ++j)
    for (int i = 0; i < 9; ++i) letters[j * stride + i] = char('a' + j + i);
}

#pragma stencil kernel
void count_large(int n, const double* a, int* counts) {
  for (int i = 0; i < n; ++i) counts[0] += a[i] > 1;
}

#pragma stencil kernel
void add_count(int n, const int& count, double* a) {
  for (int i = 0; i < n; ++i) a[i] += count;
}

#pragma stencil kernel
void spread_last(int n, const std::vector<double>& from, double* a) {
  const double last = *from.rbegin();
  for (int i = 0; i < n; ++i) a[i] = last;
}

constexpr int nj = 40, ni = 50, n = nj * ni;
constexpr size_t bytes = n * sizeof(double);

void run(int steps, double* a, double* b) {
  smooth(steps, nj, ni, a, b);
  normalise(steps, n, a);
}

// Memory that a program can read but the system cannot pin, as it cannot a driver's.
double* in_secret(const double* values) {
  const int file = syscall(SYS_memfd_secret, 0);
  void* block = file < 0 || ftruncate(file, bytes) != 0
                    ? MAP_FAILED
                    : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (block == MAP_FAILED) exit(77);
  return static_cast<double*>(memcpy(block, values, bytes));
}

// With GPUS=ABC in the environment, a is on GPU A and b on B, and C is current during the calls.
// A fourth letter enables peer access. The stream is that of the first GPU.
void use_gpu([[maybe_unused]] int role) {
#ifdef __global__
  const char* const gpus = getenv("GPUS");
  if (gpus) cudaSetDevice(gpus[role] - '0');
  if (gpus && role == 2 && gpus[3]) cudaDeviceEnablePeerAccess('1' - gpus[role], 0);
#endif
}

int main(int, char** argv) {
  const std::string place = argv[1], task = argv[2];
  double *a = field(n, 1), *b = field(n, 2);
  if (place == "secret") a = in_secret(a), b = in_secret(b);
  double *given_a = a, *given_b = b;
#ifdef __global__
  if (place == "device" || place == "managed") {
    for (double** given : {&given_a, &given_b}) {
      const double* values = *given;
      void* block = nullptr;
      use_gpu(given == &given_b);
      place == "device" ? cudaMalloc(&block, bytes) : cudaMallocManaged(&block, bytes);
      cudaMemcpy(block, values, bytes, cudaMemcpyHostToDevice);
      *given = static_cast<double*>(block);
    }
    if (place == "managed") a = given_a, b = given_b;
  }
  if (place == "pinned") cudaHostRegister(a, bytes, 0), cudaHostRegister(b, bytes, 0);
  if (place == "half-pinned") cudaHostRegister(a, bytes / 2, 0), cudaHostRegister(b, bytes / 2, 0);
  cudaStream_t stream = nullptr;
  cudaSetDevice(0);
  if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess)
    stencil_use_stream(stream);
#endif
  {
    use_gpu(0);
    const stencil::resident kept_a(place == "end" ? a + 2 * n / 3 : a,
                                   place == "resident" ? n : place == "start" ? 2 * n / 3 : place == "end" ? n / 3 : 0);
    use_gpu(1);
    const stencil::resident kept_b(b, place == "resident" ? n : 0);
    use_gpu(2);
    if (task == "shift") shift(n, given_a, given_b);
    if (task == "peak") peak(n, given_a, given_b);
    if (task == "far") {
      char* letters = static_cast<char*>(calloc((1L << 31) + 16, 1));
      mark(9, 1L << 28, letters);
      printf("%s %s\n", letters, letters + (1L << 31));
    }
    if (task == "count") {
      std::vector<int> counts(2);
      const stencil::resident kept(counts);
      count_large(n, a, counts.data());
      add_count(n, counts[0], b);
    }
    if (task == "last") {
      const std::vector<double> from(3, 0.5);
      const stencil::resident kept(from);
      spread_last(n, from, a);
    }
    if (task == "switch") {
      run(2, given_a, given_b);
      use_gpu(0);
      run(1, given_a, given_b);
#ifdef __global__
      cudaSetDevice(0);
#endif
      stencil_update_host(a + ni, ni * sizeof *a);
      SHOW(a + ni, ni);
    }
    if (task == "report") report(n, given_a);
    if (task == "factor") {
      run(1, given_a, given_b);
      scale(n - 1, given_a + n - 1, given_a, given_b);
    }
    if (task == "overlap") {
      run(2, given_a, given_b);
      shift(n, given_a, given_a);
      run(1, given_a, given_b);
    }
    if (task == "halo") {
      run(2, given_a, given_b);
      stencil_update_host(a + ni, ni * sizeof *a);
      for (int i = 0; i < ni; ++i) a[n - ni + i] = a[ni + i];
      stencil_update_device(a + n - ni, ni * sizeof *a);
      run(1, given_a, given_b);
    }
    if (atoi(task.c_str()) > 0) run(atoi(task.c_str()), given_a, given_b);
  }
#ifdef __global__
  if (place == "device") {
    stencil_wait();
    cudaMemcpy(a, given_a, bytes, cudaMemcpyDeviceToHost);
    cudaMemcpy(b, given_b, bytes, cudaMemcpyDeviceToHost);
  }
#endif
  SHOW(a, n);
  SHOW(b, n);
}
