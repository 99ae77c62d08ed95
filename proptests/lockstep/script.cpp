#include "proptests/lockstep/script.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

namespace ecache::lockstep {
namespace {

using nlohmann::json;

// A word sets the JSON at a path. "$" stands for what follows its "=", or else for the object's name. A word with no
// name applies to every object of its kind, and one with no kind to any kind. A word that is not here is a label.
struct Word {
  std::string_view kind, name, path, value;
};

constexpr auto kWords = std::to_array<Word>({
    {"", "", "/metadata", R"({"name": "$", "uid": "$"})"},
    {"", "uid", "/metadata/uid", R"("$")"},
    {"", "note", "/metadata/annotations/note", R"("$")"},
    {"", "created", "/metadata/creationTimestamp", R"("$-01-01T00:00:00Z")"},
    {"", "terminating", "/metadata/deletionTimestamp", R"("2026-01-01T00:00:00Z")"},
    {"", "zone", "/metadata/labels/topology.kubernetes.io~1zone", R"("$")"},
    {"", "class", "/spec/storageClassName", R"("$")"},
    {"", "block", "/spec/volumeMode", R"("Block")"},
    {"", "access", "/spec/accessModes/0", R"("$")"},

    {"Node", "", "/metadata/labels/kubernetes.io~1hostname", R"("$")"},
    {"Node", "", "/status/allocatable", R"({"cpu": "4", "memory": "8Gi", "pods": "110"})"},
    {"Node", "cpu", "/status/allocatable/cpu", R"("$")"},
    {"Node", "pods", "/status/allocatable/pods", R"("$")"},
    {"Node", "gpu", "/status/allocatable/example.com~1gpu", R"("$")"},
    {"Node", "cordoned", "/spec/unschedulable", "true"},
    {"Node", "taint", "/spec/taints/-", R"({"key": "$", "effect": "NoSchedule"})"},
    {"Node", "image", "/status/images/-", R"({"names": ["$:1"], "sizeBytes": 900000000})"},
    {"Node", "heartbeat", "/status/conditions/-", R"({"type": "Ready", "status": "True", "message": "$"})"},

    {"Pod", "", "/metadata/namespace", R"("default")"},
    {"Pod", "", "/spec/containers/0", R"({"name": "c", "image": "app:1", "resources": {"requests": {"cpu": "1"}}})"},
    {"Pod", "cpu", "/spec/containers/0/resources/requests/cpu", R"("$")"},
    {"Pod", "gpu", "/spec/containers/0/resources/requests/example.com~1gpu", R"("$")"},
    {"Pod", "image", "/spec/containers/0/image", R"("$:1")"},
    {"Pod", "port", "/spec/containers/0/ports/-", R"({"containerPort": $, "hostPort": $})"},
    {"Pod", "protocol", "/spec/containers/0/ports/0/protocol", R"("$")"},
    {"Pod", "address", "/spec/containers/0/ports/0/hostIP", R"("$")"},
    {"Pod", "env", "/spec/containers/0/env/-", R"({"name": "X", "value": "$"})"},
    {"Pod", "on", "/spec/nodeName", R"("$")"},
    {"Pod", "phase", "/status/phase", R"("$")"},
    {"Pod", "priority", "/spec/priority", "$"},
    {"Pod", "started", "/status/startTime", R"("$-01-01T00:00:00Z")"},
    {"Pod", "nominated", "/status/nominatedNodeName", R"("$")"},
    {"Pod", "policy", "/spec/preemptionPolicy", R"("$")"},
    {"Pod", "leaving", "/metadata/deletionTimestamp", R"("2026-01-01T00:00:00Z")"},
    {"Pod", "leaving", "/status/conditions/-",
     R"({"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"})"},
    {"Pod", "hostname", "/spec/hostname", R"("$")"},
    {"Pod", "gate", "/spec/schedulingGates/-", R"({"name": "$"})"},
    {"Pod", "tolerates", "/spec/tolerations/-", R"({"key": "$", "operator": "Exists"})"},
    {"Pod", "wants-disk", "/spec/nodeSelector/disk", R"("$")"},
    {"Pod", "claim", "/spec/volumes/-", R"({"name": "$", "persistentVolumeClaim": {"claimName": "$"}})"},
    {"Pod", "ephemeral", "/spec/volumes/-", R"({"name": "$", "ephemeral": {}})"},
    {"Pod", "token", "/spec/volumes/-", R"({"name": "$", "projected": {}})"},
    {"Pod", "owner", "/metadata/ownerReferences/-",
     R"({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "$", "controller": true})"},
    {"Pod", "pinned", "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/-",
     R"({"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["$"]}]})"},
    {"Pod", "joins", "/spec/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution/-",
     R"({"topologyKey": "topology.kubernetes.io/zone", "labelSelector": {"matchLabels": {"app": "$"}}})"},
    {"Pod", "repels", "/spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution/-",
     R"({"topologyKey": "topology.kubernetes.io/zone", "labelSelector": {"matchLabels": {"app": "$"}}})"},
    {"Pod", "repels-team", "/spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution/-",
     R"({"topologyKey": "topology.kubernetes.io/zone", "labelSelector": {},
         "namespaceSelector": {"matchLabels": {"team": "$"}}})"},
    {"Pod", "spreads", "/spec/topologySpreadConstraints/-",
     R"({"topologyKey": "topology.kubernetes.io/zone", "labelSelector": {"matchLabels": {"app": "$"}},
         "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "nodeTaintsPolicy": "Honor"})"},

    {"PodDisruptionBudget", "", "/metadata/namespace", R"("default")"},
    {"PodDisruptionBudget", "selects", "/spec/selector/matchLabels/app", R"("$")"},
    {"PodDisruptionBudget", "selects-all", "/spec/selector", "{}"},
    {"PodDisruptionBudget", "selects-not", "/spec/selector/matchExpressions/-",
     R"({"key": "app", "operator": "NotIn", "values": ["$"]})"},
    {"PodDisruptionBudget", "allows", "/status/disruptionsAllowed", "$"},
    {"PodDisruptionBudget", "disrupted", "/status/disruptedPods", R"({"$": "2026-01-01T00:00:00Z"})"},

    {"Service", "", "/metadata/namespace", R"("default")"},
    {"Service", "selects", "/spec/selector/app", R"("$")"},
    {"StatefulSet", "", "/metadata/namespace", R"("default")"},
    {"StatefulSet", "", "/spec/selector/matchLabels/app", R"("$")"},

    {"PersistentVolumeClaim", "", "/metadata/namespace", R"("default")"},
    {"PersistentVolumeClaim", "", "/spec",
     R"({"storageClassName": "local", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1"}}})"},
    {"PersistentVolumeClaim", "owner", "/metadata/ownerReferences/-", R"({"uid": "$", "controller": true})"},
    {"PersistentVolumeClaim", "size", "/spec/resources/requests/storage", R"("$")"},
    {"PersistentVolumeClaim", "bound", "/spec/volumeName", R"("$")"},
    {"PersistentVolumeClaim", "bound", "/metadata/annotations/pv.kubernetes.io~1bind-completed", R"("yes")"},

    {"PersistentVolume", "", "/status/phase", R"("Available")"},
    {"PersistentVolume", "", "/spec",
     R"({"storageClassName": "local", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1"},
         "csi": {"driver": "csi", "volumeHandle": "$"}})"},
    {"PersistentVolume", "size", "/spec/capacity/storage", R"("$")"},
    {"PersistentVolume", "driver", "/spec/csi/driver", R"("$")"},
    {"PersistentVolume", "ebs", "/spec/csi", "null"},
    {"PersistentVolume", "ebs", "/spec/awsElasticBlockStore/volumeID", R"("vol-1")"},
    {"PersistentVolume", "for", "/spec/claimRef", R"({"namespace": "default", "name": "$"})"},
    {"PersistentVolume", "on", "/spec/nodeAffinity/required/nodeSelectorTerms/-",
     R"({"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["$"]}]})"},

    {"StorageClass", "", "/volumeBindingMode", R"("WaitForFirstConsumer")"},
    {"StorageClass", "", "/provisioner", R"("kubernetes.io/no-provisioner")"},
    {"StorageClass", "driver", "/provisioner", R"("$")"},
    {"CSIDriver", "tracks-capacity", "/spec/storageCapacity", "true"},
    {"CSIDriver", "required", "/spec/preventPodSchedulingIfMissing", "true"},
    {"CSIStorageCapacity", "", "/storageClassName", R"("local")"},
    {"CSIStorageCapacity", "size", "/capacity", R"("$")"},
    {"CSIStorageCapacity", "on", "/nodeTopology/matchLabels/kubernetes.io~1hostname", R"("$")"},
    {"CSIStorageCapacity", "in-zone", "/nodeTopology/matchLabels/topology.kubernetes.io~1zone", R"("$")"},
    {"CSIStorageCapacity", "lvm", "/nodeTopology/matchLabels/topology.topolvm.io~1node", R"("$")"},
    {"CSINode", "migrated", "/metadata/annotations/storage.alpha.kubernetes.io~1migrated-plugins",
     R"("kubernetes.io/$")"},
    {"CSINode", "disks", "/spec/drivers/-", R"({"name": "csi", "allocatable": {"count": $}})"},
    {"VolumeAttachment", "", "/spec",
     R"({"attacher": "csi", "nodeName": "n", "source": {"persistentVolumeName": "$"}})"},
    {"VolumeAttachment", "on", "/spec/nodeName", R"("$")"},
});

