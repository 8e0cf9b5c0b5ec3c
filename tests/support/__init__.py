"""What the tests, the benchmark and the fuzzer share."""
