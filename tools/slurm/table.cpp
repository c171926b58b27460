#include "tools/slurm/table.h"

#include <iomanip>
#include <thread>

#include "tools/berth/session.h"
#include "tools/slurm/syntax/values.h"

namespace berth::slurm {

Columns chosen_columns(const Options& options, const std::string& prefix, std::string_view usual) {
  if (options.has("Format")) return name_format(options.text("Format"));
  if (options.has("format")) return letter_format(options.text("format"));
  const std::string by_letter = tools::variable((prefix + "_FORMAT").c_str());
  const std::string by_name = tools::variable((prefix + "_FORMAT2").c_str());
  return !by_letter.empty() ? letter_format(by_letter) : !by_name.empty() ? name_format(by_name) : letter_format(usual);
}

bool is_wanted(const Words& wanted, const std::string& value) { return wanted.empty() || contains(wanted, value); }

Words wanted_partitions(const Options& options) {
  Words names = options.list("partition");
  for (std::string& name : names) name = object_name(name);
  return names;
}

void print_date() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::cout << std::put_time(localtime_r(&now, &parts), "%a %b %d %H:%M:%S %Y") << '\n';
}

void repeat_as_asked(const Options& options, const std::function<void()>& print) {
  const auto pause = count_of(options, "iterate");
  for (print(); pause && std::cout << std::endl; print()) std::this_thread::sleep_for(Seconds(*pause));
}

}  // namespace berth::slurm
