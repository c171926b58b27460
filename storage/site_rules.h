#pragma once

// What the site's rules keep of the past.

#include "engine/snapshot/changes.h"
#include "storage/sql.h"

namespace berth::storage {

void load_shares_and_ledgers(Sql& sql, engine::Site& site);
void save_shares_and_ledgers(Sql& sql, const engine::Changes& changes);

/// Worked out from the attempts that are on record, for a period that has had no Budget.
engine::Ledger ledger_from_history(Sql& sql, const engine::Period& period);

/// Whether any object has a rule that can pass a workload over. It spares a site without any the loading of its state.
bool has_site_rules(Sql& sql);

}  // namespace berth::storage
