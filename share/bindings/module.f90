! Calls translated kernels on Fortran arrays, with no copy. Written by stencilcc.
! An array's first axis is the kernel's innermost. Without `status`, a fault stops the program.
module @module@
  use, intrinsic :: iso_c_binding
  implicit none
  private
@names@
  integer, parameter, public :: stencil_ok = 0, stencil_wrong_rank = 1, stencil_wrong_type = 2, &
    stencil_wrong_layout = 3, stencil_too_small = 4, stencil_no_memory = 5, stencil_read_only = 6, &
    stencil_failed = 7

  type, bind(c) :: stencil_array
    type(c_ptr) :: address = c_null_ptr
    integer(c_int) :: rank = 0, type = 0, flags = 0
    integer(c_long) :: shape(8) = 0, strides(8) = 0
  end type

  type, bind(c) :: stencil_state
    character(kind=c_char) :: message(256)
  end type

  interface
@interfaces@
  end interface

contains
@procedures@
  recursive subroutine stencil_finish(code, state, status)
    intrinsic :: findloc, present, transfer
    integer(c_int), intent(in) :: code
    type(stencil_state), intent(in) :: state
    integer, intent(out), optional :: status
    character(256) :: message
    if (present(status)) status = code
    if (present(status) .or. code == stencil_ok) return
    message = transfer(state%message, message)
    error stop message(:findloc(state%message, c_null_char, 1) - 1)
  end subroutine
end module
