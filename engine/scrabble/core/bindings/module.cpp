#include "bindings/bindings.h"

RACKMILL_MODULE(RACKMILL_MODULE_NAME, module) {
  using namespace rackmill;
  prepare_module();
  bind_lexicon(module);
  bind_rules(module);
  bind_search(module);
  bind_luck(module);
  bind_features(module);
  bind_examples(module);
  bind_native_net(module);
  bind_players(module);
  bind_arena(module);
  bind_replay(module);
  bind_import(module);
  bind_leave_fit(module);
}
