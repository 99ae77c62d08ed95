// Given to the compiler with -include, this makes a program take the path that it would on a CPU without AVX-512.
// The answer is a constant, so the compiler drops the AVX-512 code, and measure.py can see that it is gone.
#pragma once

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): it must have the builtin's name.
#define __builtin_cpu_supports(name) (__builtin_strncmp(name, "avx512", 6) != 0 && __builtin_cpu_supports(name))
