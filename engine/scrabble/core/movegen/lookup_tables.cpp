#include "movegen/lookup_tables.h"

#include <cstring>
#include <numeric>
#include <unordered_map>

namespace rackmill {
namespace {

// The block is a series of sections, each a cache line with the item count and then the items.
constexpr size_t padded(size_t bytes) { return (bytes + kCacheLine - 1) / kCacheLine * kCacheLine; }

template <class Item>
void append_section(std::vector<uint8_t>& block, const std::vector<Item>& items) {
  const uint64_t count = items.size();
  const size_t start = block.size();
  block.resize(start + kCacheLine + padded(count * sizeof(Item)));
  std::memcpy(&block[start], &count, sizeof count);
  std::memcpy(&block[start + kCacheLine], items.data(), count * sizeof(Item));
}

template <class Item>
void take_section(Bytes& block, std::span<const Item>& items) {
  uint64_t count = 0;
  if (block.size() >= kCacheLine) std::memcpy(&count, block.data(), sizeof count);
  if (count == 0 || count > block.size() ||
      kCacheLine + padded(count * sizeof(Item)) > block.size()) {
    throw InputError("the derived tables are damaged");
  }
  items = {reinterpret_cast<const Item*>(&block[kCacheLine]), count};
  block = block.subspan(kCacheLine + padded(count * sizeof(Item)));
}

uint32_t choose(uint32_t n, uint32_t k) {
  return k == 0 ? 1 : n < k ? 0 : choose(n - 1, k - 1) * n / k;
}

Key multiset_key(Word letters) {
  Key key = 0;
  for (Tile letter : letters) key += kLetterKeys[letter];
  return key;
}

Word letters_of(const StoredWord& word) {
  return {word.letters.begin(), std::ranges::find(word.letters, 0)};
}

// Groups words by anagram, with short words first since they are looked up most. Entry 0 is unused.
std::vector<StoredWord> grouped_words(const WordGraph& graph) {
  std::vector<std::tuple<size_t, Key, std::array<Tile, kBoardSize>>> sorted;
  graph.for_each_word([&](Word word) {
    std::array<Tile, kBoardSize> letters{};
    std::ranges::copy(word, letters.begin());
    sorted.emplace_back(word.size(), multiset_key(word), letters);
  });
  if (sorted.empty()) throw InputError("there is no word of 2 to 15 letters");
  std::ranges::sort(sorted);
  std::vector<StoredWord> words(1);
  for (size_t index = 0; index < sorted.size(); ++index) {
    const auto& [length, key, letters] = sorted[index];
    words.push_back({letters, index + 1 == sorted.size() || std::get<1>(sorted[index + 1]) != key});
  }
  return words;
}

template <class Entry>
std::vector<Entry> hash_table_for(size_t entries) {
  return std::vector<Entry>(entries * 5 / 3 + 1);
}

template <class Entry>
Entry& insert(std::vector<Entry>& table, Key key) {
  Entry& entry = slot_for(std::span(table), key);
  entry.key = key;
  return entry;
}

std::vector<AnagramEntry> anagram_table(const std::vector<StoredWord>& words) {
  const auto for_each_entry = [&](auto&& visit) {
    for (uint32_t index = 1; index < words.size(); ++index) {
      if (index > 1 && !words[index - 1].last_anagram) continue;
      const Word word = letters_of(words[index]);
      const Key key = multiset_key(word);
      visit(AnagramEntry{key, 0, index});
      for (Tile letter : word)
        visit(AnagramEntry{key - kLetterKeys[letter], letter_bit(letter), 0});
    }
  };
  std::vector<Key> keys;
  for_each_entry([&](const AnagramEntry& part) { keys.push_back(part.key); });
  std::ranges::sort(keys);
  auto table = hash_table_for<AnagramEntry>(std::unique(keys.begin(), keys.end()) - keys.begin());
  for_each_entry([&](const AnagramEntry& part) {
    AnagramEntry& entry = insert(table, part.key);
    entry.completions |= part.completions;
    entry.first_word |= part.first_word;
  });
  return table;
}

// Builds a Bloom filter of the keys of the entries whose `field` is set.
std::vector<uint64_t> filter_of(const std::vector<AnagramEntry>& table,
                                uint32_t AnagramEntry::* field) {
  constexpr size_t kKeysPerWord = 5;
  const size_t absent = std::ranges::count(table, 0u, field);
  std::vector<uint64_t> filter((table.size() - absent) / kKeysPerWord + 1);
  for (const AnagramEntry& entry : table) {
    if (entry.*field) filter[scale_down(entry.key, filter.size())] |= filter_bits(entry.key);
  }
  return filter;
}

Key key_of(Word letters, size_t gap = kBoardSize) {
  std::array<Tile, kBoardSize + 1> padded{};
  std::ranges::copy(letters, padded.begin());
  padded[gap] = 0;
  return sequence_key(padded.data(), int(letters.size()));
}

// Returns a mask in which bit n is set if the first n letters are a word, or if n is 1.
uint32_t standalone_prefixes(const WordGraph& graph, Word letters) {
  uint32_t lengths = 1 << 1, siblings = graph.root();
  for (size_t at = 0; at < letters.size(); ++at) {
    const uint32_t node = graph.find(siblings, letters[at]);
    if (node == 0) break;
    lengths |= uint32_t{graph.node(node).accepts()} << (at + 1);
    siblings = graph.node(node).children();
  }
  return lengths;
}

std::vector<RunEntry> run_table(const WordGraph& graph) {
  std::unordered_map<Key, RunEntry> entries;
  graph.for_each_word([&](Word word) {
    const int length = static_cast<int>(word.size());
    const uint32_t prefixes = standalone_prefixes(graph, word);
    for (int before = 0; before < length; ++before) {
      for (int size : Bits(standalone_prefixes(graph, word.subspan(before)))) {
        const int after = length - before - size;
        RunEntry& run = entries[key_of(word.subspan(before, size))];
        run.shapes |= uint64_t{1} << RunEntry::shape_bit(before, after);
        if (before == 1 && after == 0) run.front_hooks |= letter_bit(word.front());
        if (before == 0 && after == 1) run.back_hooks |= letter_bit(word.back());
        if (before > 1 && after == 0 && prefixes >> (before - 1) & 1) {
          entries[key_of(word, before - 1)].front_hooks |= letter_bit(word[before - 1]);
        }
      }
    }
  });
  auto table = hash_table_for<RunEntry>(2 * entries.size());  // sparse, as probing is slow
  for (auto [key, entry] : entries) {
    entry.key = key;
    insert(table, key) = entry;
  }
  return table;
}

}  // namespace

// Uses the combinatorial number system, with all smaller multisets numbered first.
SubsetNumbering::SubsetNumbering(const TileSet& tiles) {
  const uint32_t kinds = tiles.kinds();
  std::vector<Tile> dearest_first(kinds);
  std::iota(dearest_first.begin(), dearest_first.end(), Tile{0});
  std::ranges::stable_sort(dearest_first, std::greater(),
                           [&](Tile tile) { return tiles.score(tile); });
  for (uint8_t place = 0; place < kinds; ++place) {
    const Tile tile = dearest_first[place];
    order_[tile] = place;
    for (uint32_t earlier = 0; earlier < kRackSize - 1; ++earlier) {
      steps_[tile][earlier] =
          choose(place + earlier, earlier + 1) + choose(kinds + earlier - 1, earlier);
    }
  }
  size_ = choose(kinds + kRackSize - 1, kRackSize - 1);
}

uint32_t SubsetNumbering::number(const Rack& subset) const {
  uint32_t sum = 0;
  for (int index = 0; index < subset.size(); ++index) {
    sum += step(place_in(subset, index), subset.tiles()[index]);
  }
  return sum;
}

std::vector<uint8_t> LookupTables::build(const Lexicon& lexicon) {
  std::vector<uint8_t> block;
  {
    const std::vector<StoredWord> words = grouped_words(lexicon.words);
    const std::vector<AnagramEntry> anagrams = anagram_table(words);
    append_section(block, words);
    append_section(block, anagrams);
    append_section(block, filter_of(anagrams, &AnagramEntry::first_word));
    append_section(block, filter_of(anagrams, &AnagramEntry::completions));
  }
  append_section(block, run_table(lexicon.words));
  append_section(block, std::vector<SubsetEntry>(SubsetNumbering(lexicon.tiles).size()));

  // The subset entries are computed from the other tables, so they come last.
  const LookupTables tables(lexicon, block);
  for_each_leave(lexicon.tiles, [&](const Rack& subset) {
    const int blanks = static_cast<int>(std::ranges::count(subset, kBlank));
    SubsetEntry entry = tables.describe(multiset_key(subset.tiles()), blanks);
    entry.leave_value = *lexicon.leaves.value(subset);
    const_cast<SubsetEntry&>(tables.subset(tables.numbering().number(subset))) = entry;
  });
  return block;
}

LookupTables::LookupTables(const Lexicon& lexicon, Bytes block)
    : lexicon_(lexicon), numbering_(lexicon.tiles) {
  take_section(block, words_);
  take_section(block, anagrams_);
  take_section(block, word_filter_);
  take_section(block, near_filter_);
  take_section(block, runs_);
  take_section(block, subsets_);
  if (subsets_.size() != numbering_.size())
    throw InputError("the derived tables are for other tiles");
}

}  // namespace rackmill
