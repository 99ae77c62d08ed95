#include "kube/shape.hpp"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

namespace ecache::kube {
namespace {

// A shape's names, the keys that matter, and the other keys that it is known to have. KEY:SHAPE gives the shape of a
// key's value, or of each item of it. A shape whose other keys are "!" is a scheduling rule, and has no others.
constexpr std::string_view kShapes[][3] = {
    {"Pod template", "apiVersion kind metadata:meta spec:pod status", ""},
    {"meta", "name namespace labels uid ownerReferences creationTimestamp deletionTimestamp generateName annotations",
     "resourceVersion generation finalizers managedFields selfLink deletionGracePeriodSeconds"},
    {"pod",
     "containers:container nodeName affinity:affinity tolerations:toleration nodeSelector volumes:volume priority "
     "topologySpreadConstraints:spread initContainers:container priorityClassName runtimeClassName hostNetwork "
     "resources:resources overhead schedulingGates resourceClaims ephemeralContainers schedulingGroup workloadRef "
     "schedulerName preemptionPolicy",
     "dnsPolicy restartPolicy securityContext serviceAccount serviceAccountName enableServiceLinks "
     "terminationGracePeriodSeconds activeDeadlineSeconds automountServiceAccountToken dnsConfig "
     "hostAliases hostIPC hostPID hostUsers hostname hostnameOverride imagePullSecrets os readinessGates subdomain "
     "setHostnameAsFQDN shareProcessNamespace evictionResponders defaultNetwork"},
    {"container", "name image resources:resources ports:port restartPolicy",
     "args command env envFrom imagePullPolicy terminationMessagePath terminationMessagePolicy volumeMounts tty "
     "securityContext livenessProbe readinessProbe startupProbe lifecycle resizePolicy restartPolicyRules stdin "
     "stdinOnce volumeDevices workingDir"},
    {"resources", "requests limits claims", "!"},
    {"port", "containerPort hostPort hostIP protocol name", "!"},
    {"volume", "name persistentVolumeClaim ephemeral", ""},
    {"toleration", "key operator value effect tolerationSeconds", "!"},
    {"affinity", "nodeAffinity:nodeRules podAffinity:podRules podAntiAffinity:podRules", "!"},
    {"nodeRules",
     "requiredDuringSchedulingIgnoredDuringExecution:nodeTerms "
     "preferredDuringSchedulingIgnoredDuringExecution:nodePreference",
     "!"},
    {"nodeTerms", "nodeSelectorTerms:nodeTerm", "!"},
    {"nodePreference", "weight preference:nodeTerm", "!"},
    {"nodeTerm", "matchExpressions:expression matchFields:expression", "!"},
    {"expression", "key operator values", "!"},
    {"selector", "matchLabels matchExpressions:expression", "!"},
    {"podRules",
     "requiredDuringSchedulingIgnoredDuringExecution:podTerm "
     "preferredDuringSchedulingIgnoredDuringExecution:podPreference",
     "!"},
    {"podPreference", "weight podAffinityTerm:podTerm", "!"},
    {"podTerm",
     "labelSelector:selector topologyKey namespaces namespaceSelector:selector matchLabelKeys mismatchLabelKeys", "!"},
    {"spread",
     "maxSkew topologyKey whenUnsatisfiable labelSelector:selector minDomains matchLabelKeys nodeAffinityPolicy "
     "nodeTaintsPolicy",
     "!"},

    {"Node", "apiVersion kind metadata:meta spec:node status:nodeStatus", ""},
    {"node", "taints:taint unschedulable", "podCIDR podCIDRs providerID"},
    {"taint", "key value effect timeAdded", "!"},
    {"nodeStatus", "allocatable capacity images declaredFeatures", "addresses conditions daemonEndpoints nodeInfo"},

    {"Deployment ReplicaSet ReplicationController StatefulSet DaemonSet",
     "apiVersion kind metadata:meta spec:workload status", ""},
    {"workload", "replicas selector template:template volumeClaimTemplates:PersistentVolumeClaim ordinals",
     "minReadySeconds paused persistentVolumeClaimRetentionPolicy podManagementPolicy progressDeadlineSeconds "
     "revisionHistoryLimit serviceName strategy updateStrategy"},
    {"Job", "apiVersion kind metadata:meta spec:job status", ""},
    {"job", "parallelism completions completionMode suspend selector template:template",
     "activeDeadlineSeconds backoffLimit backoffLimitPerIndex managedBy manualSelector maxFailedIndexes "
     "podFailurePolicy podReplacementPolicy successPolicy ttlSecondsAfterFinished"},

    {"PersistentVolumeClaim", "apiVersion kind metadata:meta spec:claim status", ""},
    {"claim",
     "accessModes resources storageClassName selector volumeName volumeMode volumeAttributesClassName dataSource "
     "dataSourceRef",
     ""},
    {"PersistentVolume", "apiVersion kind metadata:meta spec:disk status", ""},
    {"disk",
     "accessModes capacity storageClassName nodeAffinity:diskRules claimRef csi volumeMode volumeAttributesClassName",
     "hostPath iscsi local mountOptions nfs persistentVolumeReclaimPolicy"},
    {"diskRules", "required:nodeTerms", "!"},
    {"StorageClass", "apiVersion kind metadata:meta provisioner volumeBindingMode allowedTopologies parameters",
     "allowVolumeExpansion mountOptions reclaimPolicy"},
    {"CSIStorageCapacity",
     "apiVersion kind metadata:meta storageClassName nodeTopology:selector capacity maximumVolumeSize", ""},

    {"PriorityClass", "apiVersion kind metadata:meta value globalDefault preemptionPolicy", "description"},
    {"PodDisruptionBudget", "apiVersion kind metadata:meta spec:budget status:budgetStatus", ""},
    {"budget", "selector:selector minAvailable maxUnavailable unhealthyPodEvictionPolicy", "!"},
    {"budgetStatus", "disruptionsAllowed disruptedPods expectedPods", "currentHealthy desiredHealthy"},
    {"RuntimeClass", "apiVersion kind metadata:meta overhead:overhead scheduling:scheduling", "handler"},
    {"overhead", "podFixed", "!"},
    {"scheduling", "nodeSelector tolerations:toleration", "!"},
    {"LimitRange", "apiVersion kind metadata:meta spec:limits", ""},
    {"limits", "limits:limit", "!"},
    {"limit", "type default defaultRequest max min maxLimitRequestRatio", "!"},

    {"KubeSchedulerConfiguration",
     "apiVersion kind metadata profiles:profile extenders percentageOfNodesToScore clientConnection leaderElection "
     "parallelism podInitialBackoffSeconds podMaxBackoffSeconds enableProfiling enableContentionProfiling "
     "delayCacheUntilActive",
     "!"},
    {"profile", "schedulerName plugins:points pluginConfig:pluginConfig percentageOfNodesToScore", "!"},
    {"points",
     "multiPoint:plugins preEnqueue:plugins queueSort:plugins preFilter:plugins filter:plugins postFilter:plugins "
     "preScore:plugins score:plugins reserve:plugins permit:plugins preBind:plugins bind:plugins postBind:plugins",
     "!"},
    {"plugins", "enabled:weighted disabled:weighted", "!"},
    {"weighted", "name weight", "!"},
    {"pluginConfig", "name args", "!"},
    {"arguments",
     "apiVersion kind scoringStrategy:strategy resources:weighted ignoredResources ignoredResourceGroups addedAffinity "
     "hardPodAffinityWeight ignorePreferredTermsOfExistingPods defaultingType defaultConstraints bindTimeoutSeconds "
     "shape filterTimeout minCandidateNodesAbsolute minCandidateNodesPercentage",
     "!"},
    {"strategy", "type resources:weighted requestedToCapacityRatio", "!"},

    {"List", "apiVersion kind metadata items", ""},
    {"Object", "apiVersion kind metadata:meta spec status", ""},
    {"other", "", ""},
};

// These are at fault wherever the shape does not have them.
constexpr std::string_view kMisplaced =
    " affinity allocatable containers cpu hostNetwork hostPort initContainers labels limits memory namespace "
    "nodeAffinity nodeName nodeSelector parallelism persistentVolumeClaim podAffinity podAntiAffinity "
    "preemptionPolicy priorityClassName "
    "replicas requests resources runtimeClassName schedulingGates spec storageClassName taints tolerations "
    "topologySpreadConstraints unschedulable volumeBindingMode volumeClaimTemplates volumes ";

struct Shape {
  struct Key {
    std::string_view name;
    const Shape* shape;
    bool matters;
  };

