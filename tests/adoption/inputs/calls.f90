program calls
  use, intrinsic :: iso_c_binding
  use kernels_bindings
  implicit none
  real(c_double) :: in(6, 4), out(6, 4), sizes(3, 2) = 1, a(2) = 0, b(2) = 0
  complex(c_float_complex) :: z(2) = (1, 1)
  integer(c_int64_t) :: total = 1
  integer :: status, n

  in = reshape([(n, n = 1, 24)], [6, 4])
  out = 0
  call blur(4, 4, 6, 1, in(2:5, :), out(2:5, :))
  print '(6f5.0)', out(:, 2)
  call blur(4, 3, 6, 0, in(::2, :), out(1:3, :), status)
  print '(l1)', status == stencil_wrong_layout
  call blur(4, 5, 6, 0, in(2:5, :), out(2:5, :), status)
  print '(l1)', status == stencil_too_small
  z(1) = shift_complex64(2_c_long, (0.5, 2.0), z)
  print '(4f4.1)', z
  print '(l1)', count(logical([.true., .false., .true.], c_bool), .true._c_bool, [2, 3, 4], total)
  print '(i0)', total
  call step(2, 2, sizes, a, b)
  print '(4f3.0)', a, b
  out = 0
  call shapes(2, 6, out(1:2, :), in)
  print '(6f3.0)', out(1:3, 1:2)
  call shapes(2, 6, out, in(1:4, :), status)
  print '(l1)', status == stencil_wrong_layout
  call risky(-1_c_long, 2, a)
end program
