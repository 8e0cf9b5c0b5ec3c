# It knows nothing of stencilcc. Try: make CC="stencilcc --launch cc"
CFLAGS = -O3 -MMD

model: main.o diffuse.o
	$(CC) $^ -o $@ $(LDLIBS)

-include *.d