  std::vector<Key> keys;
  bool closed = false;
};

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  for (std::size_t at = 0; at < text.size(); at += found.back().size() + 1) {
    found.push_back(text.substr(at, text.find(' ', at) - at));
  }
  return found;
}

const Shape& shape_of(std::string_view kind) {
  static const auto shapes = [] {
    std::unordered_map<std::string_view, Shape> all;
    for (const auto& [names, read, others] : kShapes) {
      Shape shape{{}, others == "!"};
      for (const std::string_view key : words(read)) {
        const std::size_t colon = key.find(':');
        const Shape* inner = colon == std::string_view::npos ? nullptr : &all[key.substr(colon + 1)];
        shape.keys.push_back({key.substr(0, colon), inner, true});
      }
      for (const std::string_view key : words(shape.closed ? "" : others)) {
        shape.keys.push_back({key, &all["other"], false});
      }
      for (const std::string_view name : words(names)) all[name] = shape;
    }
    return all;
  }();
  const auto found = shapes.find(kind);
  return found != shapes.end() ? found->second : shapes.at("Object");
}

struct Checker {
  bool stored;
  std::optional<Field> unknown{};

  // A value of the wrong type is left to the code that reads it.
  void check(const Field& field, const Shape& shape) {
    if (field.is_list()) field.each([&](const Field& item) { check(item, shape); });
    if (!field.is_mapping()) return;
    std::string_view open;  // The key before, if this one may have slipped out from under it.
    field.each_entry([&](std::string_view name, const Field& value) {
      const auto key = std::ranges::find(shape.keys, name, &Shape::Key::name);
      if (key == shape.keys.end()) {
        check_unknown(name, value, shape, std::exchange(open, ""));
        return;
      }
      if (key->shape != nullptr && (key->matters || !stored)) check(value, *key->shape);
      open = key->matters && (!value || name == "nodeSelector") ? name : "";
    });
  }

