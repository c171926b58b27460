#include "tests/fuzz/targets.h"

#include <berth/error.h>

#include <nlohmann/json.hpp>

#include "base/host_list.h"
#include "manifests/definition.h"
#include "manifests/manifest.h"
#include "manifests/selector_text.h"
#include "tools/berth/script.h"
#include "tools/berth/usage_error.h"
#include "tools/simulator/trace.h"
#include "tools/slurm/syntax/conversion.h"
#include "tools/slurm/syntax/formats.h"
#include "tools/slurm/syntax/translation.h"

namespace berth::fuzz {
namespace {

using namespace engine;

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

/// Nothing if the input is refused as it should be: with words for the user.
template <class Parse>
auto unless_refused(const Parse& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error&) {
    return std::nullopt;
  } catch (const tools::UsageError&) {
    return std::nullopt;
  } catch (const slurm::Refusal&) {
    return std::nullopt;
  }
}

void quantities(const std::string& text) {
  const auto quantity = Quantity::parse(text);
  if (!quantity) return;
  require(Quantity::parse(quantity->text()) == quantity, "its text reads as another quantity");
  if (quantity->fits_amount(cpu_resource) && *quantity >= Quantity())
    require(Quantity::of(cpu_resource, quantity->amount(cpu_resource)) >= *quantity, "it was rounded down");
}

void durations(const std::string& text) {
  if (const auto span = parse_duration(text); span >= Duration(0)) {
    const auto seconds = std::chrono::floor<Seconds>(*span);
    require(parse_duration(format_duration(seconds)) == seconds, "its text reads as another duration");
  }
  if (const auto time = parse_time(text)) {
    require(parse_time(format_time(*time)) == time, "its text reads as another time");
    require(parse_sortable_time(SortableTime(*time).text()) == time, "it is stored as another time");
  }
  require(slurm::clock_seconds(text).value_or(0) >= 0, "a time limit is negative");
}

void selectors(const std::string& text) {
  const auto selector = unless_refused([&] { return manifests::parse_selector(text); });
  if (!selector || selector->requirements.size() != 1) return;
  const Requirement& only = selector->requirements.front();
  const bool wants_it = only.test == Operator::In || only.test == Operator::Exists;
  require(selector->matches({{only.key, only.values.empty() ? "x" : only.values.front()}}) == wants_it,
          "it misjudges the very label that it names");
}

/// What is accepted gets stored, and every later load has to read it.
void manifest_files(const std::string& text) {
  const std::vector<File> files{{"f", text}};
  for (const auto purpose : {manifests::Purpose::Apply, manifests::Purpose::Import}) {
    const auto read = unless_refused([&] { return manifests::read_manifests(files, purpose, "default"); });
    if (!read) continue;
    for (const manifests::Manifest& each : read->items) {
      if (each.workload) manifests::parse_definition(each.workload->written->document);
      if (each.object) manifests::parse_object(each.key.kind, each.document);
    }
  }
}

void scripts(const std::string& text) {
  // An option may name a file of hosts.
  if (!contains(text, '/') && !contains(text, 'F') && text.find("nodef") == std::string::npos)
    unless_refused([&] { return tools::parse_script("f", text); });
}

void slurm_options(const std::string& text) {
  const Inventory site{
      .queues = {{.name = "main",
                  .is_default = true,
                  .flavors = {{"big", {{"size", "big"}}}},
                  .resources = {"cpu", "a.com/fpga"},
                  .levels = {"rack"}}},
      .nodes = {{.name = "n1",
                 .labels = {{"size", "big"}, {"gpu", "A100-80G"}},
                 .capacity = {{"cpu", 8000}, {"memory", 1 << 30}, {"nvidia.com/gpu", 4}},
                 .queues = {"main"}},
                {.name = "n2", .labels = {{"ib", "true"}}, .capacity = {{"cpu", 4000}}, .queues = {"main"}}}};
  const slurm::SiteFacts facts{.inventory = [&](bool) -> const Inventory& { return site; },
                               .names_of = [](const std::string& id) { return slurm::Words{id}; },
                               .now = Time(std::chrono::years(60))};
  for (const auto asker : {slurm::Asker::Sbatch, slurm::Asker::Srun, slurm::Asker::Salloc}) {
    const auto asked = unless_refused([&] {
      slurm::Options options = slurm::parse_job_options(asker, slurm::directive_words(text));
      if (options.has("nodefile") || contains(options.text("nodelist") + options.text("exclude"), '/'))
        throw slurm::Refusal("a file");
      return slurm::translate(options, facts, slurm::Strictness::AsSlurm);
    });
    require(!asked || (asked->job.pods >= 1 && asked->job.pods <= 2),
            "a job that is taken has no more pods than the site has nodes");
  }
  slurm::job_id(text);
}

void slurm_formats(const std::string& text) {
  for (const auto parse : {slurm::letter_format, slurm::name_format, slurm::accounting_format}) {
    for (const slurm::Column& column : unless_refused([&] { return parse(text); }).value_or(slurm::Columns()))
      require(column.width == 0 || slurm::fitted(text, column).size() == column.width,
              "a cell is as wide as its column");
  }
}

void host_lists(const std::string& text) {
  const auto hosts = expand_hosts(text);
  require(!hosts || expand_hosts(fold_hosts(*hosts)) == hosts, "folding keeps the hosts and their order");
}

void slurm_sites(const std::string& text) {
  unless_refused([&] {
    return slurm::convert_configuration(
        slurm::read_configuration("f", [&](const std::string& path) { return path == "f" ? text : ""; }));
  });
  unless_refused([&] { return simulator::read_sacct({"f", text}, {}, {"", "default"}); });
}

void swf_logs(const std::string& text) {
  const auto trace = unless_refused([&] { return simulator::read_swf({"f", text}, {}, {"", "default"}); });
  if (!trace) return;
  for (const simulator::Arrival& each : trace->arrivals) {
    require(each.at >= Duration(0) && each.run_time >= Duration(0) && each.kind < trace->kinds.size(),
            "a job is amiss");
  }
}

}  // namespace

const ByName<void (*)(const std::string&)>& targets() {
  static const ByName<void (*)(const std::string&)> all{{"quantities", quantities},
                                                        {"durations", durations},
                                                        {"selectors", selectors},
                                                        {"manifests", manifest_files},
                                                        {"scripts", scripts},
                                                        {"swf", swf_logs},
                                                        {"slurm-options", slurm_options},
                                                        {"slurm-formats", slurm_formats},
                                                        {"host-lists", host_lists},
                                                        {"slurm-sites", slurm_sites}};
  return all;
}

}  // namespace berth::fuzz
