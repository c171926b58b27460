#pragma once

// On whose behalf a call is made. Every operation takes one, so that none can forget to ask.

#include <berth/access.h>

#include "base/account.h"
#include "engine/explain/name_filter.h"
#include "engine/model/site.h"

namespace berth::manifests {
struct Manifests;
}  // namespace berth::manifests

namespace berth::api {

/// What the machine has said of some names. A server asks ahead, on another thread than the one that schedules.
struct KnownNames {
  ByName<std::optional<Account>> users;
  ByName<std::optional<gid_t>> groups;
  ByName<std::vector<std::string>> memberships;

  /// Each asks the machine if it has to, and remembers.
  std::optional<Account> user(const std::string& name);
  std::optional<gid_t> group(const std::string& name);
  const std::vector<std::string>& groups_of(const std::string& user);
};

/// On whose behalf a call is made. Which calls a role may make is in the table of verbs; this says on what.
/// Each check throws Error as Forbidden.
class Caller {
 public:
  explicit Caller(Access given, bool can_run_its_jobs = true)
      : access(std::move(given)), server_can_run_its_jobs(can_run_its_jobs) {}
  static Caller nobody() { return Caller({.role = Role::None}); }
  static Caller admin(std::string name) { return Caller({.user = std::move(name), .role = Role::Admin}); }
  /// Whoever can open the file is its admin.
  static Caller this_process() { return admin(""); }

  Access access;
  bool server_can_run_its_jobs;
  KnownNames known_names;
  std::shared_ptr<manifests::Manifests> read_ahead;  ///< The files of its `apply`, if a server has parsed them already.
  std::string job_uid;                               ///< Of the workload whose credential it has shown, if it has.

  /// Whom the audit names.
  [[nodiscard]] const std::string& name() const;

  [[nodiscard]] bool is_submitter() const { return access.role == Role::Submitter; }
  [[nodiscard]] bool sees(const std::string& space) const;
  [[nodiscard]] engine::NameFilter name_filter() const;

  /// Whether it may read a workload's manifest and events, which hold its command and its variables.
  [[nodiscard]] bool may_inspect(const Name& name, const std::string& submitted_by) const;

  void check_namespace(const std::string& space) const;
  void check_inspection(const Name& name, const std::string& submitted_by) const;

  /// For changing a workload, and for reading its logs.
  void check_ownership(const Name& name, const std::string& submitted_by) const;

  void check_config_owner(const Name& name, const engine::ConfigMap& map) const;
  void check_priority(const engine::WorkloadSpec& spec, const engine::Objects& objects) const;
  void check_admin(std::string_view action) const;
  [[noreturn]] void forbid(std::string_view action) const;

 private:
  /// Looking it up starts a process, which most reads can do without.
  mutable std::string own_name_;
};

/// Asks the machine what making a token or a grant will need to know.
void look_up_names(const Access& access, KnownNames& into);

}  // namespace berth::api
