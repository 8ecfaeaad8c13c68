// Writes the word graphs that word_graph.h reads.
#pragma once

#include <string>
#include <vector>

#include "words/word_graph.h"

namespace rackmill {

// Each word is a string of tile codes. A KWG needs the GADDAG half; the graph in a KLV2 does not.
std::vector<Node> build_word_graph(std::vector<std::string> words, bool with_gaddag);

}  // namespace rackmill
