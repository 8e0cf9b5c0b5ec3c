// Other ways to write the same fields, numbers and operations. Valid as C and as C++.
#pragma once

// Named as the output's clauses and locals are.
#define num_threads 4
#define simd 8
#define collapse(depth) depth
#define nowait 1
#define tile 32

#define WEIGHT(value) (value)
#define SCALED(weight, value) ((weight) * (value))
static inline double scaled(double weight, double value) { return weight * value; }

#ifdef __cplusplus
#include <cassert>
#include <utility>
#include <vector>

static inline float scaled(float weight, float value) { return weight * value; }
static inline double scaled(double weight, float value) { return weight * value; }
static inline double scaled(float weight, double value) { return weight * value; }
static inline double scaled(double weight, int value) { return weight * value; }
static inline float scaled(float weight, int value) { return weight * value; }

constexpr double operator""_percent(unsigned long long value) { return value / 100.0; }

template <class Real>
std::pair<Real, Real> with_half(Real value) {
  return {value, value / 2};
}

// Each class takes an array and the lengths of its last two axes, and subscripts from the
// outermost.

// What looks like a getter of its storage is none.
template <class T>
class Private {
 public:
  Private(T* first, long, long rows, long row) : first_(first), row_(row), plane_(rows * row) {}
  T& operator()(long i) const { return first_[i]; }
  T& operator()(long j, long i) const { return first_[j * row_ + i]; }
  T& operator()(long k, long j, long i) const { return first_[i + j * row_ + k * plane_]; }
  T& operator[](int i) const { return first_[i + 1]; }
  T* data() const { return first_ + 2; }
  void finish() {}

 private:
  T* first_;
  long row_, plane_;
};

// It owns a copy behind a halo, and a constant one returns by value.
template <class T>
class Owning {
 public:
  Owning(T* first, long count, long rows, long row)
      : home_(first), rows_(rows), row_(row), values_(count + halo) {
    for (long n = 0; n < count; ++n) values_[n + halo] = first[n];
  }
  template <class... Index>
  T& operator()(Index... index) {
    return values_[offset(index...)];
  }
  template <class... Index>
  T operator()(Index... index) const {
    return values_[offset(index...)];
  }
  void finish() {
    for (size_t n = halo; n < values_.size(); ++n) home_[n - halo] = values_[n];
  }

 private:
  static constexpr int halo = 3;
  long offset(long i) const { return i + halo; }
  long offset(long j, long i) const { return offset(j * row_ + i); }
  long offset(long k, long j, long i) const { return offset(k * rows_ + j, i); }

  T* home_;
  int rows_, row_;
  std::vector<T> values_;
};

template <class T>
struct Storage {
  void finish() {}

 protected:
  T* first_ = nullptr;
};

template <int Axis>
struct Length {
 protected:
  long length_ = 0;
};

// It has a dependent virtual base, and two bases with members of one name.
template <class T>
class Inherited : public virtual Storage<T>, Length<0>, Length<1> {
 public:
  Inherited(T* first, long, long rows, long row) {
    this->first_ = first;
    Length<0>::length_ = rows;
    Length<1>::length_ = row;
  }
  T& operator()(long i) const { return this->first_[i]; }
  T& operator()(long j, long i) const { return (*this)(j * Length<1>::length_ + i); }
  T& operator()(long k, long j, long i) const { return (*this)(k * Length<0>::length_ + j, i); }
};

// It counts from one inside, as Fortran does, and asserts its bounds.
template <class T>
class Asserting {
 public:
  Asserting(T* first, long, long rows, long row) : first_(first), rows_(rows), row_(row) {}
  T& operator()(long i) const { return at(i + 1, 1, 1); }
  T& operator()(long j, long i) const { return at(i + 1, j + 1, 1); }
  T& operator()(long k, long j, long i) const {
    assert(j < rows_);
    return at(i + 1, j + 1, k + 1);
  }
  void finish() {}

 private:
  T& at(long i, long j, long k) const {
    assert(i >= least_ && i <= row_ && j >= least_ && k >= least_);
    return first_[i - 1 + row_ * (j - 1 + rows_ * (k - 1))];
  }

  T* first_;
  long rows_, row_, least_ = 1;
};
#endif
