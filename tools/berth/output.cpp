#include "tools/berth/output.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace berth::tools {
namespace {

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

}  // namespace

void print_table(const std::vector<Row>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()), 1);
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (const Row& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = row[i].empty() ? "-" : printable(row[i]);
      line += cell;
      line.append(widths[i] + 2 - width_of(cell), ' ');
    }
    std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

void print_document(const Json& document, const std::string& format) {
  std::cout << (format == "yaml" ? to_yaml(document) : document.dump(2) + "\n");
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) std::cerr << "berth: warning: " << printable(warning) << '\n';
}

}  // namespace berth::tools
