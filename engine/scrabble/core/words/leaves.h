// Leave values, read from a KLV2 file.
#pragma once

#include <optional>

#include "words/word_graph.h"

namespace rackmill {

class Leaves {
 public:
  explicit Leaves(Bytes bytes);

  const WordGraph& graph() const { return graph_; }

  std::optional<Equity> value(const Rack& leave) const {
    if (leave.empty()) return 0;
    const int rank = graph_.rank(leave.tiles());
    return rank < 0 ? std::nullopt : std::optional(values_[rank]);
  }

 private:
  WordGraph graph_;
  std::vector<Equity> values_;
};

}  // namespace rackmill
