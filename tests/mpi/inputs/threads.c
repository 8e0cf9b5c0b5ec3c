// Prints how many threads a kernel would start, and how many cores there are. With an argument, the
// program starts MPI itself, without threads.
#include <omp.h>
#include <stencil/mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc > 1) MPI_Init(&argc, &argv);
  stencil_use_ranks(MPI_COMM_WORLD);
  stencil_learn_thread_level();
  printf("%d %d\n", stencil_threads(), omp_get_num_procs());
  if (argc > 1) MPI_Finalize();
}
