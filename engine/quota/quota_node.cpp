#include "engine/quota/quota_node.h"

namespace berth::engine {

Amount QuotaNode::free(PairId pair) const {
  const QuotaCell& cell = cells[pair];
  const Amount used = saturate(cell.used);
  if (!parent) return cell.total == unlimited ? unlimited : minus(cell.total, used);
  Amount from_parent = parent->free(pair);
  if (cell.borrowing_limit) {
    from_parent = std::min(from_parent, minus(plus(cell.total, *cell.borrowing_limit), std::max(used, cell.kept)));
  }
  return plus(cell.spare(), from_parent);
}

bool QuotaNode::has_room(const Usage& usage) const {
  return std::ranges::all_of(usage, [this](const Usage::Item& item) { return item.amount <= available(item.key); });
}

bool QuotaNode::would_overrun(PairId pair, Amount more) const {
  if (more <= 0) return false;
  const QuotaCell& cell = cells[pair];
  if (!parent) return cell.over_with(more);
  if (cell.borrowing_limit && cell.over_with(minus(more, *cell.borrowing_limit))) return true;
  return parent->would_overrun(pair, minus(more, cell.spare()));
}

Borrowing QuotaNode::borrowing(PairId pair, Amount more) const {
  if (!parent) return {.level = height};
  if (!cells[pair].over_with(more)) return {.level = height, .contained = true};
  return parent->borrowing(pair, minus(more, cells[pair].spare()));
}

bool QuotaNode::borrows() const {
  return std::ranges::any_of(cells, [](const QuotaCell& cell) { return cell.declared && cell.over_with(0); });
}

Share QuotaNode::share() const {
  if (!parent) return {};
  double ratio = 0;
  WideAmount borrowed = 0;
  for (PairId pair = 0; pair < cells.size(); ++pair) {
    if (cells[pair].declared && over(pair)) borrowed += cells[pair].used - cells[pair].total;
    if (pair + 1 < cells.size() && tree->pairs[pair + 1].resource == tree->pairs[pair].resource) continue;
    if (const Amount lendable = parent->lendable[pair]; borrowed > 0 && lendable > 0) {
      // Exactly this order of operations: another would break some ties differently from Kueue.
      ratio = std::max(ratio, static_cast<double>(saturate(borrowed)) * 1000 / static_cast<double>(lendable));
    }
    borrowed = 0;
  }
  if (weight == 0) return {.weightless = ratio > 0, .value = ratio};
  return {.value = ratio / weight};
}

void QuotaNode::use(PairId pair, Amount amount) {
  WideAmount change = amount;
  for (QuotaNode* node = this; node && change != 0; node = node->parent) {
    QuotaCell& cell = node->cells[pair];
    const WideAmount passed_up = std::max<WideAmount>(0, cell.used - cell.kept);
    cell.used += change;
    change = cell.kept == unlimited ? 0 : std::max<WideAmount>(0, cell.used - cell.kept) - passed_up;
  }
}

void QuotaNode::use(const Usage& usage, int sign) {
  for (const auto& [pair, amount] : usage) use(pair, amount * sign);
}

bool QuotaNode::is_below(const QuotaNode& other) const {
  return parent && (parent == &other || parent->is_below(other));
}

std::optional<PairId> CohortTree::find(const Pair& pair) const {
  const auto found = std::ranges::lower_bound(pairs, pair);
  if (found == pairs.end() || *found != pair) return std::nullopt;
  return static_cast<PairId>(found - pairs.begin());
}

}  // namespace berth::engine
