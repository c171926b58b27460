#include "tests/support/test_site.h"

#include "storage/sql.h"

namespace berth::testing {
namespace {

std::string and_also(const std::string& more) { return more.empty() ? "" : ", " + more; }

}  // namespace

std::string object(const std::string& kind, const std::string& name, const std::string& spec) {
  return cat("---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: ", kind, ", metadata: {name: ", name, "}, spec: {", spec,
             "}}\n");
}

std::string configuration(const std::string& fields) {
  return cat("---\n{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration", and_also(fields), "}\n");
}

std::string cpu_quotas(const std::string& quotas) {
  std::vector<std::string> flavors;
  for (const std::string& quota : split(quotas, ' ')) {
    const auto parts = split(quota, '=');
    flavors.push_back(cat("{name: ", parts.at(0), ", resources: [{name: cpu, nominalQuota: ", parts.at(1), "}]}"));
  }
  return cat("resourceGroups: [{coveredResources: [cpu], flavors: [", join(flavors, ", "), "]}]");
}

std::string queue(const std::string& name, const std::string& quotas, const std::string& more) {
  return object("ClusterQueue", name, cat("namespaceSelector: {}, ", cpu_quotas(quotas), and_also(more))) +
         object("LocalQueue", name, "clusterQueue: " + name);
}

std::string pod_set(int count, const std::string& cpu, const std::string& more) {
  return cat("{count: ", count, ", template: {spec: {containers: [{resources: {requests: {cpu: ", cpu, "}}}]}}",
             and_also(more), "}");
}

std::string workload(const std::string& name, const std::string& queue, int cpu, const std::string& more) {
  return object("Workload", name, cat("queueName: ", queue, ", podSets: [", pod_set(1, cat(cpu)), "]", and_also(more)));
}

std::string gang(const std::string& name, const std::string& queue, int pods, const std::string& request,
                 const std::string& more) {
  return object("Workload", name,
                cat("queueName: ", queue, ", podSets: [", pod_set(pods, "1", cat("topologyRequest: {", request, "}")),
                    "]", and_also(more)));
}

std::string node(const std::string& path, int cpu, const std::string& more) {
  const auto steps = split(path, '/');
  return cat("---\n{apiVersion: v1, kind: Node, metadata: {name: ", steps.at(2),
             ", labels: {pool: racks, block: ", steps[0], ", rack: ", steps[1], "}}, status: {allocatable: {cpu: ", cpu,
             "}", more.starts_with("conditions") ? and_also(more) + "}" : "}" + and_also(more), "}\n");
}

std::string by(const std::string& user, const std::string& workload) {
  return cat(workload.substr(0, workload.rfind('}')), ", status: {berth: {submittedBy: ", user,
             ", attempts: 0, runner: Nobody}}}\n");
}

std::string rule(const std::string& kind, const std::string& name, const std::string& spec) {
  return cat("---\n{apiVersion: berth/v1, kind: ", kind, ", metadata: {name: ", name, "}, spec: {", spec, "}}\n");
}

std::string rack_flavor() {
  return object("Topology", "dc",
                "levels: [{nodeLabel: block}, {nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]") +
         object("ResourceFlavor", "racks", "nodeLabels: {pool: racks}, topologyName: dc");
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string pattern = parent / "berth-test-XXXXXX";
  if (!mkdtemp(pattern.data())) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string query_file(const std::string& path, const std::string& sql) {
  using Mode = storage::Sql::Mode;
  storage::Sql file(path, sql.starts_with("SELECT") ? Mode::ReadOnly : Mode::ReadWrite);
  std::vector<std::string> rows;
  for (storage::Rows row = file.query(sql); row.next();) {
    std::vector<std::string> columns;
    while (row.has_more_columns()) columns.push_back(row.text());
    rows.push_back(join(columns, "|"));
  }
  return join(rows, " ");
}

std::string refusal(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "(not refused)";
}

Database& SiteTest::database() {
  if (GetParam()) database_.reset();
  if (!database_) database_ = Database::open(path());
  database_->set_clock(format_time(now_));
  return *database_;
}

void SiteTest::run(const std::string& yaml) {
  if (!yaml.empty()) apply(yaml);
  cycle();
  for (const WorkloadRecord& each : database().workloads({})) {
    const bool has_unstarted_pods = each.state == "Admitted" || each.state == "Running";
    if (has_unstarted_pods && each.reason.empty()) database().report({each.name, Report::Event::Started});
  }
}

std::string SiteTest::states() const {
  return sql("SELECT name || '=' || state FROM workloads_with_status WHERE deleted_at IS NULL ORDER BY id");
}

std::string SiteTest::reason(const std::string& name) const {
  return sql(cat("SELECT reason FROM audit_workloads WHERE name = '", name, "'"));
}

std::string SiteTest::hosts(const std::string& name) const {
  return sql(cat("SELECT (level_values ->> '$[#-1]') || ':' || pods FROM audit_assignments WHERE workload = '", name,
                 "' AND held_until IS NULL ORDER BY pod_set, path"));
}

std::string SiteTest::flavors(const std::string& name) const {
  return sql(cat("SELECT DISTINCT flavor FROM audit_usage WHERE workload = '", name,
                 "' AND held_until IS NULL ORDER BY flavor"));
}

}  // namespace berth::testing
