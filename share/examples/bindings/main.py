from pathlib import Path

import numpy

import stencilcc

kernels = stencilcc.load(Path(__file__).with_name("smooth.cpp"))
field, out = numpy.zeros((3, 4)), numpy.zeros((3, 4))
field[1, 1] = 8
print(kernels.smooth(3, 4, field, out), out[1, 2])
try:
    kernels.smooth(4, 4, field, out)
except kernels.SizeError as error:
    print(error)
