#pragma once

// What tokens, sealed variables and the dashboard's policy need of OpenSSL.

#include <optional>
#include <string>

#include "base/sha256.h"

namespace berth::http {

/// These give raw bytes. SHA-1 is only for the labels of a JobSet.
std::string sha1(std::string_view bytes);
std::string random_bytes(std::size_t count);

std::string base64(std::string_view bytes);

/// Nothing if the text is not of that form.
std::optional<std::string> from_base64(std::string_view text);

/// HMAC with SHA-256.
std::string keyed_hash(std::string_view key, std::string_view bytes);
/// Takes as long wherever they differ.
bool is_same_secret(std::string_view a, std::string_view b);

/// AES-256-GCM, under a key of any length. It opens only with the same key and `context`. Equal input gives equal
/// output, since the nonce is a keyed hash of it.
std::string seal(std::string_view key, std::string_view context, std::string_view plain);
std::optional<std::string> unseal(std::string_view key, std::string_view context, std::string_view sealed);

/// Of PEM text, which may also hold a private key.
std::string certificates_in(std::string_view pem);

}  // namespace berth::http
