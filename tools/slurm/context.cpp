#include "tools/slurm/context.h"

#include <iostream>
#include <set>

#include "base/account.h"
#include "base/notify.h"
#include "tools/berth/job_site.h"
#include "tools/berth/output.h"
#include "tools/berth/standings.h"

namespace berth::slurm {

void Context::tell(const std::string& news) const {
  write_all(STDERR_FILENO, formatted("{}: {}\n", command_, printable(news)));
}

bool Context::answers_about_itself(const Options& options, const std::string& help) const {
  if (options.has("help"))
    std::cout << formatted(
        "Usage: {} [OPTION]...\nThis is berth, under the name of Slurm's command. See slurm.md in its manual.\n\n{}",
        command_, help);
  // Programs compare this number to learn which options there are.
  else if (options.has("version"))
    std::cout << formatted("slurm 22.05.8 (berth {})\n", version());
  return options.has("help") || options.has("version");
}

bool Context::answers_about_itself(const Options& options, std::span<const OptionSpec> table) const {
  std::string help;
  for (const auto& [name, letter, takes] : table)
    help += formatted("  {}--{}{}\n", letter == 0 ? "    " : cat('-', letter, ", "), name,
                      takes == OptionSpec::Takes::Nothing ? "" : "=VALUE");
  return answers_about_itself(options, help);
}

const Inventory& Context::inventory(bool with_nodes) {
  if (!inventory_ || (with_nodes && !knows_nodes_))
    session_.call(
        [&](Client& client) { inventory_ = client.inventory({.space = session_.space(), .with_nodes = with_nodes}); });
  knows_nodes_ = knows_nodes_ || with_nodes;
  return inventory_.value();
}

std::vector<JobRecord> Context::jobs(JobQuery query) {
  query.space = query.ids.empty() ? session_.space() : "";
  auto found = session_.reader().jobs(query);
  for (const std::string& user : found.empty() ? query.users : Words()) {
    if (!find_account(user)) throw Refusal("Invalid user name: " + user);
  }
  std::vector<const WorkloadRecord*> workloads;
  std::ranges::transform(found, std::back_inserter(workloads), [](const JobRecord& job) { return &job.workload; });
  const auto causes = tools::passed_over_among(session_.reader(), workloads);
  for (JobRecord& job : found) {
    if (const PassedOver* cause = lookup(causes, job.workload.id))
      job.workload.reason = cat(cause->reason, cause->resource.empty() ? "" : "/", cause->resource);
  }
  return found;
}

std::vector<JobRecord> Context::jobs_of(const JobId& id, JobQuery query) {
  query.ids = {id.number};
  auto found = jobs(std::move(query));
  std::erase_if(found, [&](const JobRecord& job) {
    return !id.indexes.empty() && !std::ranges::binary_search(id.indexes, job.array_index.value_or(-1));
  });
  return found;
}

Words Context::names_of(const std::string& id) {
  const auto parsed = job_id(id);
  const auto found = parsed ? jobs_of(*parsed) : std::vector<JobRecord>();
  Words names;
  for (const JobRecord& job : found) {
    if (job.deleted || job.workload.name.space != session_.space()) break;
    if (job.array_index && parsed.value().indexes.empty() && job.array_id == parsed.value().number)
      return {job.workload.array};
    names.push_back(job.workload.name.name);
  }
  if (names.empty())
    throw Refusal(formatted("Job dependency problem: the namespace {} has no job {}", session_.space(), id));
  return names;
}

SiteFacts Context::facts() {
  return {.inventory = [this](bool with_nodes) -> const Inventory& { return inventory(with_nodes); },
          .names_of = [this](const std::string& id) { return names_of(id); },
          .now = wall_time()};
}

Submitted Context::submit(const Options& options, const std::function<void(Job&)>& complete) {
  Translation asked = translate(options, facts(), Strictness::AsSlurm);
  Job& job = asked.job;
  job.name.space = session_.space();
  job.slurm = Job::Slurm::Whole;
  job.once = job.starts_afresh = job.must_fit = true;
  job.dry_run = options.has("test-only");
  job.directory = options.has("chdir") ? (std::filesystem::current_path() / options.text("chdir")).lexically_normal()
                                       : std::filesystem::current_path();
  if (job.directory.size() > 1 && job.directory.ends_with('/')) job.directory.pop_back();
  job.fallback_directory = "/tmp";
  complete(job);
  Submitted submitted;
  try {
    session_.call([&](Client& client) { submitted = client.submit(job); });
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("can never fit") == std::string_view::npos) throw;
    // With the nodes known, this refuses in Slurm's words. If it does not, they may be out of use only for now.
    const auto& nodes = inventory(true).nodes;
    translate(options, facts(), Strictness::AsSlurm);
    if (std::ranges::all_of(nodes, [](const Inventory::Node& node) { return node.is_ready && !node.is_cordoned; }))
      throw Refusal(formatted("Requested node configuration is not available: {}", error.what()));
    job.must_fit = job.attended = false;
    session_.call([&](Client& client) { submitted = client.submit(job); });
  }
  // Launchers ask for mail, and take any word on stderr for a failure.
  if (isatty(STDERR_FILENO) == 0) std::erase(submitted.warnings, nobody_notifies);
  for (const Words* warnings : {&asked.warnings, &submitted.warnings}) {
    for (const std::string& warning : *warnings) warn(warning);
  }
  if (!job.dry_run) session_.ensure_server();
  return submitted;
}

Applied Context::control(const Control& request) {
  Applied result;
  tools::call_patiently(session_, [&](Client& client) { result = client.control(request); });
  session_.ensure_server();
  return result;
}

JobId checked_id(const std::string& text) {
  const auto id = job_id(text);
  if (!id) throw Refusal("Invalid job id " + text);
  return *id;
}

Words user_names(const Words& users) {
  Words names;
  for (const std::string& user : users)
    names.push_back(parse_integer(user) ? find_account(user).value_or(Account{.name = user}).name : user);
  return names;
}

std::string own_user_name() { return user_name(geteuid()); }

}  // namespace berth::slurm
