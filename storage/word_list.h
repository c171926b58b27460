#pragma once

// JSON arrays of names. The grammars of names leave nothing to escape, and these are too many for a JSON library.

#include "base/text.h"
#include "engine/model/device.h"

namespace berth::storage {

inline std::string word_list(const std::vector<std::string>& words) {
  return words.empty() ? "[]" : cat("[\"", join(words, "\",\""), "\"]");
}

inline std::vector<std::string> words_in(std::string_view list) {
  if (list.size() <= 2) return {};
  auto words = split(list.substr(1, list.size() - 2), ',');
  for (std::string& word : words) word = word.substr(1, word.size() - 2);
  return words;
}

/// Devices are kept between commas, which for whole NVIDIA GPUs is as CUDA_VISIBLE_DEVICES has them.
inline std::string device_list(const std::vector<engine::Device>& devices) { return join(device_texts(devices), ","); }

inline std::vector<engine::Device> devices_in(std::string_view list) {
  return list.empty() ? std::vector<engine::Device>() : engine::parse_devices(split(list, ','));
}

}  // namespace berth::storage
