# The Makefile with stencilcc's rules: diffuse.o has become diffuse.omp.o. Try: make -f rules.mk
CFLAGS = -O3

model: main.o diffuse.omp.o
	$(CC) $^ -o $@ $(LDLIBS)

include $(shell stencilcc --data-dir)/make/stencilcc.mk