// Returns whether the table has the word.
bool set_word(json& object, const std::string& kind, std::string_view name, std::string_view argument) {
  bool known = false;
  for (const Word& word : kWords) {
    if (word.name != name || (!word.kind.empty() && word.kind != kind)) continue;
    std::string value;
    for (const char& c : word.value) value += c == '$' ? argument : std::string_view(&c, 1);
    object[json::json_pointer(std::string(word.path))] = json::parse(value);
    known = true;
  }
  return known;
}

Input event_in(const std::string& text) {
  std::istringstream words(text);
  std::string kind, name;
  words >> kind >> name;
  const bool deleted = kind.starts_with('-');
  if (deleted) kind.erase(0, 1);
  if (kind == "Claim") kind = "PersistentVolumeClaim";
  if (kind == "Volume") kind = "PersistentVolume";
  if (kind == "Pool") kind = "CSIStorageCapacity";
  if (kind == "Budget") kind = "PodDisruptionBudget";
  json object = {{"kind", kind}};
  set_word(object, kind, "", name);
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    const std::string key = word.substr(0, equals), argument = word.substr(equals + 1);
    if (!set_word(object, kind, key, argument)) object["metadata"]["labels"][key] = argument;
  }
  return Input({deleted ? "DELETED" : "MODIFIED", std::make_shared<const json>(std::move(object))});
}

