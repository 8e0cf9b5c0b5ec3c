// bench NI NJ NK [ROUNDS]
//
// Times each workload on device pointers, beside one naive kernel for each of its nests, a copy
// within the device, and GridTools. They take turns, and the medians are printed.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <vector>

#include "gridtools.h"

void hdiff(int nk, int nj, int ni, const double* in, const double* coeff, double* out);
extern "C" void naive_hdiff(int nk, int nj, int ni, double* in, double* coeff, double* out,
                            double* lap, double* flx, double* fly);
using Advection = void(int nk, int nj, int ni, double dtr, const double* u_stage,
                       const double* wcon, const double* u_pos, const double* utens,
                       double* utens_stage);
Advection vadv, naive_vadv;
using Heat = void(int steps, int nk, int nj, int ni, double alpha, double* now, double* next);
Heat heat, naive_heat;
using Map = void(int n, const double* a, const double* b, double* out);
Map add_square, naive_add_square;

namespace {

using Run = std::function<void()>;

struct Workload {
  const char* name;
  int compulsory_fields;  // Each counts once if it is read, and once if it is written.
  double target;          // Of the copy's bandwidth.
  Run tuned;
  Run naive;
};

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "bench: %s\n", cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

// The first two are the only ones that a workload's results are in.
class Fields {
 public:
  explicit Fields(size_t points) : points_(points) {
    for (size_t n = 0; n < fields_.size(); ++n) {
      check(cudaMalloc(reinterpret_cast<void**>(&fields_[n]), bytes()));
      fill(n);
    }
  }

  double* operator[](size_t n) const { return fields_[n]; }
  const std::vector<double*>& all() const { return fields_; }
  size_t bytes() const { return points_ * sizeof(double); }

  std::vector<double> results_of(const Run& run) const {
    std::vector<double> results(2 * points_);
    for (const size_t n : {0, 1}) fill(n);
    run();
    for (const size_t n : {0, 1})
      check(cudaMemcpy(&results[n * points_], fields_[n], bytes(), cudaMemcpyDeviceToHost));
    return results;
  }

 private:
  void fill(size_t n) const {
    std::mt19937_64 engine(n);
    std::vector<double> values(points_);
    for (double& value : values) value = std::uniform_real_distribution(0.5, 1.5)(engine);
    check(cudaMemcpy(fields_[n], values.data(), bytes(), cudaMemcpyHostToDevice));
  }

  size_t points_;
  std::vector<double*> fields_ = std::vector<double*>(6);
};

// The stencils for GridTools order their arithmetic in their own way.
bool are_close(const std::vector<double>& ours, const std::vector<double>& theirs) {
  return std::equal(ours.begin(), ours.end(), theirs.begin(), [](double one, double other) {
    return std::abs(one - other) <= 1e-10 * std::max(std::abs(one), 1.0);
  });
}

// Several calls in a row, so that the one wait counts for little.
double seconds_for(const Run& run) {
  constexpr int calls = 10;
  check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) run();
  check(cudaDeviceSynchronize());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

std::vector<double> medians(const std::vector<Run>& runs, int rounds) {
  std::vector<std::vector<double>> times(runs.size());
  for (int round = 0; round < rounds; ++round)
    for (size_t n = 0; n < runs.size(); ++n) times[n].push_back(seconds_for(runs[n]));
  std::vector<double> result;
  for (std::vector<double>& own : times) {
    std::sort(own.begin(), own.end());
    result.push_back(own[own.size() / 2]);
  }
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  const auto number = [&](int n, int otherwise) {
    return n < argc ? std::atoi(argv[n]) : otherwise;
  };
  const int ni = number(1, 0), nj = number(2, 0), nk = number(3, 0), rounds = number(4, 21);
  if (std::min({ni, nj, nk, rounds}) < 1 || 1.0 * ni * nj * nk > 0x7fffffff) {
    std::fprintf(stderr, "usage: bench NI NJ NK [ROUNDS], with fewer than 2^31 points\n");
    return EXIT_FAILURE;
  }
  const int points = nk * nj * ni;
  const Fields f(points);
  constexpr int steps = 4;
  const std::vector<Workload> workloads = {
      {"hdiff", 3, 0.85, [&] { hdiff(nk, nj, ni, f[1], f[2], f[0]); },
       [&] { naive_hdiff(nk, nj, ni, f[1], f[2], f[0], f[3], f[4], f[5]); }},
      {"vadv", 6, 0.65, [&] { vadv(nk, nj, ni, 3, f[1], f[2], f[3], f[4], f[0]); },
       [&] { naive_vadv(nk, nj, ni, 3, f[1], f[2], f[3], f[4], f[0]); }},
      {"heat", 2 * steps, 0.85, [&] { heat(steps, nk, nj, ni, 0.1, f[0], f[1]); },
       [&] { naive_heat(steps, nk, nj, ni, 0.1, f[0], f[1]); }},
      {"add_square", 3, 0.85, [&] { add_square(points, f[1], f[2], f[0]); },
       [&] { naive_add_square(points, f[1], f[2], f[0]); }}};
  const Run copy = [&] {
    check(cudaMemcpyAsync(f[5], f[4], f.bytes(), cudaMemcpyDeviceToDevice, nullptr));
  };

  bool all_agree = true;
  std::printf(
      "| Workload | stencilcc | Over naive | Copy | Of the copy's bandwidth | Target | "
      "Over GridTools | Bits |\n");
  std::printf("| --- | --- | --- | --- | --- | --- | --- | --- |\n");
  for (const auto& [name, compulsory_fields, target, tuned, naive] : workloads) {
    const std::vector<double> results = f.results_of(tuned);
    bool agrees = results == f.results_of(naive);
    std::vector<Run> runs = {tuned, naive, copy};
    const std::vector<Run> peers = gridtools_runs(name, steps, nk, nj, ni, f.all());
    for (const Run& peer : peers) {
      agrees = agrees && are_close(results, f.results_of(peer));
      runs.push_back(peer);
    }
    all_agree = all_agree && agrees;
    const std::vector<double> time = medians(runs, rounds);
    std::printf("| %s | %.3f ms | %.2fx | %.0f GB/s | %.0f%% | ", name, 1e3 * time[0],
                time[1] / time[0], 2e-9 * f.bytes() / time[2],
                100 * (compulsory_fields / time[0]) / (2 / time[2]));
    std::printf("%.0f%% | ", 100 * target);
    if (!peers.empty())
      std::printf("%.2fx", *std::min_element(time.end() - peers.size(), time.end()) / time[0]);
    std::printf(" | %s |\n", agrees ? "identical" : "DIFFERENT");
  }
  return all_agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
