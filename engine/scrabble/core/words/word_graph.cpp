#include "words/word_graph.h"

#include <cstring>

namespace rackmill {
namespace {

// Far beyond any real word; going deeper means that the arcs form a loop.
constexpr int kMaxDepth = 64;

}  // namespace

WordGraph::WordGraph(Bytes bytes) : nodes_(bytes.size() / sizeof(Node)) {
  if (nodes_.size() < 2) throw InputError("it is empty");
  if (bytes.size() % sizeof(Node) != 0) throw InputError("it is not a whole number of nodes");
  std::memcpy(nodes_.data(), bytes.data(), bytes.size());
  if (nodes_[0].tile() != 0 || !nodes_[0].is_last() || root() == 0) {
    throw InputError("it does not start as a word graph does");
  }
  const auto leads_outside = [&](Node node) { return node.children() >= nodes_.size(); };
  if (!nodes_.back().is_last() || std::ranges::any_of(nodes_, leads_outside)) {
    throw InputError("it is cut short or damaged");
  }
  words_from_.resize(nodes_.size());
  count_words(root(), 0);
}

uint32_t WordGraph::count_words(uint32_t index, int depth) {
  if (index == 0 || words_from_[index] != 0) return words_from_[index];
  const Node node = nodes_[index];
  const bool dead_end = !node.accepts() && node.children() == 0;
  const bool out_of_order = !node.is_last() && nodes_[index + 1].tile() <= node.tile();
  if (dead_end || out_of_order || depth > kMaxDepth) throw InputError("its graph is damaged");
  lowest_tile_ = std::min(lowest_tile_, node.tile());
  highest_tile_ = std::max(highest_tile_, node.tile());

  uint32_t words = node.accepts() + count_words(node.children(), depth + 1);
  if (!node.is_last()) words += count_words(index + 1, depth);
  if (words > kMaxWords) throw InputError("it holds more than 8,000,000 entries");
  return words_from_[index] = words;
}

int WordGraph::rank(Word word) const {
  uint32_t earlier = 0;
  uint32_t siblings = root();
  bool accepted = false;
  for (Tile tile : word) {
    const uint32_t index = find(siblings, tile);
    if (index == 0) return -1;
    earlier += accepted + words_from_[siblings] - words_from_[index];
    accepted = nodes_[index].accepts();
    siblings = nodes_[index].children();
  }
  return accepted ? static_cast<int>(earlier) : -1;
}

void WordGraph::for_each_word(const std::function<void(Word)>& visit) const {
  std::vector<Tile> word;
  visit_words(root(), word, visit);
}

void WordGraph::visit_words(uint32_t siblings, std::vector<Tile>& word,
                            const std::function<void(Word)>& visit) const {
  if (siblings == 0 || word.size() == kBoardSize) return;
  for (uint32_t index = siblings;; ++index) {
    const Node node = nodes_[index];
    word.push_back(node.tile());
    if (node.accepts() && word.size() >= 2) visit(word);
    visit_words(node.children(), word, visit);
    word.pop_back();
    if (node.is_last()) return;
  }
}

}  // namespace rackmill
