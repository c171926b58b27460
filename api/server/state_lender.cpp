#include "api/server/state_lender.h"

namespace berth::api {

bool StateLender::lend(const SiteStore::Look& look, std::shared_ptr<SiteStore>& kept) {
  if (kept && kept->lend_state(look) == SiteStore::Loan::Made) return true;
  const SiteStore::Loan loan = owner_.lend_state(look);
  if (loan != SiteStore::Loan::Busy) return loan == SiteStore::Loan::Made;
  use_copy([&](const auto& open) {
    SiteStore& copy = open();
    copy.read([&] { look(copy.state()); });
    kept = copy_;
  });
  return true;
}

void StateLender::use_copy(const std::function<void(const std::function<SiteStore&()>&)>& work) {
  {
    const std::scoped_lock lock(copy_mutex_);
    has_copy_ = true;
    work([this]() -> SiteStore& {
      if (!copy_) copy_ = std::make_shared<SiteStore>(path_);
      return *copy_;
    });
  }
  drop_copy_unless_needed();
}

void StateLender::drop_copy_unless_needed() {
  const std::scoped_lock lock(copy_mutex_);
  if (owner_.has_been_busy_for_long()) return;
  copy_.reset();
  has_copy_ = false;
}

}  // namespace berth::api
