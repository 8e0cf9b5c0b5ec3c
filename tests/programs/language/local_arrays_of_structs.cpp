// A local array of structs holds what its source holds, however it is initialised and reached.
// expect: parallel
// build-flags: -Wno-missing-field-initializers
#include <array>
#include <initializer_list>
#include <utility>

#include "case.h"

struct State {
  double h, hu;
  State operator+(const State& other) const { return {h + other.h, hu + other.hu}; }
};
struct Block {
  State nodes[2][3];
  double weights[2];
};
struct Preset {
  double scale = 2.5;
  int count = 1;
};

static double total(const State* states, int count) {
  double sum = 0;
  for (int s = 0; s < count; ++s) sum += states[s].h * (states + s)->hu;
  return sum;
}

#pragma stencil kernel
void plain(int n, const double* q, double* out) {
  for (int e = 0; e < n; ++e) {
    State flux[3][2];
    for (int j = 0; j < 3; ++j)
      for (int i = 0; i < 2; ++i) flux[j][i] = {q[e] * j, q[e] + i};
    int at = q[e] > 1;
    State& held = flux[at][1];
    at = 2;
    held = held + flux[at][0];
    out[e] = total(flux[0], 2) + 3 * total(flux[1], 2);
  }
}

#pragma stencil kernel
void nested(int n, const double* q, double* out) {
  for (int e = 0; e < n; ++e) {
    Block block{};
    Block pair[2] = {};
    for (int i = 0; i < 3; ++i) block.nodes[i % 2][i].hu += q[e] * i;
    block.weights[1] = q[e];
    pair[1] = block;
    block.nodes[1][1].hu = 7;
    out[e] = pair[1].nodes[1][1].hu + pair[0].weights[1] + pair[1].weights[1] * block.nodes[0][2].hu;
  }
}

#pragma stencil kernel
void initialised(int n, const double* q, double* out) {
  for (int e = 0; e < n; ++e) {
    const State first{q[e], 2};
    State listed[4] = {first, {3, q[e]}, {5}};
    Preset defaults[3];
    Preset rest[3] = {{q[e], 4}};
    std::array<State, 2> both{{listed[1], first}};
    const std::array<State, 2> copy = both;
    both[0].h = 9;
    double sum = 0;
    for (int s = 0; s < 3; ++s) sum = 2 * sum + defaults[s].scale * rest[s].count + rest[s].scale;
    for (const State& state : copy) sum = 3 * sum + state.h;
    out[e] = sum + total(listed, 4) + both[0].h * both.size();
  }
}

struct Tally {
  double sum;
  int next;
  void add(double term) {
    next = 1;
    sum += term;
  }
  auto reader() const {
    return [this] { return sum; };
  }
};

// A method keeps its object, though it changes what chose that.
#pragma stencil kernel
void methods(int n, const double* q, double* out) {
  for (int e = 0; e < n; ++e) {
    Tally tallies[2] = {};
    tallies[tallies[0].next].add(q[e]);
    int at = 0;
    const auto read = tallies[at].reader();
    at = 1;
    if (q[e] > 1) std::swap(tallies[0], tallies[at]);
    out[e] = read() - tallies[at].sum / 2;
  }
}

static Tally shared[2];

#pragma stencil kernel
void methods_of_globals(int n, const double* q, double* out) {
  for (int e = 0; e < n; ++e) {
    shared[0].next = 0;
    shared[shared[0].next].add(q[e]);
    out[e] = shared[0].sum;
  }
}

static int made;

// The array is filled anew in each round of a loop that is sequential.
#pragma stencil kernel
void counted(int n, const double* q, double* out) {
  for (int e = 0; e < n; ++e) {
    const double first = q[e];
    const int at = first > 1;
    double list[3] = {first};
    for (int s = 1; s < 3; ++s) list[s] = ++made;
    out[e] = list[at];
  }
}

int main() {
  FOR_EACH_SHAPE {
    double *q = field(n, 1), *out = field(n, 2);
    for (const auto kernel : {plain, nested, initialised, methods, methods_of_globals, counted}) {
      kernel(n, q, out);
      SHOW(out, n);
    }
    free(q), free(out);
  }
}
