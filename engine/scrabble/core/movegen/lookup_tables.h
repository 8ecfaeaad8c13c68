// Lookup tables derived from a lexicon, which let the tuned generator find words without a graph.
// They form one block without pointers, so that every process can memory-map the same file.
#pragma once

#include <cstring>

#include "random.h"
#include "words/lexicon.h"

namespace rackmill {

// Part of the cache file's name: raise it with any change to the tables' contents.
inline constexpr int kTablesVersion = 4;

// A multiset's key is the sum of its letters' keys, so adding two keys merges their multisets.
// Lookups compare whole keys, so each comparison has a 2^-64 chance of a false match.
using Key = uint64_t;
inline constexpr auto kLetterKeys = [] {
  std::array<Key, kMaxLetters + 1> keys{};  // the blank's is 0
  Random random(1);
  for (int letter = 1; letter <= kMaxLetters; ++letter) keys[letter] = random.next();
  return keys;
}();

// Returns a key that, unlike a multiset's, depends on the order of the letters. To avoid a loop it
// reads sixteen bytes at `tiles`, of which the first `length` are the tiles.
inline Key sequence_key(const void* tiles, int length) {
  static constexpr auto kLetterMasks = [] {
    std::array<uint8_t, 32> masks{};
    std::fill_n(masks.begin(), 16, kBlankFlag - 1);
    return masks;
  }();
  uint64_t halves[2], masks[2];
  std::memcpy(halves, tiles, sizeof halves);
  std::memcpy(masks, &kLetterMasks[16 - length], sizeof masks);
  const __uint128_t tail = __uint128_t{halves[1] & masks[1]} * 0xbf58476d1ce4e5b9;
  return ((halves[0] & masks[0]) ^ uint64_t(tail) ^ uint64_t(tail >> 64)) * 0x9e3779b97f4a7c15;
}

// Words that are anagrams of each other are stored consecutively.
struct StoredWord {
  std::array<Tile, kBoardSize> letters;
  bool last_anagram;
};

// The entry for a multiset of letters that is a word, or is one letter short of one.
struct AnagramEntry {
  Key key;
  LetterSet completions;  // the letters that make it a word
  uint32_t first_word;    // its index among the stored words, or 0 if it is not a word
};

// The entry for a run: a word or a single letter on the board. Two runs with one empty square
// between them also have an entry, if some letter there joins them into a word. Its key has a 0 for
// the gap, and `front_hooks` holds those letters.
struct RunEntry {
  static constexpr int kFar = 7;
  static constexpr int shape_bit(int before, int after) {
    return 8 * std::min(before, kFar) + std::min(after, kFar);
  }

  Key key;
  LetterSet front_hooks;
  LetterSet back_hooks;
  uint64_t shapes;  // has shape_bit(b, a) if some word holds it with b letters before and a after
};

// The entry for a multiset of up to six tiles, blanks included.
struct SubsetEntry {
  LetterSet completions;
  Equity leave_value : 31;
  uint32_t is_word : 1;
};
static_assert(sizeof(StoredWord) == 16 && sizeof(AnagramEntry) == 16 && sizeof(RunEntry) == 24 &&
              sizeof(SubsetEntry) == 8);

// Probes linearly, and returns the key's entry or the all-zero entry where it would go.
template <class Entry>
Entry& slot_for(std::span<Entry> table, Key key) {
  size_t index = scale_down(key, table.size());
  while (table[index].key != key && table[index].key != 0) {
    if (++index == table.size()) index = 0;
  }
  return table[index];
}

// A Bloom filter that fits in the CPU's cache rejects missing keys early. Most keys are missing.
constexpr uint64_t filter_bits(Key key) {
  return uint64_t{1} << (key & 63) | uint64_t{1} << (key >> 6 & 63) |
         uint64_t{1} << (key >> 12 & 63);
}
inline bool may_contain(std::span<const uint64_t> filter, Key key) {
  return (filter_bits(key) & ~filter[scale_down(key, filter.size())]) == 0;
}

// Gives each multiset of up to six tiles a dense index. Tiles are ordered highest score first, as
// the generator's bounds need.
class SubsetNumbering {
 public:
  explicit SubsetNumbering(const TileSet& tiles);

  // Returns the place of the rack's tile `index` when the rack is sorted in that order.
  int place_in(const Rack& rack, int index) const {
    const auto rank = [&](int at) { return order_[rack.tiles()[at]] * kRackSize + at; };
    int earlier = 0;
    for (int other = 0; other < rack.size(); ++other) earlier += rank(other) < rank(index);
    return earlier;
  }
  // Returns what `tile` adds to a multiset's number when `earlier` tiles come before it.
  uint32_t step(int earlier, Tile tile) const { return steps_[tile][earlier]; }
  uint32_t number(const Rack& subset) const;
  uint32_t size() const { return size_; }

 private:
  std::array<uint8_t, kMaxLetters + 1> order_{};
  std::array<std::array<uint32_t, kRackSize>, kMaxLetters + 1> steps_{};
  uint32_t size_ = 0;
};

class LookupTables {
 public:
  static std::vector<uint8_t> build(const Lexicon& lexicon);

  // `block` comes from build(), is aligned to 8 bytes, and outlives this object, as `lexicon` does.
  LookupTables(const Lexicon& lexicon, Bytes block);

  const Lexicon& lexicon() const { return lexicon_; }
  const TileSet& tiles() const { return lexicon_.tiles; }
  const SubsetNumbering& numbering() const { return numbering_; }
  const SubsetEntry& subset(uint32_t number) const { return subsets_[number]; }
  // Returns a leave's value. A full rack, which only a pass keeps, is worth 0.
  Equity leave_value(const Rack& leave) const {
    return leave.size() < kRackSize ? subset(numbering_.number(leave)).leave_value : 0;
  }
  const RunEntry& run(Key sequence) const { return slot_for(runs_, sequence); }

  void prefetch_run(Key sequence) const { prefetch(&runs_[scale_down(sequence, runs_.size())]); }
  void prefetch_anagrams(Key letters) const {
    prefetch(&word_filter_[scale_down(letters, word_filter_.size())]);
  }

  // Returns the first word that is an anagram of these letters, or null.
  const StoredWord* anagrams(Key letters) const {
    if (!may_contain(word_filter_, letters)) return nullptr;
    const uint32_t first = slot_for(anagrams_, letters).first_word;
    return first ? &words_[first] : nullptr;
  }

  // Returns the letters that make a word together with these letters and blanks.
  LetterSet completions(Key letters, int blanks = 0, Tile lowest = 1) const {
    if (blanks == 0) {
      return may_contain(near_filter_, letters) ? slot_for(anagrams_, letters).completions : 0;
    }
    LetterSet found = 0;
    for (Tile letter = lowest; letter <= tiles().letters(); ++letter) {
      found |= completions(letters + kLetterKeys[letter], blanks - 1, letter);
    }
    return found;
  }

  // Computes a subset's entry, without its leave value. Unlike subset(), it accepts seven tiles.
  SubsetEntry describe(Key letters, int blanks) const {
    const bool is_word =
        blanks ? completions(letters, blanks - 1) != 0 : anagrams(letters) != nullptr;
    return {completions(letters, blanks), 0, is_word};
  }

 private:
  const Lexicon& lexicon_;
  SubsetNumbering numbering_;
  std::span<const StoredWord> words_;
  std::span<const AnagramEntry> anagrams_;
  std::span<const uint64_t> word_filter_, near_filter_;
  std::span<const RunEntry> runs_;
  std::span<const SubsetEntry> subsets_;
};

}  // namespace rackmill
