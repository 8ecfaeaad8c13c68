// The parts of the module, each of which exposes one part of the core to Python.
#pragma once

#include "binding_helpers.h"

namespace rackmill {

void bind_lexicon(nb::module_& module);
void bind_rules(nb::module_& module);
void bind_search(nb::module_& module);
void bind_luck(nb::module_& module);
void bind_features(nb::module_& module);
void bind_examples(nb::module_& module);
void bind_native_net(nb::module_& module);
void bind_players(nb::module_& module);
void bind_arena(nb::module_& module);
void bind_import(nb::module_& module);
void bind_leave_fit(nb::module_& module);
void bind_replay(nb::module_& module);

}  // namespace rackmill
