#include "base/sha256.h"

// The newer calls look the algorithm up each time, which takes longer than hashing a row does.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <boost/algorithm/hex.hpp>

namespace berth {

void sha256(std::string_view bytes, unsigned char* into) {
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, bytes.data(), bytes.size());
  SHA256_Final(into, &state);
}

std::string sha256(std::string_view bytes) {
  std::string digest(sha256_bytes, '\0');
  sha256(bytes, reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::string hex(std::string_view bytes) { return boost::algorithm::hex_lower(std::string(bytes)); }

}  // namespace berth
