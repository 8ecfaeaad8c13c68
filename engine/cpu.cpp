// Built without any CPU extension, so that it can say which build of the core is safe to load.
#include <nanobind/nanobind.h>

NB_MODULE(_cpu, module) {
  module.def("has_avx2", [] {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
  });
}
