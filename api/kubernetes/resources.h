#pragma once

// Everything that has a path as in Kubernetes. The routes, the discovery documents and the schemas are made from this.

#include "api/auth/audience.h"
#include "engine/model/site.h"
#include "manifests/schema/type.h"

namespace berth::api::kubernetes {

struct Resource {
  enum class Form : std::uint8_t {
    Stored,
    Job,  ///< A workload, as what it was posted as.
    Event,
    Skipped,  ///< It is taken with a warning, so that a file which has one beside a job can be applied.
  };

  std::string_view version;  ///< With its group.
  std::string_view kind;
  std::vector<std::string_view> short_names;
  std::string_view description;
  manifests::schema::Type fields;  ///< Of its spec, or of the whole if it has none.
  Form form = Form::Stored;
  bool is_namespaced = false;

  /// Only for those that are stored, and for jobs.
  [[nodiscard]] engine::Kind stored_kind() const {
    return from_name<engine::Kind>(kind).value_or(engine::Kind::Workload);
  }
  [[nodiscard]] bool is_old_version() const { return version.ends_with("v1beta1"); }
  [[nodiscard]] Audience writers() const;

  [[nodiscard]] std::string plural() const;
  [[nodiscard]] std::string root() const { return cat(version == "v1" ? "/api/" : "/apis/", version); }
  /// With {namespace}, if it has one.
  [[nodiscard]] std::string path() const {
    return cat(root(), is_namespaced ? "/namespaces/{namespace}/" : "/", plural());
  }
};

/// The preferred version of a group comes first.
const std::vector<Resource>& resources();

}  // namespace berth::api::kubernetes
