// The graph that KWG and KLV2 files store their words in. It is checked once, when it is read.
#pragma once

#include <functional>
#include <vector>

#include "types.h"

namespace rackmill {

using Word = std::span<const Tile>;

// Bits 31-24 tile, 23 a word ends here, 22 last sibling, 21-0 first child (0 for none).
struct Node {
  static constexpr uint32_t kAccepts = 1 << 23, kLast = 1 << 22, kChildMask = kLast - 1;
  uint32_t bits;

  Tile tile() const { return static_cast<Tile>(bits >> 24); }
  bool accepts() const { return bits & kAccepts; }
  bool is_last() const { return bits & kLast; }
  uint32_t children() const { return bits & kChildMask; }
};
static_assert(sizeof(Node) == 4);

// Reads the plain (DAWG) half, under node 0. A KWG's GADDAG half is not needed.
class WordGraph {
 public:
  static constexpr uint32_t kMaxWords = 8'000'000;

  explicit WordGraph(Bytes bytes);

  uint32_t root() const { return nodes_[0].children(); }
  Node node(uint32_t index) const { return nodes_[index]; }
  uint32_t size() const { return words_from_[root()]; }
  Tile lowest_tile() const { return lowest_tile_; }
  Tile highest_tile() const { return highest_tile_; }

  // Returns the node for `tile` in the list of siblings that starts at `siblings`, or 0.
  uint32_t find(uint32_t siblings, Tile tile) const {
    for (uint32_t index = siblings; index != 0; ++index) {
      if (nodes_[index].tile() == tile) return index;
      if (nodes_[index].is_last()) break;
    }
    return 0;
  }

  // Returns the word's index in alphabetical order, or -1 if it is not in the graph.
  int rank(Word word) const;
  bool contains(Word word) const { return rank(word) >= 0; }

  // Visits the playable words, those of 2 to 15 letters, in alphabetical order.
  void for_each_word(const std::function<void(Word)>& visit) const;

 private:
  uint32_t count_words(uint32_t index, int depth);
  void visit_words(uint32_t siblings, std::vector<Tile>& word,
                   const std::function<void(Word)>& visit) const;

  std::vector<Node> nodes_;
  std::vector<uint32_t> words_from_;  // counts the words under a node and its later siblings
  Tile lowest_tile_ = 0xff;
  Tile highest_tile_ = 0;
};

}  // namespace rackmill
