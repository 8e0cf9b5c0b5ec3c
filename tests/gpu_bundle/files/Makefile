# make -j check      runs each case on the GPU, and compares it with what its source prints
# make -j sanitize   runs each under compute-sanitizer's memcheck, racecheck and synccheck
# make bench         times four workloads; SIZE="512 512 80" gives ni, nj and nk

NVCC = nvcc
SANITIZER = compute-sanitizer
ARCH = native
SIZE = 512 512 80

include cases.mk
BUILD = $(NVCC) -std=c++20 -O2 -arch=$(ARCH) -Iinclude -Icases $(STENCIL_FLAGS)

.PHONY: all check sanitize bench clean
.SECONDARY:

all: $(CASES:%=bin/%) bin/bench bin/compare

check: $(CASES:%=check-%)
	@echo "All $(words $(CASES)) cases match their sources."

sanitize: $(CASES:%=sanitize-%)
	@echo "compute-sanitizer found nothing in $(words $(CASES)) cases."

# Without this, a missing GPU would leave a case that may fall back to its original code.
check-%: bin/% bin/compare
	@bin/compare --device
	bin/$* > bin/$*.actual
	bin/compare cases/$*.expected bin/$*.actual $($*_TOLERANCE)

sanitize-%: bin/%
	for tool in memcheck racecheck synccheck; do \
	  $(SANITIZER) --tool $$tool --error-exitcode 1 bin/$* > bin/$*.$$tool || \
	    { grep '^=====' bin/$*.$$tool; exit 1; }; \
	done

bench: bin/bench
	bin/bench $(SIZE)

bin/%: cases/%.cu | bin
	$(BUILD) $($*_FLAGS) $< $(wildcard cases/$*.host.c) -o $@ $(STENCIL_LIBS)

bin/bench: bench.cu bin/gridtools.o $(wildcard kernels/*) | bin
	$(BUILD) -DSTENCIL_STRICT $^ -o $@ $(STENCIL_LIBS)

# As a peer, it may fuse multiplies with adds.
bin/gridtools.o: gridtools.cu | bin
	$(NVCC) -std=c++20 -O3 -arch=$(ARCH) --expt-relaxed-constexpr -DNDEBUG -isystem peer/include -c $< -o $@

bin/compare: compare.cu | bin
	$(BUILD) $< -o $@

bin:
	mkdir $@

clean:
	rm -rf bin
