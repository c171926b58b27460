#pragma once

// What tokens and the dashboard's policy need of OpenSSL.

#include <string>

namespace berth::http {

/// Both give raw bytes.
std::string sha256(std::string_view bytes);
std::string random_bytes(std::size_t count);

std::string base64(std::string_view bytes);
std::string hex(std::string_view bytes);

}  // namespace berth::http
