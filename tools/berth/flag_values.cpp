#include "tools/berth/flag_values.h"

#include "base/lookup.h"
#include "base/quantity.h"
#include "tools/berth/moment.h"
#include "tools/slurm/syntax/values.h"

namespace berth::tools {
namespace {

const std::string& quantity(std::string_view flag, const std::string& given) {
  const auto parsed = Quantity::parse(given);
  if (!parsed || *parsed < Quantity())
    throw UsageError(formatted("{}: {} is not an amount, such as 2, 500m or 16Gi", flag, given));
  return given;
}

}  // namespace

std::pair<std::string, std::string> name_and_value(std::string_view flag, const std::string& given,
                                                   std::string_view form) {
  const auto equals = given.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw UsageError(formatted("{}: {} is not of the form {}", flag, given, form));
  return {given.substr(0, equals), given.substr(equals + 1)};
}

const std::string& checked_name(std::string_view flag, const std::string& given, const Grammar& grammar) {
  if (!grammar.accepts(given))
    throw UsageError(formatted("{}: {} is not valid; use {}", flag, given, grammar.description));
  return given;
}

int whole_seconds(std::string_view flag, const std::string& given, std::optional<std::int64_t> seconds, int least) {
  if (const auto duration = parse_span(given)) seconds = std::chrono::ceil<Seconds>(*duration).count();
  if (!seconds || *seconds < least || *seconds > std::numeric_limits<int>::max()) {
    throw UsageError(formatted("{}: {} is not a length of time, such as 90s or 1h30m", flag, given));
  }
  return static_cast<int>(*seconds);
}

int time_limit(const std::string& given) { return whole_seconds("--time", given, slurm::clock_seconds(given), 1); }

std::vector<int> parse_array(const std::string& text, std::optional<int>& limit) {
  auto array = slurm::array_indexes(text);
  if (!array)
    throw UsageError(
        formatted("--array: {} is not a list of at most 1000000 indexes, such as 1-1000%50, 0-100:5 or 1,4,9", text));
  limit = array->limit;
  return std::move(array->indexes);
}

std::vector<std::string> comma_lists(const std::vector<std::string>& lists) {
  std::vector<std::string> all;
  for (const std::string& list : lists) std::ranges::move(split(list, ','), std::back_inserter(all));
  return all;
}

std::map<std::string, std::string> given_variables(const std::vector<std::string>& given) {
  std::map<std::string, std::string> variables;
  for (const std::string& each : given) {
    if (contains(each, '=')) {
      const auto [name, value] = name_and_value("-e", each, "NAME=VALUE");
      variables[name] = value;
    } else if (const char* own = std::getenv(each.c_str())) {
      variables[each] = own;
    } else {
      throw UsageError(formatted("-e: {} is not set", each));
    }
  }
  return variables;
}

void SizeFlags::declare(Flags& flags) {
  flags.add("--cpu", cpu_, "Cores for each pod, as in 4 or 500m (a new job's default: 1)");
  flags.add("--memory", memory_, "Memory for each pod, as in 16Gi");
  flags.add("--gpus", gpus_, "GPUs for each pod", 0);
  flags.add("--resource", resources_, "NAME=AMOUNT of any other resource for each pod; may be repeated");
  flags.add("--time", time_, time_limit_help);
}

void SizeFlags::read(std::map<std::string, std::string>& resources, std::optional<int>& time_limit_seconds) const {
  if (!time_.empty()) time_limit_seconds = time_limit(time_);
  if (!cpu_.empty()) resources["cpu"] = quantity("--cpu", cpu_);
  if (!memory_.empty()) {
    const auto bytes = Quantity::parse(resources["memory"] = quantity("--memory", memory_)).value().amount("");
    if (bytes > 0 && bytes < 65536)
      throw UsageError(
          formatted("--memory: {} is only {}; mebibytes are Mi, as in 512Mi", memory_, counted(bytes, "byte")));
  }
  if (gpus_) resources[std::string(gpu_resource)] = cat(*gpus_);
  for (const std::string& given : resources_) {
    const auto [name, amount] = name_and_value("--resource", given, "NAME=AMOUNT");
    resources[checked_name("--resource", name, qualified_name)] = quantity("--resource", amount);
  }
}

}  // namespace berth::tools
