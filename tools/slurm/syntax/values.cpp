#include "tools/slurm/syntax/values.h"

#include <ctime>

#include "base/descriptor.h"
#include "base/host_list.h"
#include "base/text.h"

namespace berth::slurm {
namespace {

constexpr std::int64_t largest_number = 1'000'000'000;
constexpr std::int64_t largest_count = 1'000'000;

std::optional<std::int64_t> number_within(std::string_view text, std::int64_t least,
                                          std::int64_t most = largest_number) {
  const auto number = parse_integer(text);
  return number >= least && number <= most ? number : std::nullopt;
}

/// As in +2hours and -1day.
std::optional<Seconds> offset(const std::string& text) {
  if (text.empty()) return Seconds(0);
  const auto end = std::min(text.size(), text.find_first_not_of("0123456789", 1));
  const auto count = number_within(text.substr(1, end - 1), 0, 10'000'000);
  for (const auto& [unit, seconds] :
       {std::pair("seconds", 1), {"minutes", 60}, {"hours", 3600}, {"days", 86400}, {"weeks", 604800}}) {
    if (count && (text[0] == '+' || text[0] == '-') && std::string_view(unit).starts_with(text.substr(end)) &&
        *count * seconds < 2 * largest_number)
      return Seconds(*count * seconds * (text[0] == '-' ? -1 : 1));
  }
  return std::nullopt;
}

std::optional<Time> local_moment(const std::string& text, std::string_view form, Time now, int days_later) {
  const std::time_t seconds = std::chrono::floor<Seconds>(now).time_since_epoch().count();
  std::tm parts{};
  localtime_r(&seconds, &parts);
  parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
  const char* rest = strptime(text.c_str(), std::string(form).c_str(), &parts);
  if (!rest || *rest != '\0') return std::nullopt;
  const int day = parts.tm_mday;
  parts.tm_mday += days_later;
  parts.tm_isdst = -1;
  const Time time{Seconds(std::mktime(&parts))};
  return days_later > 0 || parts.tm_mday == day ? std::optional(time) : std::nullopt;
}

constexpr std::array<std::pair<std::string_view, Job::After::On>, 6> dependency_words{
    {{"afterok", Job::After::On::Success},
     {"afterany", Job::After::On::Any},
     {"after", Job::After::On::Start},
     {"afternotok", Job::After::On::NoSuccess},
     {"afternotok", Job::After::On::Failure},
     {"aftercorr", Job::After::On::Success}}};

}  // namespace

std::optional<std::int64_t> clock_seconds(const std::string& text) {
  constexpr std::array<std::int64_t, 4> units{86400, 3600, 60, 1};
  const auto dash = text.find('-');
  auto parts = split(text.substr(dash + 1), ':');
  if (dash != std::string::npos) parts.insert(parts.begin(), text.substr(0, dash));
  std::size_t unit = dash != std::string::npos ? 0 : parts.size() == 3 ? 1 : 2;
  std::int64_t seconds = 0;
  for (const std::string& part : parts) {
    const auto number = number_within(part, 0);
    if (!number || unit == units.size()) return std::nullopt;
    seconds += *number * units.at(unit++);
  }
  return seconds;
}

std::optional<int> time_limit(const std::string& text) {
  if (contains(std::array{"unlimited", "infinite", "-1"}, lowercase(text))) return 0;
  const auto seconds = clock_seconds(text);
  return seconds && *seconds < 2 * largest_number ? std::optional(static_cast<int>((*seconds + 59) / 60 * 60))
                                                  : std::nullopt;
}

std::optional<std::int64_t> memory_size(const std::string& text) {
  std::string digits = lowercase(text);
  if (digits.ends_with('b')) digits.pop_back();
  const auto unit = digits.empty() ? std::string_view::npos : std::string_view("kmgt").find(digits.back());
  if (unit != std::string_view::npos) digits.pop_back();
  const std::int64_t factor = std::int64_t{1024} << (10 * (unit == std::string_view::npos ? 1 : unit));
  const auto number = number_within(digits, 0, (std::int64_t{1} << 60) / factor);
  return number ? std::optional(*number * factor) : std::nullopt;
}

std::optional<Time> moment(const std::string& text, Time now, bool ahead) {
  std::string given = lowercase(text);
  if (given.starts_with("now")) {
    const auto later = offset(given.substr(3));
    return later ? std::optional(now + *later) : std::nullopt;
  }
  if (given == "today" || given == "tomorrow") return local_moment("", "", now, given == "today" ? 0 : 1);
  const ByName<std::string> named_times{
      {"midnight", "0:00"}, {"elevenses", "11:00"}, {"noon", "12:00"}, {"fika", "15:00"}, {"teatime", "16:00"}};
  if (const std::string* time = lookup(named_times, given)) given = *time;
  for (const std::string_view form :
       {"%Y-%m-%dt%H:%M:%S", "%Y-%m-%dt%H:%M", "%Y-%m-%d", "%m/%d/%y-%H:%M:%S", "%m/%d/%y-%H:%M", "%m/%d-%H:%M",
        "%m/%d/%y", "%m/%d", "%m.%d.%y", "%m.%d", "%m%d%y", "%m%d", "%H:%M:%S", "%H:%M", "%I:%M:%S%n%p", "%I:%M%n%p"}) {
    if (form.starts_with("%m%d") && given.size() != form.size()) continue;
    const auto time = local_moment(given, form, now, 0);
    const bool is_time_of_day = form.starts_with("%H") || form.starts_with("%I");
    if (time) return ahead && is_time_of_day && *time <= now ? local_moment(given, form, now, 1) : time;
  }
  return std::nullopt;
}

std::optional<ArrayIndexes> array_indexes(std::string text) {
  ArrayIndexes array;
  if (const auto percent = text.find('%'); percent != std::string::npos) {
    array.limit = number_within(text.substr(percent + 1), 1);
    if (!array.limit) return std::nullopt;
    text.resize(percent);
  }
  for (const std::string& part : split(text, ',')) {
    const auto range_and_step = split(part, ':');
    const auto ends = split(range_and_step[0], '-');
    const auto first = number_within(ends.front(), 0);
    const auto last = number_within(ends.back(), first.value_or(0));
    const auto step = range_and_step.size() > 1 ? number_within(range_and_step[1], 1) : 1;
    if (!first || !last || !step || ends.size() > 2 || range_and_step.size() > 2 ||
        std::ssize(array.indexes) + (*last - *first) / *step >= largest_count)
      return std::nullopt;
    for (std::int64_t index = *first; index <= *last; index += *step) array.indexes.push_back(static_cast<int>(index));
  }
  return array;
}

std::optional<JobId> job_id(const std::string& text) {
  const auto dot = text.find('.');
  const auto parts = split(text.substr(0, dot), '_');
  const auto number = number_within(parts[0], 1, std::numeric_limits<std::int64_t>::max());
  if (!number || parts.size() > 2 || text.ends_with('.')) return std::nullopt;
  JobId id{.number = *number, .step = dot == std::string::npos ? "" : text.substr(dot + 1)};
  if (parts.size() == 1 || parts[1] == "*") return id;
  const bool in_brackets = parts[1].starts_with('[') && parts[1].ends_with(']');
  auto array = array_indexes(in_brackets ? parts[1].substr(1, parts[1].size() - 2) : parts[1]);
  if (!array) return std::nullopt;
  id.indexes = std::move(array->indexes);
  std::ranges::sort(id.indexes);
  return id;
}

Words id_list(std::string_view text) {
  Words ids;
  for (const std::string& part : split(text, ',')) {
    const bool goes_on = !ids.empty() && contains(ids.back(), '[') && !contains(ids.back(), ']');
    if (goes_on) ids.back() += "," + part;
    if (!goes_on && !part.empty()) ids.push_back(part);
  }
  return ids;
}

std::optional<Dependencies> dependencies(const std::string& text) {
  Dependencies all{.any_one = contains(text, '?')};
  if (text.empty() || text == "0") return all;
  if (all.any_one && contains(text, ',')) return std::nullopt;
  for (const std::string& entry : split(text, all.any_one ? '?' : ',')) {
    auto parts = split(entry, ':');
    if (entry == "singleton" && !all.any_one) {
      all.singleton = true;
      continue;
    }
    if (job_id(entry)) parts = {"afterany", entry};
    const auto* kind = find_by(dependency_words, &decltype(dependency_words)::value_type::first, lowercase(parts[0]));
    if (!kind || parts.size() < 2 || contains(entry, '+') || contains(parts, "")) return std::nullopt;
    for (std::size_t i = 1; i < parts.size(); ++i)
      all.after.push_back({.name = parts[i], .on = kind->second, .each_task = kind->first == "aftercorr"});
  }
  return all;
}

std::string_view dependency_word(Job::After::On on) {
  return find_by(dependency_words, &decltype(dependency_words)::value_type::second, on)->first;
}

std::optional<Gres> gres(const std::string& text, const std::string& name) {
  auto parts = split(text.starts_with("gres:") || text.starts_with("gres/") ? text.substr(5) : text, ':');
  if (!name.empty()) parts.insert(parts.begin(), name);
  Gres found{.name = parts[0]};
  if (parts.size() > 1 && parse_integer(parts.back())) {
    found.count = number_within(parts.back(), 0, largest_count).value_or(-1);
    parts.pop_back();
  }
  if (parts.size() > 1) found.type = parts[1];
  return parts.size() > 2 || found.count < 0 || contains(parts, "") ? std::nullopt : std::optional(found);
}

std::optional<std::int64_t> count_of(const Options& options, std::string_view name, std::int64_t least) {
  const auto count = number_within(options.text(name), least, largest_count);
  if (options.has(name) && !count)
    throw Refusal(formatted("Invalid numeric value \"{}\" for --{}: it is not a count", options.text(name), name));
  return count;
}

std::optional<std::int64_t> memory_of(const Options& options, std::string_view name) {
  const auto bytes = memory_size(options.text(name));
  if (options.has(name) && !bytes)
    throw Refusal(
        formatted("Invalid --{} specification: {} is not a size, such as 500M or 16G", name, options.text(name)),
        unreadable_status);
  return bytes;
}

std::optional<std::pair<std::int64_t, std::int64_t>> node_range_of(const Options& options) {
  if (!options.has("nodes")) return std::nullopt;
  const auto ends = split(options.text("nodes"), '-');
  const auto least = number_within(ends.front(), 1, largest_count);
  const auto most = number_within(ends.back(), least.value_or(1), largest_count);
  if (!least || !most || ends.size() > 2)
    throw Refusal(formatted("Invalid node count specification: {} is not a count, nor a range", options.text("nodes")),
                  unreadable_status);
  return std::pair(*least, *most);
}

Words hosts_of(const Options& options, std::string_view name) {
  const bool has_nodefile = name == "nodelist" && options.has("nodefile");
  const std::string given = options.text(has_nodefile ? "nodefile" : name);
  const std::string text =
      has_nodefile || contains(given, '/') ? join(split(without_byte_order_mark(read_file(given)), '\r'), "") : given;
  const auto hosts = expand_hosts(text);
  if (!hosts) throw Refusal(formatted("Invalid node name specified: {} is not a list of hosts", given));
  return sorted_hosts(*hosts);
}

std::string object_name(std::string_view name) {
  std::string plain;
  for (const char letter : lowercase(name)) {
    const bool stays = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '.';
    if (stays || (!plain.empty() && plain.back() != '-')) plain += stays ? letter : '-';
  }
  return plain.substr(0, plain.find_last_not_of('-') + 1);
}

}  // namespace berth::slurm
