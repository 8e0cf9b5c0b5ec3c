// Knows nothing of MPI, and unloads the library whose kernel has started it.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  double a[4][4] = {{0, 5, 5, 0}}, b[4][4] = {{0, 5, 5, 0}};
  void* library = dlopen(argv[argc - 1], RTLD_NOW);
  void (*jacobi)(int, int, int, void*, void*) = dlsym(library, "jacobi");
  jacobi(1, 4, 4, a, b);
  dlclose(library);
  printf("%g\n", b[1][1]);
}
