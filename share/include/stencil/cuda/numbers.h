// Complex numbers for a device, with the same bits as on the host.
#ifndef STENCIL_CUDA_NUMBERS_H
#define STENCIL_CUDA_NUMBERS_H
#pragma GCC system_header

#include <cuda_runtime.h>

#include "../numbers.h"

namespace stencilcc {

// pow with a constant exponent. The host's compilers make a product or a quotient of these two.
template <class T>
__device__ T power(T base, T exponent) {
  return exponent == 2 ? base * base : exponent == -1 ? 1 / base : pow(base, exponent);
}

// Laid out as std::complex and C's _Complex are.
template <class T>
class complex {
 public:
  complex() = default;
  __host__ __device__ complex(T real, T imag = 0) : re(real), im(imag) {}
  template <class Other>
  __host__ __device__ complex(complex<Other> z) : re(z.re), im(z.im) {}
  template <class Other, class = typename Other::value_type>
  complex(const Other& z) : re(z.real()), im(z.imag()) {}

  __device__ T real() const { return re; }
  __device__ T imag() const { return im; }
  __device__ explicit operator bool() const { return re != 0 || im != 0; }
  template <class Real>
  __device__ explicit operator Real() const {
    return static_cast<Real>(re);
  }

  __device__ friend complex operator-(complex z) { return {-z.re, -z.im}; }
  __device__ friend complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
  __device__ friend complex operator+(complex a, T b) { return {a.re + b, a.im}; }
  __device__ friend complex operator+(T a, complex b) { return {a + b.re, b.im}; }
  __device__ friend complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
  __device__ friend complex operator-(complex a, T b) { return {a.re - b, a.im}; }
  __device__ friend complex operator-(T a, complex b) { return {a - b.re, -b.im}; }
  __device__ friend complex operator*(complex a, T b) { return {a.re * b, a.im * b}; }
  __device__ friend complex operator*(T a, complex b) { return {a * b.re, a * b.im}; }
  __device__ friend complex operator/(complex a, T b) { return {a.re / b, a.im / b}; }
  __device__ friend bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
  __device__ friend bool operator!=(complex a, complex b) { return !(a == b); }

  // As in Annex G of the C standard, an infinite product is never all NaN.
  __device__ friend complex operator*(complex a, complex b) {
    const complex z = a.times(b);
    if (!isnan(z.re) || !isnan(z.im)) return z;
    const bool overflows =
        isinf(a.re * b.re) || isinf(a.im * b.im) || isinf(a.re * b.im) || isinf(a.im * b.re);
    if (!a.is_infinite() && !b.is_infinite() && !overflows) return z;
    return a.direction().times(b.direction()) * T(INFINITY);
  }

  template <class Other>
  __device__ complex& operator+=(Other b) {
    return *this = *this + b;
  }
  template <class Other>
  __device__ complex& operator-=(Other b) {
    return *this = *this - b;
  }
  template <class Other>
  __device__ complex& operator*=(Other b) {
    return *this = *this * b;
  }
  template <class Other>
  __device__ complex& operator/=(Other b) {
    return *this = *this / b;
  }

  T re;
  T im;

 private:
  __device__ complex times(complex b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  __device__ bool is_infinite() const { return isinf(re) || isinf(im); }
  __device__ complex direction() const {
    const auto of = [&](T part) {
      if (is_infinite()) return copysign(T(isinf(part) ? 1 : 0), part);
      return isnan(part) ? copysign(T(0), part) : part;
    };
    return {of(re), of(im)};
  }
};

template <class T>
__device__ complex<T> conj(complex<T> z) {
  return {z.re, -z.im};
}

template <class T>
__device__ T norm(complex<T> z) {
  return z.re * z.re + z.im * z.im;
}

template <class T>
__device__ T abs(complex<T> z) {
  return hypot(z.re, z.im);
}

template <class T>
__device__ T arg(complex<T> z) {
  return atan2(z.im, z.re);
}

template <class T>
__device__ complex<T> polar(T length, T angle = 0) {
  return {length * cos(angle), length * sin(angle)};
}

template <class T>
__device__ complex<T> exp(complex<T> z) {
  return z.im == 0 ? complex<T>(::exp(z.re), z.im) : polar<T>(::exp(z.re), z.im);
}

}  // namespace stencilcc

#endif
