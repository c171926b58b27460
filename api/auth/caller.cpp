#include "api/auth/caller.h"

#include <berth/error.h>

#include "storage/access.h"

namespace berth::api {

using namespace engine;

std::optional<Account> KnownNames::user(const std::string& name) {
  return users.contains(name) ? users[name] : users[name] = find_account(name);
}

std::optional<gid_t> KnownNames::group(const std::string& name) {
  return groups.contains(name) ? groups[name] : groups[name] = find_group(name);
}

const std::vector<std::string>& KnownNames::groups_of(const std::string& user) {
  return memberships.contains(user) ? memberships[user] : memberships[user] = ask_about("id -Gnz", user, '\0');
}

const std::string& Caller::name() const {
  if (!access.user.empty()) return access.user;
  if (own_name_.empty()) own_name_ = user_name(geteuid());
  return own_name_;
}

NameFilter Caller::name_filter() const {
  return {[this](const std::string& space) { return sees(space); }};
}

void Caller::forbid(std::string_view action) const {
  throw Error(Error::Code::Forbidden,
              formatted("{} has the role {}, and may not {}", access.user, name_of(access.role), action));
}

bool Caller::sees(const std::string& space) const {
  return !is_submitter() || space.empty() || contains(access.namespaces, space) || contains(access.namespaces, "*");
}

bool Caller::may_inspect(const Name& name, const std::string& submitted_by) const {
  return !is_submitter() || (sees(name.space) && submitted_by == access.user);
}

void Caller::check_namespace(const std::string& space) const {
  if (!sees(space)) forbid(formatted("use the namespace {}; granted are {}", space, join(access.namespaces, ", ")));
}

void Caller::check_inspection(const Name& name, const std::string& submitted_by) const {
  if (!may_inspect(name, submitted_by)) check_ownership(name, submitted_by);
}

void Caller::check_ownership(const Name& name, const std::string& submitted_by) const {
  check_namespace(name.space);
  if (access.role != Role::Admin && submitted_by != access.user)
    forbid(formatted("do that: workload {} belongs to {}", name.text(), submitted_by));
}

void Caller::check_config_owner(const Name& name, const ConfigMap& map) const {
  if (access.role != Role::Admin && map.owner != access.user)
    forbid(formatted("do that: ConfigMap {} belongs to {}", name.text(), map.owner.empty() ? "the admins" : map.owner));
}

void Caller::check_priority(const WorkloadSpec& spec, const Objects& objects) const {
  if (!is_submitter()) return;
  const PriorityClass* named = spec.priority_class_kind == PriorityClassKind::PriorityClass
                                   ? lookup(objects.pod_priority_classes, spec.priority_class)
                                   : lookup(objects.priority_classes, spec.priority_class);
  // A class that is made later would give it its value unchecked.
  if (!spec.priority_class.empty() && spec.priority_class_kind == PriorityClassKind::WorkloadPriorityClass && !named)
    forbid(formatted("name the WorkloadPriorityClass {}, which does not exist", spec.priority_class));
  int ceiling = access.max_priority;
  if (const PriorityClass* usual = lookup(objects.priority_classes, "default"))
    ceiling = std::max(ceiling, usual->value);
  if (const auto* usual = objects.default_pod_priority_class()) ceiling = std::max(ceiling, usual->second.value);
  if (spec.priority > ceiling || (named && named->value > ceiling))
    forbid(formatted("use a priority above {}", ceiling));
}

void Caller::check_admin(std::string_view action) const {
  if (access.role != Role::Admin) forbid(action);
}

void look_up_names(const Access& access, KnownNames& into) {
  if (access.user.empty() || access.user == "*") return;
  if (access.user.starts_with('@')) into.group(access.user.substr(1));
  into.user(access.user);
}

}  // namespace berth::api
