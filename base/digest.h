#pragma once

// A hash for telling things apart, and not for secrets.

#include <cstdint>
#include <string_view>

namespace berth {

/// 64-bit FNV-1a. Digests are stored, so they must be the same in every build; std::hash is not.
class Digest {
 public:
  constexpr Digest& bytes(std::string_view text) {
    for (const char byte : text) mix(static_cast<unsigned char>(byte));
    return *this;
  }

  constexpr Digest& number(std::uint64_t number) {
    for (int shift = 0; shift < 64; shift += 8) mix((number >> shift) & 0xffU);
    return *this;
  }

  /// Unlike bytes(), keeps "ab", "c" apart from "a", "bc".
  constexpr Digest& word(std::string_view text) { return number(text.size()).bytes(text); }

  [[nodiscard]] constexpr std::uint64_t value() const { return value_; }

 private:
  constexpr void mix(std::uint64_t byte) { value_ = (value_ ^ byte) * 0x100000001b3U; }

  std::uint64_t value_ = 0xcbf29ce484222325U;
};

}  // namespace berth
