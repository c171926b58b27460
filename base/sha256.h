#pragma once

// SHA-256, for tokens and for the chain that seals the record.

#include <string>
#include <string_view>

namespace berth {

inline constexpr std::size_t sha256_bytes = 32;

/// As raw bytes.
std::string sha256(std::string_view bytes);
void sha256(std::string_view bytes, unsigned char* into);

/// In lower case.
std::string hex(std::string_view bytes);

}  // namespace berth
