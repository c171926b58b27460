#pragma once

// Tables, documents and warnings, safe for a terminal.

#include <string>
#include <vector>

#include "base/cells.h"

namespace berth::tools {

/// Columns as wide as their content. An empty cell shows as "-".
void print_table(const std::vector<Row>& rows, std::string_view indent = "");

/// `format` is "json" or "yaml".
void print_document(const Json& document, const std::string& format);
void print_warnings(const std::vector<std::string>& warnings);

}  // namespace berth::tools
