// With GPU_AWARE=1 in the environment, makes MPI take the stand-in's device memory and nothing else.
// Like a real one, it copies in a stream of its own, and so does not wait for the program's work.
#pragma once
#include <cuda_runtime.h>
#define OMPI_SKIP_MPICXX 1
#include <mpi.h>

#include <cstdlib>
#include <list>
#include <vector>

struct Message {
  void* target;  // Null if it is sent.
  std::vector<char> bytes;
};
static std::list<Message> under_way;

extern "C" int MPIX_Query_cuda_support() { return std::getenv("GPU_AWARE") != nullptr; }

static void copy_apart(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  cudaStream_t own;
  cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
  if (cudaMemcpyAsync(to, from, bytes, kind, own) != cudaSuccess) std::abort();
  cudaStreamSynchronize(own);
}

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (!MPIX_Query_cuda_support()) return PMPI_Isend(data, count, type, to, tag, comm, request);
  char* const copy = under_way.emplace_back(nullptr, std::vector<char>(count)).bytes.data();
  copy_apart(copy, data, count, cudaMemcpyDeviceToHost);
  return PMPI_Isend(copy, count, type, to, tag, comm, request);
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (MPIX_Query_cuda_support())
    data = under_way.emplace_back(data, std::vector<char>(count)).bytes.data();
  return PMPI_Irecv(data, count, type, from, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[]) {
  const int status = PMPI_Waitall(count, requests, statuses);
  for (const auto& [target, bytes] : under_way)
    if (target) copy_apart(target, bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
  under_way.clear();
  return status;
}
