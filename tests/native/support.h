// What the sanitizer checks share.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "common.h"

namespace rackmill::selfcheck {

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "selfcheck: %s\n", what);
  std::exit(1);
}

// Damaged input may be refused, and may do nothing worse.
void unless_refused(auto&& work) {
  try {
    work();
  } catch (const InputError&) {
  }
}

}  // namespace rackmill::selfcheck
