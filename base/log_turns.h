#pragma once

// Going through a batch of logs in the order in which it was written.

#include <berth/requests.h>

#include <array>
#include <string_view>

namespace berth {

/// `take` gets each piece, and whether it is of stderr. An older server tells no order.
void for_each_turn(const LogBatch& batch, const auto& take) {
  std::array<std::string_view, 2> rest{batch.output, batch.errors};
  for (std::size_t turn = 0; turn < batch.turns.size() + rest.size(); ++turn) {
    std::string_view& text = rest.at(turn % 2);
    const std::string_view piece =
        text.substr(0, turn < batch.turns.size() ? static_cast<std::size_t>(batch.turns[turn]) : text.size());
    if (!piece.empty()) take(piece, turn % 2 == 1);
    text.remove_prefix(piece.size());
  }
}

}  // namespace berth
