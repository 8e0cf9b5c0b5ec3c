# make            times four workloads, and then checks each case against what its source prints
# make sanitize   runs each case under compute-sanitizer's memcheck, racecheck and synccheck
#
# Both go on after a failure, stop after MINUTES, and end with a list of what has not passed. A second
# run takes up only that. `make bench` and `make check` are the two halves of the first.

NVCC = nvcc
SANITIZER = compute-sanitizer
ARCH = native
# The benchmark's ni, nj and nk.
SIZE = 512 512 80
JOBS = 8
MINUTES = 9
# For one run of one program.
SECONDS = 120

include cases.mk
# A case that falls back on its original code for want of the GPU aborts.
BUILD = $(NVCC) -std=c++20 -O2 -arch=$(ARCH) -Iinclude -Icases -DSTENCIL_NEEDS_GPU $(STENCIL_FLAGS)
# As a peer, it may fuse multiplies with adds.
BUILD_PEER = $(NVCC) -std=c++20 -O3 -arch=$(ARCH) --expt-relaxed-constexpr -DNDEBUG
RUN = timeout --foreground $(SECONDS)
SUBMAKE = $(MAKE) --no-print-directory -k -j$(JOBS)
CHECKED = $(CASES:%=results/%.checked)
SANITIZED = $(CASES:%=results/%.sanitized)

# Makes the goals in the first list one after another, and then reports on the files in the second.
define attempt
+-@timeout $(MINUTES)m sh -c 'for goal in $1; do $(SUBMAKE) $$goal; done'
@$(if $(filter results/bench.md,$2),cat results/bench.md 2>/dev/null;) \
  passed=0; for result in $2; do \
    if test -e $$result; then passed=$$((passed + 1)); else echo "Not passed: $$result"; fi; \
  done; echo "$$passed of $(words $2) passed."; test $$passed = $(words $2)
endef

.PHONY: all bench check sanitize device checked sanitized clean
.SECONDARY:
.DELETE_ON_ERROR:

all: device
	$(call attempt,results/bench.md checked,results/bench.md $(CHECKED))

bench: device
	@rm -f results/bench.md
	$(call attempt,results/bench.md,results/bench.md)

check: device
	$(call attempt,checked,$(CHECKED))

sanitize: device
	@command -v $(SANITIZER) >/dev/null || { echo "$(SANITIZER) is not installed."; exit 1; }
	$(call attempt,sanitized,$(SANITIZED))

device: bin/compare
	@bin/compare --device

checked: $(CHECKED)
sanitized: $(SANITIZED)

results/bench.md: bin/bench | results
	$(RUN) bin/bench $(SIZE) > results/bench.log || { cat results/bench.log; exit 1; }
	@tee $@ < results/bench.log

results/%.checked: bin/% bin/compare | results
	$(RUN) bin/$* > results/$*.actual
	bin/compare cases/$*.expected results/$*.actual $($*_TOLERANCE)
	@touch $@

results/%.sanitized: bin/% | results
	for tool in memcheck racecheck synccheck; do \
	  $(RUN) $(SANITIZER) --tool $$tool --error-exitcode 1 bin/$* > results/$*.$$tool || \
	    { grep '^=====' results/$*.$$tool; exit 1; }; \
	done
	@touch $@

bin/%: cases/%.cu | bin
	$(BUILD) $($*_FLAGS) $< $(wildcard cases/$*.host.c) -o $@ $(STENCIL_LIBS)

bin/bench: bench.cu bin/gridtools.o $(patsubst kernels/%,bin/%.o,$(wildcard kernels/*)) | bin
	$(BUILD) $^ -o $@ $(STENCIL_LIBS)

bin/%.o: kernels/% | bin
	$(if $(filter %.c,$<),$(NVCC) -O2 -Iinclude,$(BUILD)) -DSTENCIL_STRICT -c $< -o $@

# If GridTools does not build, the benchmark goes without it.
bin/gridtools.o: gridtools.cu | bin
	$(BUILD_PEER) -isystem peer/include -c $< -o $@ || $(BUILD_PEER) -c $< -o $@

bin/compare: compare.cu | bin
	$(BUILD) $< -o $@

bin results:
	mkdir $@

clean:
	rm -rf bin results
