#include "words/graph_builder.h"

#include <unordered_map>

namespace rackmill {
namespace {

class GraphBuilder {
 public:
  // Adds the words under node `root`: 0 for the DAWG, 1 for the GADDAG.
  void add(int root, std::vector<std::string> words) {
    std::erase(words, std::string());
    std::ranges::sort(words);
    words.erase(std::unique(words.begin(), words.end()), words.end());
    const uint32_t children = add_siblings(words, 0);
    nodes_[root].bits |= children;
  }

  std::vector<Node> finish() { return std::move(nodes_); }

 private:
  // Stores the subgraph for `words` and returns its first node. The words must be sorted, share
  // their first `depth` tiles, and be longer than that.
  uint32_t add_siblings(std::span<const std::string> words, size_t depth) {
    if (words.empty()) return 0;
    std::u32string siblings;
    while (!words.empty()) {
      const char tile = words[0][depth];
      const auto differs = [&](const std::string& word) { return word[depth] != tile; };
      const size_t count = std::ranges::find_if(words, differs) - words.begin();
      const bool accepts = words[0].size() == depth + 1;
      siblings += uint32_t(Tile(tile)) << 24 | (accepts ? Node::kAccepts : 0) |
                  add_siblings(words.first(count).subspan(accepts), depth + 1);
      words = words.subspan(count);
    }
    siblings.back() |= Node::kLast;
    return intern(siblings);
  }

  // Stores equal lists of siblings once. A list that is the tail of a stored one reuses it.
  uint32_t intern(const std::u32string& siblings) {
    if (const auto known = stored_.find(siblings); known != stored_.end()) return known->second;
    const auto first = static_cast<uint32_t>(nodes_.size());
    if (first + siblings.size() > Node::kChildMask) throw InputError("too many words for a KWG");
    for (uint32_t offset = 0; offset < siblings.size(); ++offset) {
      stored_.emplace(siblings.substr(offset), first + offset);
      nodes_.push_back({siblings[offset]});
    }
    return first;
  }

  std::vector<Node> nodes_{{Node::kLast}, {Node::kLast}};
  std::unordered_map<std::u32string, uint32_t> stored_;
};

// Makes an entry per letter of each word: the prefix reversed, then any rest after a separator.
std::vector<std::string> gaddag_entries(const std::vector<std::string>& words) {
  std::vector<std::string> entries;
  for (const std::string& word : words) {
    for (size_t split = 1; split <= word.size(); ++split) {
      std::string& entry = entries.emplace_back(word.rend() - split, word.rend());
      if (split < word.size()) entry.append(1, '\0').append(word, split);
    }
  }
  return entries;
}

}  // namespace

std::vector<Node> build_word_graph(std::vector<std::string> words, bool with_gaddag) {
  GraphBuilder builder;
  builder.add(0, words);
  if (with_gaddag) builder.add(1, gaddag_entries(words));
  return builder.finish();
}

}  // namespace rackmill
