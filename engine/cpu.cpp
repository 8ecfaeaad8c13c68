// Built without any CPU extension, so that it can say which build of the core is safe to load.
#include "core/cpu.h"

#include <nanobind/nanobind.h>

NB_MODULE(_cpu, module) { module.def("has_avx2", rackmill::has_avx2); }
