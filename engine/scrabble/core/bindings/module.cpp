#include <cstring>

#include "bindings/bindings.h"
#include "types.h"

// NB_MODULE does not expand a macro given as its name.
#define RACKMILL_MODULE(name, variable) NB_MODULE(name, variable)

RACKMILL_MODULE(RACKMILL_MODULE_NAME, module) {
  using namespace rackmill;
  nb::set_leak_warnings(false);  // a thread may still hold objects when the interpreter exits
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      // The message may quote damaged input.
      const nb::object message =
          nb::steal(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "replace"));
      PyErr_SetObject(nb::module_::import_("engine.errors").attr("InputError").ptr(),
                      message.ptr());
    }
  });
  bind_lexicon(module);
  bind_rules(module);
  bind_search(module);
  bind_sim(module);
  bind_features(module);
  bind_examples(module);
  bind_native_net(module);
  bind_players(module);
  bind_arena(module);
  bind_replay(module);
  bind_import(module);
  bind_leave_fit(module);
}
