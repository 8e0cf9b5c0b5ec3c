void plain(double* a) { a[0] = 0; }  // error: no kernel in this file
