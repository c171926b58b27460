#include "manifests/idle_wishes.h"

#include "base/pod_fields.h"
#include "manifests/default_limits.h"
#include "manifests/definition.h"
#include "manifests/job_annotations.h"
#include "manifests/schema/pods.h"
#include "manifests/selectors.h"

namespace berth::manifests {

using namespace engine;

namespace {

using Keys = std::initializer_list<std::string_view>;

/// One that ends in a star stands for all that begin so.
bool is_among(std::string_view key, Keys keys) {
  return std::ranges::any_of(keys, [&](std::string_view each) {
    return each.ends_with('*') ? key.starts_with(each.substr(0, each.size() - 1)) : key == each;
  });
}

/// A key without a prefix is its user's own.
bool is_only_a_remark(std::string_view key) {
  return !contains(key, '/') || from_name<ControllerKey>(key) ||
         is_among(key, {"kubectl.kubernetes.io/*", "app.kubernetes.io/*", "kubernetes.io/description",
                        "kubernetes.io/change-cause", "meta.helm.sh/*", "kueue.x-k8s.io/job-uid"});
}

void warn_of_annotations(const Field& at, const Labels& annotations, std::string_view place, Keys used) {
  for (const auto& [key, value] : annotations) {
    if (!is_only_a_remark(key) && !is_among(key, used))
      at.warn(formatted("berth has no use for the annotation {} on {}{}", key, place,
                        key.starts_with("berth/") && used.size() > 2 ? suggestion(key, used) : ""));
  }
}

void warn_of_labels(const Field& at, const Labels& labels, std::string_view place, Keys used) {
  for (const auto& [key, value] : labels) {
    if (is_among(key, {"kueue.x-k8s.io/*", "berth/*"}) && !is_only_a_remark(key) && !is_among(key, used))
      at.warn(formatted("berth has no use for the label {} on {}", key, place));
  }
}

Labels annotations_that_no_variable_reads(const PodTemplate& pod) {
  Labels annotations = pod.annotations;
  for (const Container* container : pod.all_containers()) {
    for (const EnvVar& variable : container->env) {
      if (const auto path = MetadataPath::parse(variable.field)) annotations.erase(std::string(path->key));
    }
  }
  return annotations;
}

bool names_a_pod(std::string_view text, const std::string& service) {
  const auto is_word_end = [&](std::size_t at) {
    return at >= text.size() ||
           (std::isalnum(static_cast<unsigned char>(text[at])) == 0 && text[at] != '-' && text[at] != '_');
  };
  for (auto dot = text.find('.', 1); dot != std::string_view::npos; dot = text.find('.', dot + 1)) {
    const auto is_next = [&](std::string_view word) {
      return text.substr(dot + 1).starts_with(word) && is_word_end(dot + 1 + word.size());
    };
    const bool follows_index =
        std::isdigit(static_cast<unsigned char>(text[dot - 1])) != 0 || text[dot - 1] == ')' || text[dot - 1] == '}';
    if (is_next("svc") || (follows_index && !service.empty() && is_next(service))) return true;
  }
  return text.find("-0.$") != std::string_view::npos;
}

}  // namespace

void warn_of_idle_wishes(const Field& spec, const Definition& definition) {
  using namespace annotation;
  if (!definition.run.keeps_progress()) return;
  const bool is_set = definition.run.origin == Origin::JobSet;
  warn_of_labels(
      spec, definition.labels, "a job",
      {"kueue.x-k8s.io/queue-name", "kueue.x-k8s.io/priority-class", "kueue.x-k8s.io/max-exec-time-seconds"});
  warn_of_annotations(spec, definition.annotations, "a job",
                      {requeue,
                       signal,
                       signal_steps,
                       title,
                       account,
                       comment,
                       notify,
                       notify_on,
                       hold,
                       begin,
                       exclusive,
                       spread,
                       once,
                       reservation,
                       memory_per_cpu,
                       sealed_environment,
                       run_policy_key,
                       as_posted_key,
                       default_limits_key,
                       allowed_flavors_key,
                       gates_key,
                       is_set ? own_domain_key : "kueue.x-k8s.io/job-min-parallelism",
                       is_set ? own_domain_key : "kueue.x-k8s.io/job-completions-equal-parallelism"});
  for (const PodSet& pod_set : definition.pod_sets) {
    warn_of_labels(spec, pod_set.pod.labels, "a pod", {});
    warn_of_annotations(spec, annotations_that_no_variable_reads(pod_set.pod), "a pod",
                        {"kueue.x-k8s.io/podset-required-topology", "kueue.x-k8s.io/podset-preferred-topology",
                         "kueue.x-k8s.io/podset-unconstrained-topology", "kueue.x-k8s.io/podset-group-name",
                         "kueue.x-k8s.io/podset-slice-*"});
  }
}

void warn_of_idle_template(const Field& metadata) {
  metadata.expect(schema::object_meta);
  warn_of_labels(metadata, read_labels(metadata["labels"]), "a job template", {});
  warn_of_annotations(metadata, read_annotations(metadata["annotations"]), "a job template", {own_domain_key});
}

void warn_of_dns_names(const Field& at, const PodTemplate& pod, const std::string& service) {
  for (const Container* container : pod.all_containers()) {
    std::vector<std::string> texts = container->command;
    texts.insert(texts.end(), container->args.begin(), container->args.end());
    for (const EnvVar& variable : container->env) texts.push_back(variable.value);
    if (std::ranges::any_of(texts, [&](const std::string& text) { return names_a_pod(text, service); }))
      at.warn(formatted("container {} seems to use a name from a cluster's DNS; {}", container->name, schema::no_dns));
  }
}

}  // namespace berth::manifests
