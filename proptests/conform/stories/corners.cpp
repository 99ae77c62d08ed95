// Cases that need exact numbers, or so much at once that chance would seldom bring them about.
#include "proptests/conform/stories/stories.hpp"

namespace ecache::conform {
namespace {

class Corners {
 public:
  Story write(const Rules& rules) {
    add("Namespace", "default", R"({"metadata": {"labels": {"kubernetes.io/metadata.name": "default"}}})");
    add_node("node-1");
    add_node("node-2");
    balance_in_doubles();
    if (rules.topology) more_pods_than_a_byte_counts();
    if (rules.volumes && rules.extras) smallest_claim_first();
    counts_sorted_as_text();
    return story_;
  }

 private:
  // SCORE-BALANCED gives 92 for 14% of the CPU, where exact fractions would give 93. A fraction stops at 1.
  void balance_in_doubles() {
    add_pod(R"({"cpu": "14"})");
    add_pod(R"({"cpu": "130"})", R"({"nodeName": "node-2"})");
    add_pod(R"({"memory": "50G"})");
  }

  void more_pods_than_a_byte_counts() {
    for (int i = 0; i < 256; ++i) add_pod("{}", R"({"nodeName": "node-1"})");
    for (const std::string action : {"ScheduleAnyway", "DoNotSchedule"}) {
      add_pod("{}", R"({"topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "kubernetes.io/hostname",
          "labelSelector": {"matchLabels": {"app": "a"}}, "whenUnsatisfiable": ")" +
                        action + R"("}]})");
    }
  }

  // The small claim chooses first, and takes the only volume that the large one could have had.
  void smallest_claim_first() {
    add("StorageClass", "slow", R"({"apiVersion": "storage.k8s.io/v1", "provisioner": "kubernetes.io/no-provisioner",
        "volumeBindingMode": "WaitForFirstConsumer"})");
    add_storage("PersistentVolume", "pv-1", R"({"metadata": {"labels": {"tier": "a"}}, "status": {"phase": "Available"},
        "spec": {"capacity": {"storage": "2Gi"}, "csi": {"driver": "csi.example.com", "volumeHandle": "1"}}})");
    add_storage("PersistentVolume", "pv-2", R"({"status": {"phase": "Available"},
        "spec": {"capacity": {"storage": "5Gi"}, "csi": {"driver": "csi.example.com", "volumeHandle": "2"}}})");
    add_storage("PersistentVolumeClaim", "large", R"({"status": {"phase": "Pending"},
        "spec": {"resources": {"requests": {"storage": "2Gi"}}, "selector": {"matchLabels": {"tier": "a"}}}})");
    add_storage("PersistentVolumeClaim", "small", R"({"status": {"phase": "Pending"},
        "spec": {"resources": {"requests": {"storage": "1Gi"}}}})");
    add_pod("{}", R"({"volumes": [{"name": "v0", "persistentVolumeClaim": {"claimName": "large"}},
                                  {"name": "v1", "persistentVolumeClaim": {"claimName": "small"}}]})");
  }

  // "10 node(s) were unschedulable" comes before "2 Insufficient cpu".
  void counts_sorted_as_text() {
    for (int i = 3; i <= 12; ++i) add_node("node-" + std::to_string(i), true);
    add_pod(R"({"cpu": "200"})");
  }

  void add(const std::string& kind, const std::string& name, json object) {
    if (object.is_string()) object = json::parse(object.get<std::string>());
    object.emplace("apiVersion", "v1");
    object["kind"] = kind;
    object["metadata"].update({{"name", name}, {"uid", std::to_string(story_.size())}});
    if (kind == "Pod" || kind == "PersistentVolumeClaim") object["metadata"]["namespace"] = "default";
    story_.push_back(event("ADDED", std::move(object)));
  }

  void add_node(const std::string& name, bool cordoned = false) {
    json node = json::parse(R"({"status": {"allocatable": {"cpu": "100", "memory": "100G", "pods": "300"}}})");
    node["metadata"]["labels"]["kubernetes.io/hostname"] = name;
    node["spec"]["unschedulable"] = cordoned;
    add("Node", name, std::move(node));
  }

  void add_pod(const std::string& requests, const std::string& spec = "{}") {
    json pod = json::parse(R"({"metadata": {"labels": {"app": "a"}}, "status": {"phase": "Pending"},
        "spec": {"priority": 0, "containers": [{"name": "c0", "image": "example.com/new:2"}]}})");
    pod["spec"].update(json::parse(spec));
    pod["spec"]["containers"][0]["resources"]["requests"] = json::parse(requests);
    add("Pod", "pod-" + std::to_string(story_.size()), std::move(pod));
  }

  void add_storage(const std::string& kind, const std::string& name, const std::string& text) {
    json object = json::parse(text);
    object["spec"].update(
        json::parse(R"({"accessModes": ["ReadWriteOnce"], "storageClassName": "slow", "volumeMode": "Filesystem"})"));
    add(kind, name, std::move(object));
  }

  Story story_;
};

}  // namespace

Story corner_story(const Rules& rules) { return Corners().write(rules); }

}  // namespace ecache::conform
