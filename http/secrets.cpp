#include "http/secrets.h"

#include <berth/error.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <memory>

#include "base/text.h"

namespace berth::http {
namespace {

unsigned char* writable(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
const unsigned char* readable(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }

constexpr std::size_t nonce_bytes = 12;
constexpr std::size_t tag_bytes = 16;

enum class Direction : std::uint8_t { Decrypt, Encrypt };

/// The tag is read for the one, and written by the other.
std::optional<std::string> run_cipher(Direction direction, std::string_view key, std::string_view context,
                                      std::string_view nonce, std::string_view input, std::string& tag) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owner(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* cipher = owner.get();
  const bool encrypts = direction == Direction::Encrypt;
  std::string output(input.size(), '\0');
  int count = 0;
  const bool is_done =
      EVP_CipherInit(cipher, EVP_aes_256_gcm(), readable(keyed_hash(key, "cipher")), readable(nonce),
                     encrypts ? 1 : 0) == 1 &&
      EVP_CipherUpdate(cipher, nullptr, &count, readable(context), static_cast<int>(context.size())) == 1 &&
      EVP_CipherUpdate(cipher, writable(output), &count, readable(input), static_cast<int>(input.size())) == 1 &&
      (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, tag_bytes, tag.data()) == 1) &&
      EVP_CipherFinal(cipher, writable(output) + count, &count) == 1 &&
      (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, tag_bytes, tag.data()) == 1);
  return is_done ? std::optional(std::move(output)) : std::nullopt;
}

}  // namespace

std::string sha1(std::string_view bytes) {
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  if (!SHA1(readable(bytes), bytes.size(), writable(digest)))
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

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int count = EVP_DecodeBlock(writable(bytes), readable(text), static_cast<int>(text.size()));
  const int padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  if (count < padding) return std::nullopt;
  bytes.resize(static_cast<std::size_t>(count - padding));
  return bytes;
}

std::string keyed_hash(std::string_view key, std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (!HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), readable(bytes), bytes.size(), writable(digest),
            nullptr))
    throw Error(Error::Code::Unavailable, "cannot make a hash");
  return digest;
}

bool is_same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string seal(std::string_view key, std::string_view context, std::string_view plain) {
  const std::string nonce =
      keyed_hash(keyed_hash(key, "nonce"), cat(context.size(), ' ', context, plain)).substr(0, nonce_bytes);
  std::string tag(tag_bytes, '\0');
  const auto sealed = run_cipher(Direction::Encrypt, key, context, nonce, plain, tag);
  if (!sealed) throw Error(Error::Code::Unavailable, "cannot encrypt");
  return cat(nonce, tag, *sealed);
}

std::optional<std::string> unseal(std::string_view key, std::string_view context, std::string_view sealed) {
  if (sealed.size() < nonce_bytes + tag_bytes) return std::nullopt;
  std::string tag(sealed.substr(nonce_bytes, tag_bytes));
  return run_cipher(Direction::Decrypt, key, context, sealed.substr(0, nonce_bytes),
                    sealed.substr(nonce_bytes + tag_bytes), tag);
}

std::string certificates_in(std::string_view pem) {
  constexpr std::string_view last_line = "-----END CERTIFICATE-----";
  std::string certificates;
  for (std::size_t start = 0, end = 0;
       (start = pem.find("-----BEGIN CERTIFICATE-----", end)) != std::string_view::npos &&
       (end = pem.find(last_line, start)) != std::string_view::npos;)
    certificates += cat(pem.substr(start, end - start), last_line, '\n');
  return certificates;
}

}  // namespace berth::http
