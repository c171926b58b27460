#include "api/auth/job_credential.h"

#include <sys/random.h>

#include "base/descriptor.h"
#include "http/secrets.h"
#include "storage/records.h"

namespace berth::api {
namespace {

constexpr std::string_view credential_prefix = "berthjob";
constexpr std::size_t job_secret_bytes = 32;

}  // namespace

JobCredentials::JobCredentials(const StateFolder& state) {
  const std::string path = state.job_secret();
  const Descriptor file(checked(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "use " + path));
  secret_ = read_all(file.get(), path);
  // It is not synced, so a power cut may have left less, or zeros.
  if (secret_.size() == job_secret_bytes && secret_ != std::string(job_secret_bytes, '\0')) return;
  secret_.resize(job_secret_bytes);
  checked(getrandom(secret_.data(), secret_.size(), 0), "make a secret");
  // On a full disk it lasts only as long as this server.
  std::ignore = pwrite(file.get(), secret_.data(), secret_.size(), 0);
}

std::string JobCredentials::of(const std::string& workload_uid, int attempt) const {
  const std::string claim = formatted("{}:{}:{}:", credential_prefix, workload_uid, attempt);
  return claim + hex(http::keyed_hash(secret_, claim));
}

std::optional<JobIdentity> JobCredentials::identify(SiteStore& store, const std::string& credential) const {
  const auto parts = split(credential, ':');
  if (parts.size() != 4 || parts[0] != credential_prefix) return std::nullopt;
  const auto attempt = static_cast<int>(parse_integer(parts[2]).value_or(0));
  const auto id = http::is_same_secret(credential, of(parts[1], attempt))
                      ? storage::find_workload_by_uid(store.sql(), parts[1])
                      : std::nullopt;
  if (!id || !storage::has_live_pod(store.sql(), *id, attempt))
    throw Error(Error::Code::Unauthorized, "the credential is not that of a job which is running");
  const WorkloadRecord job = storage::workload_record(store.sql(), *id).record;
  return JobIdentity{.workload_uid = job.uid, .user = job.submitted_by, .space = job.name.space};
}

}  // namespace berth::api
