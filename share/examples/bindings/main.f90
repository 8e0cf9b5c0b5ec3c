program main
  use smooth_bindings
  implicit none
  double precision :: in(4, 3) = 0, out(4, 3) = 0, change
  integer :: status

  in(2, 2) = 8
  change = smooth(3, 4, in, out)
  print '(f3.1, 1x, f3.1)', change, out(3, 2)
  change = smooth(4, 4, in, out, status)
  if (status == stencil_too_small) print '(a)', 'too small'
end program
