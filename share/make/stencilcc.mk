# Rules for GNU make. Add this line to the end of a Makefile:
#
#   include $(shell stencilcc --data-dir)/make/stencilcc.mk
#
# Then, in a list of objects, write for model.o one of
#
#   model.omp.o       OpenMP
#   model.mpi.o       MPI. If it is linked from an archive, link with mpicc
#   model.cuda.o      CUDA, built by NVCC with NVCCFLAGS
#   model.cuda+mpi.o  CUDA on MPI's ranks, built in the same way
#   model.gt.o        GridTools, with the backend STENCILCC_BACKEND
#
# For the last three, a C source also needs a second object, such as model.cuda.host.o.
# STENCILCC_KERNEL_EXT lists catalogs, each as --kernel-ext takes it.

STENCILCC ?= stencilcc
STENCILCC_BACKEND ?= cpu_ifirst
NVCC ?= nvcc
NVCCFLAGS ?= -O3 -std=c++20 -arch=native

stencilcc_catalogs = $(addprefix --kernel-ext=,$(STENCILCC_KERNEL_EXT))
# The libraries of the kernels that the program's own objects call. Objects in an archive are not seen,
# so the linker is then offered all of the catalogs'.
stencilcc_chosen = $(wildcard $(patsubst %.o,%.libs,$(filter %.omp.o %.cuda.o,$^)))
stencilcc_offered = $(if $(filter-out %.o,$(or $^,unknown)),$(stencilcc_catalogs))
stencilcc_on_ranks = $(if $(filter %.cuda+mpi.o,$^),--target cuda+mpi,\
  $(if $(filter %.mpi.o,$^),--target mpi))
override LDLIBS += $(addprefix @,$(if $(stencilcc_catalogs),$(stencilcc_chosen))) \
  $(shell $(STENCILCC) --libs $(stencilcc_on_ranks) $(stencilcc_offered))

stencilcc_as.c = $(CC) $(CPPFLAGS) $(CFLAGS)
stencilcc_as.cpp = $(CXX) $(CPPFLAGS) $(CXXFLAGS)
stencilcc_as.cc = $(stencilcc_as.cpp)
stencilcc_as.cxx = $(stencilcc_as.cpp)
# The arguments are the target, the output and the source.
stencilcc_reading = --target $1 $(stencilcc_catalogs) $(STENCILCC_FLAGS) \
  --parse-as $(stencilcc_as$(suffix $3))
stencilcc_translate = $(if $(stencilcc_catalogs),\
  $(STENCILCC) $3 -o $(basename $2).libs --libs $(stencilcc_reading) &&) \
  $(STENCILCC) $3 -o $2 -MD --line-directives $(stencilcc_reading)
# The arguments are the target, the part and the source.
stencilcc_cflags = $(shell $(STENCILCC) --cflags=$2 --target $1 \
  -DSTENCIL_BACKEND=$(STENCILCC_BACKEND) --parse-as $(stencilcc_as$(suffix $3)))
# Each object's rule has the source second.
stencilcc_source = $(word 2,$^)
stencilcc_home = $(dir $(stencilcc_source))
stencilcc_nvcc = $(NVCC) $(CPPFLAGS) $(NVCCFLAGS) -I$(stencilcc_home)
stencilcc_on_gpu = $(filter gpu,$(STENCILCC_BACKEND))
stencilcc_part = $(if $(filter %.c,$(stencilcc_source)),kernels,whole)

# The kernels are compiled apart, so that stencilcc's flags reach nothing else. The two objects then
# become one. The arguments are the target and the source's file of the output.
define stencilcc_compile_apart
$(stencilcc_as$(suffix $(stencilcc_source))) -fno-lto \
  $(call stencilcc_cflags,$1,kernels,$(stencilcc_source)) -c $< -o $(basename $@).kernels.o
$(stencilcc_as$(suffix $(stencilcc_source))) -fno-lto -iquote $(stencilcc_home) \
  $(call stencilcc_cflags,$1,host,$(stencilcc_source)) -c $2 -o $(basename $@).rest.o
$(shell $(stencilcc_as$(suffix $(stencilcc_source))) -print-prog-name=ld) -r -o $@ \
  $(basename $@).rest.o $(basename $@).kernels.o
$(RM) $(basename $@).rest.o $(basename $@).kernels.o
endef

# The arguments are the source's ending, the target, and its name in files.
define stencilcc_host_rules
%.$3$1 %.$3.host$1: %$1
	$$(call stencilcc_translate,$2 --split,$$*.$3$1,$$<)
%.$3.o: %.$3$1 %$1
	$$(call stencilcc_compile_apart,$2,$$*.$3.host$1)
.PRECIOUS: %.$3$1 %.$3.host$1
endef

# A source in C++ stays with its kernels under nvcc, as it may hold code of its own for that.
# The arguments are the source's ending and the target.
define stencilcc_gpu_rules
%.$2.cu $(if $(filter .c,$1),%.$2.host.c): %$1
	$$(call stencilcc_translate,$2,$$*.$2.cu,$$<)
%.$2.o: %.$2.cu %$1
	$$(stencilcc_nvcc) $$(call stencilcc_cflags,$2,$$(stencilcc_part),$$(stencilcc_source)) -c $$< -o $$@
%.$2.host.o: %.$2.host.c %.c
	$$(stencilcc_as.c) $$(call stencilcc_cflags,$2,host,$$<) -iquote $$(stencilcc_home) -c $$< -o $$@
.PRECIOUS: %.$2.cu %.$2.host.c
endef

define stencilcc_rules
$(call stencilcc_host_rules,$1,openmp,omp)
$(call stencilcc_host_rules,$1,mpi,mpi)
$(call stencilcc_gpu_rules,$1,cuda)
$(call stencilcc_gpu_rules,$1,cuda+mpi)
ifneq ($(filter .c,$1)$(stencilcc_on_gpu),)
%.gt.cpp $(if $(filter .c,$1),%.gt.host.c): %$1
	$$(call stencilcc_translate,gridtools,$$*.gt.cpp,$$<)
%.gt.o: %.gt.cpp %$1
	$$(if $$(stencilcc_on_gpu),$$(stencilcc_nvcc) -x cu,$$(stencilcc_as.cpp)) \
	  $$(call stencilcc_cflags,gridtools,$$(stencilcc_part),$$<) -c $$< -o $$@
else
%.gt.cpp %.gt.host$1: %$1
	$$(call stencilcc_translate,gridtools --split,$$*.gt.cpp,$$<)
%.gt.o: %.gt.cpp %$1
	$$(call stencilcc_compile_apart,gridtools,$$*.gt.host$1)
endif
.PRECIOUS: %.gt.host$1
endef
$(foreach ending,.c .cpp .cc .cxx,$(eval $(call stencilcc_rules,$(ending))))

%.gt.host.o: %.gt.host.c %.c
	$(stencilcc_as.c) $(call stencilcc_cflags,gridtools,host,$<) -iquote $(stencilcc_home) -c $< -o $@
.PRECIOUS: %.gt.cpp

# Reading the depfiles must not change which target is the first.
stencilcc_goal := $(.DEFAULT_GOAL)
STENCILCC_DEPFILES ?= $(shell find . -name '*.omp.c*.d' -o -name '*.mpi.c*.d' -o \
  -name '*.cuda*.cu.d' -o -name '*.gt.cpp.d')
include $(STENCILCC_DEPFILES)
.DEFAULT_GOAL := $(stencilcc_goal)