  void check_unknown(std::string_view name, const Field& value, const Shape& shape, std::string_view open) {
    if (stored && shape.closed && !unknown) unknown = value;
    if (stored) return;  // An API server has accepted it, so it is a field of a later release, whatever it looks like.
    std::vector<std::string_view> known;
    for (const Shape::Key& key : shape.keys) {
      if (key.matters && resembles(name, key.name)) value.fail(fmt::format("must be spelled {}", key.name));
      if (shape.closed) known.push_back(key.name);
    }
    const bool label = name == "app" || name.find_first_of("./") != std::string_view::npos;
    if ((label && !shape.keys.empty()) || kMisplaced.find(fmt::format(" {} ", name)) != std::string_view::npos) {
      value.fail("does not belong here; check its indentation");
    }
    if (!open.empty() && !value.is_mapping() && !value.is_list()) {
      value.fail(fmt::format("is not a field; should it be indented under {}?", open));
    }
    if (shape.closed) value.fail(fmt::format("is not one of {}", fmt::join(known, ", ")));
  }
};

}  // namespace

std::optional<Field> check_shape(std::string_view kind, const Field& object) {
  Checker checker{!object.is_typed()};
  if (checker.stored && kind == "Pod" && !object["spec"]["nodeName"].text().empty()) return std::nullopt;
  checker.check(object, shape_of(kind));
  return checker.unknown;
}

bool resembles(std::string_view typed, std::string_view meant) {
  if (typed.size() + 2 < meant.size() || typed.size() > meant.size() + 8) return false;
  const auto plain = [](std::string_view text) {
    std::string letters;
    for (const unsigned char letter : text) {
      if (std::isalnum(letter) != 0) letters += static_cast<char>(std::tolower(letter));
    }
    return letters;
  };
  const std::string a = plain(typed), b = plain(meant);
  const auto [a_rest, b_rest] = std::ranges::mismatch(a, b);
  const auto a_end =
      std::mismatch(a.rbegin(), std::reverse_iterator(a_rest), b.rbegin(), std::reverse_iterator(b_rest));
  const std::size_t common = (a_rest - a.begin()) + (a_end.first - a.rbegin());
  return common + 2 >= std::max(a.size(), b.size()) && 2 * common >= b.size();
}

}  // namespace ecache::kube
