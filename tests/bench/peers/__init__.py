"""Other stencil compilers. Each is a module with a function `variants`, a `measure.Peer`."""

NAMES = ("polly", "gridtools", "gt4py", "dace", "halide", "devito")
