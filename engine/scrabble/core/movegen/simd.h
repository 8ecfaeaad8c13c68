// All the code that differs between the AVX2 build and the portable one.
// Both compute the same numbers, so both play the same games.
#pragma once

#include <cstring>

#include "types.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace rackmill::simd {

// The compiler maps these types onto AVX2, SSE2 or NEON.
#ifdef __AVX2__
inline constexpr int kWidth = 16;
#else
inline constexpr int kWidth = 8;
#endif
using Shorts = int16_t __attribute__((vector_size(2 * kWidth)));
using Floats = float __attribute__((vector_size(2 * kWidth)));
inline constexpr int kFloatWidth = kWidth / 2;
using EightShorts = int16_t __attribute__((vector_size(16)));

inline Shorts load(const int16_t* values) {
  Shorts result;
  std::memcpy(&result, values, sizeof result);
  return result;
}

inline Floats load(const float* values) {
  Floats result;
  std::memcpy(&result, values, sizeof result);
  return result;
}

template <class Item, class Vector>
void store(Item* place, Vector values) {
  std::memcpy(place, &values, sizeof values);
}

inline Shorts splat(int16_t value) { return Shorts{} + value; }

template <class Vector>
Vector max(Vector a, Vector b) {
  return a > b ? a : b;
}

template <class Vector>
Vector min(Vector a, Vector b) {
  return a < b ? a : b;
}

inline Floats within_0_and_1(Floats values) { return min(max(values, Floats{}), Floats{} + 1); }

// Inserts `value` into a vector in descending order, and drops the smallest element.
inline EightShorts insert_descending(EightShorts sorted, int16_t value) {
  const EightShorts values = EightShorts{} + value;
  const EightShorts shifted = {INT16_MAX, sorted[0], sorted[1], sorted[2],
                               sorted[3], sorted[4], sorted[5], sorted[6]};
  return max(sorted, shifted < values ? shifted : values);
}

#ifdef __AVX2__

inline __m256i load_256(const void* data) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(data));
}

inline int largest(Shorts values) {
  const __m256i all = __m256i(values);
  const __m128i half = _mm_max_epi16(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1));
  // The instruction finds an unsigned minimum; this flip turns it into a signed maximum.
  const __m128i flipped = _mm_xor_si128(half, _mm_set1_epi16(INT16_MAX));
  return static_cast<int16_t>(_mm_cvtsi128_si32(_mm_minpos_epu16(flipped)) ^ INT16_MAX);
}

// Bit i is set if values[i] >= floor.
inline uint32_t at_least(Shorts values, int16_t floor) {
  const __m256i all = __m256i(values >= floor);
  return _mm_movemask_epi8(
      _mm_packs_epi16(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1)));
}

// Bit i is set if sets[i], one of eight, shares a letter with `letters`.
inline uint32_t overlapping(const LetterSet* sets, LetterSet letters) {
  const __m256i shared = _mm256_and_si256(load_256(sets), _mm256_set1_epi32(int(letters)));
  const __m256i none = _mm256_cmpeq_epi32(shared, _mm256_setzero_si256());
  return _mm256_movemask_ps(_mm256_castsi256_ps(none)) ^ 0xff;
}

// Whether word[i] is in sets[i] for each bit i of `wanted`. Sixteen of both must be readable.
inline bool all_allowed(const Tile* word, const LetterSet* sets, uint32_t wanted) {
  const auto eight = [&](int from) -> uint32_t {
    const __m256i letters =
        _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(word + from)));
    const __m256i to_sign_bit = _mm256_sub_epi32(_mm256_set1_epi32(kMaxLetters), letters);
    return _mm256_movemask_ps(
        _mm256_castsi256_ps(_mm256_sllv_epi32(load_256(sets + from), to_sign_bit)));
  };
  return (wanted & ~(eight(0) | eight(8) << 8)) == 0;
}

#else

inline int largest(Shorts values) {
  int16_t result = values[0];
  for (int i = 1; i < kWidth; ++i) result = std::max<int16_t>(result, values[i]);
  return result;
}

inline uint32_t at_least(Shorts values, int16_t floor) {
  const Shorts bits = (values >= floor) & Shorts{1, 2, 4, 8, 16, 32, 64, 128};
  int16_t result = 0;
  for (int i = 0; i < kWidth; ++i) result |= bits[i];
  return result;
}

inline uint32_t overlapping(const LetterSet* sets, LetterSet letters) {
  uint32_t result = 0;
  for (int i = 0; i < 8; ++i) result |= uint32_t{(sets[i] & letters) != 0} << i;
  return result;
}

inline bool all_allowed(const Tile* word, const LetterSet* sets, uint32_t wanted) {
  for (int i : Bits(wanted)) {
    if (!(sets[i] & letter_bit(word[i]))) return false;
  }
  return true;
}

#endif

}  // namespace rackmill::simd
