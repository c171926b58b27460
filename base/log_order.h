#pragma once

// The order in which a pod wrote to stdout and to stderr, beside the two logs. Whenever it turns from one to the other,
// the sizes of both are appended to this file, before the new bytes are to their log.

#include <array>
#include <boost/endian/conversion.hpp>
#include <string>

namespace berth {

inline constexpr const char* order_log = "order";

/// Of stdout, and of stderr.
using LogSizes = std::array<std::int64_t, 2>;
inline constexpr std::int64_t order_record_bytes = 16;

inline std::string order_record(const LogSizes& sizes) {
  std::array<unsigned char, order_record_bytes> bytes{};
  boost::endian::store_little_s64(bytes.data(), sizes[0]);
  boost::endian::store_little_s64(bytes.data() + order_record_bytes / 2, sizes[1]);
  return {bytes.begin(), bytes.end()};
}

inline LogSizes read_order_record(const char* record) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(record);
  return {boost::endian::load_little_s64(bytes), boost::endian::load_little_s64(bytes + order_record_bytes / 2)};
}

}  // namespace berth
