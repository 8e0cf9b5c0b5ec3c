struct Block {
  double* u;
};

#pragma stencil kernel
void kernel(int n, struct Block* blocks) {
  for (int i = 0; i < n; ++i) {
    blocks[i].u[0] = 0;  // error: this use of the structs or rows in 'blocks' cannot be followed
  }
}
