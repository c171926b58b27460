#include "http/secrets.h"

#include <berth/error.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <boost/algorithm/hex.hpp>

namespace berth::http {
namespace {

unsigned char* writable(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
const unsigned char* readable(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }

}  // namespace

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (!SHA256(readable(bytes), bytes.size(), writable(digest)))
    throw Error(Error::Code::Unavailable, "cannot make a hash");
  return digest;
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(writable(bytes), static_cast<int>(count)) != 1)
    throw Error(Error::Code::Unavailable, "cannot make a secret");
  return bytes;
}

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(writable(text), readable(bytes), static_cast<int>(bytes.size()));
  return text;
}

std::string hex(std::string_view bytes) { return boost::algorithm::hex_lower(std::string(bytes)); }

}  // namespace berth::http
