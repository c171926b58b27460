#pragma once

// The fields of a pod template.

#include "manifests/schema/type.h"

namespace berth::manifests::schema {

inline constexpr std::string_view no_dns =
    "pods have no DNS names; use $BERTH_MASTER_ADDR for the first pod, and $BERTH_NODES for the nodes of all";
inline constexpr std::string_view no_secrets = "pass secrets with apply --all-env, or in a file that only you can read";
inline constexpr std::string_view no_probes = "a pod counts as ready and alive for as long as it runs";

inline constexpr auto requirement =
    table("Requirement", {{"key", text, "The label."},
                          {"operator", text, "In, NotIn, Exists or DoesNotExist; for a node also Gt or Lt."},
                          {"values", texts, "What the label is compared with."}});

inline constexpr auto label_selector =
    table("LabelSelector", {{"matchLabels", text_map, "All of these labels must be there."},
                            {"matchExpressions", many(requirement), "All of these must hold."}});

inline constexpr auto node_selector_term =
    table("NodeSelectorTerm", {{"matchExpressions", many(requirement), "On the node's labels. All must hold."},
                               {"matchFields", many(requirement), "On metadata.name."}});

inline constexpr auto node_selector =
    table("NodeSelector", {{"nodeSelectorTerms", many(node_selector_term), "One of these must hold."}});

inline constexpr auto node_affinity =
    table("NodeAffinity",
          {{"requiredDuringSchedulingIgnoredDuringExecution", one(node_selector), "The nodes that the pod may use."},
           warned("preferredDuringSchedulingIgnoredDuringExecution", objects,
                  "the order of a queue's flavors is the only preference")});

inline constexpr auto affinity = table(
    "Affinity", {{"nodeAffinity", one(node_affinity), "Chooses nodes by their labels or names."},
                 warned("podAffinity", object, "ask for a topology to keep pods together"),
                 warned("podAntiAffinity", object, "the annotation berth/spread gives each pod a node of its own")});

inline constexpr auto toleration =
    table("Toleration",
          {{"key", text, "Of the taint. Empty matches all."},
           {"operator", text, "Equal, Exists, Gt or Lt."},
           {"value", text, "Of the taint."},
           {"effect", text, "NoSchedule, NoExecute or PreferNoSchedule. Empty matches all."},
           {"tolerationSeconds", number, "For how long a running pod stays on a node that gets the taint NoExecute."}});

inline constexpr auto resource_requirements = table(
    "ResourceRequirements", {{"requests", amount_map, "What it takes of a quota and of its node."},
                             {"limits", amount_map, "The most that it may use. Each stands in for a missing request."},
                             warned("claims", objects, "ask for devices as resources, such as nvidia.com/gpu")});

inline constexpr auto field_selector =
    table("ObjectFieldSelector",
          {{"fieldPath", text, "Such as metadata.name, spec.nodeName, status.podIP or metadata.labels['KEY']."},
           harmless("apiVersion", text)});

inline constexpr auto resource_field_selector =
    table("ResourceFieldSelector",
          {{"resource", text, "Such as requests.cpu or limits.memory. Without a limit, it is what the node has."},
           {"divisor", amount, "The unit; the value is rounded up."},
           {"containerName", text, "By default, the variable's own container."}});

inline constexpr auto config_map_key_selector =
    table("ConfigMapKeySelector", {{"name", text, "Of a ConfigMap in the job's namespace."},
                                   {"key", text, "In its data."},
                                   {"optional", flag, "If not, the job waits until both are there."}});

inline constexpr auto env_var_source =
    table("EnvVarSource", {{"fieldRef", one(field_selector), "A fact about the pod."},
                           {"resourceFieldRef", one(resource_field_selector), "A request or a limit."},
                           {"configMapKeyRef", one(config_map_key_selector), "One value of a ConfigMap."},
                           warned("secretKeyRef", object, no_secrets),
                           warned("fileKeyRef", object)});

inline constexpr auto env_var = table("EnvVar", {{"name", text, "Of the variable."},
                                                 {"value", text, "$(NAME) gives an earlier variable."},
                                                 {"valueFrom", one(env_var_source), "In place of value."}});

inline constexpr auto config_map_env_source =
    table("ConfigMapEnvSource", {{"name", text, "Of a ConfigMap in the job's namespace."},
                                 {"optional", flag, "If not, the job waits until it is there."}});

inline constexpr auto env_from_source =
    table("EnvFromSource", {{"configMapRef", one(config_map_env_source), "Each of its keys becomes a variable."},
                            {"prefix", text, "Goes before each name."},
                            warned("secretRef", object, no_secrets)});

inline constexpr auto container_port = table(
    "ContainerPort",
    {warned("hostPort", number, "pods share their node's ports, and berth sets only $BERTH_MASTER_PORT aside"),
     harmless("containerPort", number), harmless("name", text), harmless("protocol", text), harmless("hostIP", text)});

inline constexpr auto volume_mount = table("VolumeMount", {{"name", text, "Of a hostPath or an emptyDir."},
                                                           {"mountPath", text, "Where the container sees it."},
                                                           {"readOnly", flag, "The container cannot write there."},
                                                           {"subPath", text, "A folder within the volume."},
                                                           warned("subPathExpr", text),
                                                           warned("mountPropagation", text),
                                                           warned("recursiveReadOnly", text)});

inline constexpr auto container = table(
    "Container", {{"name", text, "Unique in the pod."},
                  {"image", text, "Used if the server runs containers; otherwise the command runs on the node itself."},
                  {"imagePullPolicy", text, "Always, IfNotPresent or Never."},
                  {"command", texts, "The program and its first arguments. No shell reads them."},
                  {"args", texts, "Further arguments."},
                  {"workingDir", text, "Where it runs."},
                  {"env", many(env_var), "Its variables."},
                  {"envFrom", many(env_from_source), "Many variables at once. Those of env go over them."},
                  {"resources", one(resource_requirements), "Cores, memory and GPUs."},
                  {"restartPolicy", text,
                   "Always makes an init container a sidecar, which is started again if it exits, and stopped last."},
                  {"ports", many(container_port), "Pods use their node's network, so no port needs listing."},
                  {"volumeMounts", many(volume_mount), "For a container that runs in its image."},
                  warned("restartPolicyRules", objects, "a Job's podFailurePolicy can judge exit codes"),
                  warned("livenessProbe", object, no_probes),
                  warned("readinessProbe", object, no_probes),
                  warned("startupProbe", object, no_probes),
                  warned("lifecycle", object, "the annotation berth/signal warns a job before it is stopped"),
                  warned("securityContext", object, "a job runs as the user who submitted it"),
                  warned("stdin", flag, "see berth run -i"),
                  warned("tty", flag, "see berth run -it"),
                  warned("volumeDevices", objects),
                  harmless("stdinOnce", flag),
                  harmless("resizePolicy", objects),
                  harmless("terminationMessagePath", text),
                  harmless("terminationMessagePolicy", text)});

inline constexpr auto pod_spec =
    table("PodSpec",
          {{"containers", many(container), "They run together. The first to fail fails the pod."},
           {"initContainers", many(container), "They run first, one after another."},
           {"resources", one(resource_requirements), "For the pod as a whole."},
           {"overhead", amount_map, "Added to its requests."},
           {"nodeName", text, "The one node that it may use."},
           {"nodeSelector", text_map, "Labels that its node must have."},
           {"affinity", one(affinity), "Further rules for its node."},
           {"tolerations", many(toleration), "The taints that do not keep it off a node."},
           {"priorityClassName", text, "Gives a job its priority, unless it has a WorkloadPriorityClass."},
           {"restartPolicy", text, "Never or OnFailure. With either, a failed pod is run again as a whole."},
           {"terminationGracePeriodSeconds", number, "Between SIGTERM and SIGKILL."},
           {"volumes", objects, "Each a hostPath or an emptyDir; any other is warned of."},
           warned("priority", number, "name a class instead"),
           warned("preemptionPolicy", text, "a ClusterQueue says who may preempt"),
           warned("activeDeadlineSeconds", number, "set it on the Job"),
           warned("hostname", text, no_dns),
           warned("subdomain", text, no_dns),
           warned("hostnameOverride", text, no_dns),
           warned("setHostnameAsFQDN", flag, no_dns),
           warned("topologySpreadConstraints", objects, "the annotation berth/spread gives each pod a node of its own"),
           warned("schedulingGates", objects, "the annotation berth/hold keeps a job waiting"),
           warned("securityContext", object, "a job runs as the user who submitted it"),
           warned("imagePullSecrets", objects, "podman uses the logins of the job's user"),
           warned("resourceClaims", objects, "ask for devices as resources, such as nvidia.com/gpu"),
           warned("serviceAccountName", text),
           warned("serviceAccount", text),
           warned("runtimeClassName", text),
           warned("schedulerName", text),
           warned("readinessGates", objects),
           warned("hostAliases", objects),
           warned("dnsConfig", object),
           warned("hostPID", flag),
           warned("hostIPC", flag),
           warned("hostUsers", flag),
           warned("shareProcessNamespace", flag),
           warned("ephemeralContainers", objects),
           warned("os", object),
           warned("workloadRef", object),
           harmless("hostNetwork", flag),
           harmless("dnsPolicy", text),
           harmless("enableServiceLinks", flag),
           harmless("automountServiceAccountToken", flag)});

inline constexpr auto pod_template =
    table("PodTemplateSpec", {{"metadata", one(object_meta), "The labels and annotations of each pod."},
                              {"spec", one(pod_spec), "What each pod runs, and where it may."}});

}  // namespace berth::manifests::schema
