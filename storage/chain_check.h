#pragma once

// Compares the chain with itself, with a head that was kept elsewhere, and with the tables.

#include <berth/database.h>

#include "storage/sql.h"

namespace berth::storage {

/// `head` may be empty. It throws berth::Error if that is no head.
Verification check_chain(Sql& sql, const std::string& head);

}  // namespace berth::storage