std::string bare(const std::string& pod) { return pod.substr(pod.find('/') + 1); }

// Such as ",evicts=a+b". Empty if there are no pods.
std::string listed(const std::string& verb, const std::vector<kube::PodPtr>& pods) {
  std::string words;
  for (const kube::PodPtr& pod : pods) words += (words.empty() ? ',' + verb + '=' : "+") + bare(pod->name);
  return words;
}

std::string in_words(const Lockstep::Result& result) {
  std::string end = "conflict";
  if (result.refusal) end = "refused";
  if (result.placed()) end = result.node;
  if (!result.nominated.empty()) end = "nominated=" + result.nominated;
  return bare(result.pod->name) + ':' + end + listed("evicts", result.victims) + listed("outbids", result.outbid);
}

void add_word(std::string& words, const std::string& word) { words += words.empty() ? word : ' ' + word; }

}  // namespace

std::vector<Input> parse(std::string_view events) {
  std::vector<Input> inputs;
  std::istringstream stream{std::string(events)};
  for (std::string event; std::getline(stream >> std::ws, event, ';');) inputs.push_back(event_in(event));
  return inputs;
}

Script& Script::tell(std::string_view events) {
  for (const Input& input : parse(events)) apply(input);
  return *this;
}

std::string Script::fits(std::string_view pod, Race* race) {
  std::string nodes;
  for (const auto& [node, score] : verdict(parse_one(pod), race).verdict.scores) add_word(nodes, node);
  return nodes;
}

std::size_t Script::cost(std::string_view pod) {
  const std::size_t before = engine().stats().evaluations;
  fits(pod);
  return engine().stats().evaluations - before;
}

std::string Script::preempts(std::string_view pod, Race* race) {
  const std::optional<model::Preemption> choice = verdict(parse_one(pod), race).verdict.preempts;
  if (!choice) return "";
  std::string words = choice->node + ':';
  for (const std::string& victim : choice->victims) add_word(words, bare(victim));
  return words;
}

std::string Script::attempt(Race* race) {
  const std::optional<Result> result = step(race);
  if (!result) return "";
  remember(*result);
  return in_words(*result);
}

std::string Script::attempts() {
  std::string words;
  for (const Result& result : drain()) {
    remember(result);
    add_word(words, in_words(result));
  }
  return words;
}

void Script::remember(const Result& result) {
  if (!result.nominated.empty() || !result.outbid.empty()) unanswered_.push_back(result);
}

Script& Script::follow_up() {
  for (const Result& result : unanswered_) Lockstep::follow_up(result);
  unanswered_.clear();
  return *this;
}

}  // namespace ecache::lockstep
