// Cases that need exact numbers, or so much at once that chance would seldom bring them about.
#include "proptests/conform/stories/stories.hpp"
#include "proptests/generate/parts.hpp"

namespace ecache::conform {
namespace {

class Corners {
 public:
  Story write(const Rules& rules, bool queue) {
    add("Namespace", "default", R"({"metadata": {"labels": {"kubernetes.io/metadata.name": "default"}}})");
    add_node("node-1");
    add_node("node-2");
    balance_in_doubles();
    if (rules.topology) more_pods_than_a_byte_counts();
    if (rules.volumes && rules.extras) smallest_claim_first();
    if (rules.volumes && rules.extras && queue) binding_ends_a_choice();
    if (rules.topology && queue) commit_wakes_an_earlier_pod();
    if (rules.volumes && rules.csi) ephemeral_claim_is_not_exclusive();
    if (rules.volumes && rules.csi) region_is_translated();
    counts_sorted_as_text();
    return story_;
  }

 private:
  // SCORE-BALANCED gives 65 for 68% of the CPU, where exact fractions would give 66. A fraction stops at 1.
  void balance_in_doubles() {
    add_pod(R"({"cpu": "68"})");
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

  // The assumed pod holds pv-1 for the small claim, until that is bound to another volume.
  void binding_ends_a_choice() {
    json claim = *story_[story_.size() - 2].object;
    add_pod("{}", using_claim("small"));
    story_.push_back(event("SCHEDULE"));
    add_pod("{}", using_claim("large"));
    claim.update(bound_to("pv-2"), /*merge_objects=*/true);
    story_.push_back(event("MODIFIED", std::move(claim)));
    story_.push_back(event("SCHEDULE"));
  }

  // The first pod parks for want of a partner, and the same SCHEDULE then places one.
  void commit_wakes_an_earlier_pod() {
    add_pod("{}", R"({"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
        {"labelSelector": {"matchLabels": {"app": "b"}}, "topologyKey": "kubernetes.io/hostname"}]}}})");
    add_pod("{}", "{}", "b");
    story_.push_back(event("SCHEDULE"));
  }

  // A placed pod names the claim, and the new pod has it as an ephemeral volume.
  void ephemeral_claim_is_not_exclusive() {
    const std::string uid = std::to_string(story_.size() + 3);  // The pod is the fourth event from here.
    add_storage("PersistentVolume", "pv-3", R"({"spec": {"capacity": {"storage": "1Gi"},
        "csi": {"driver": "csi.example.com", "volumeHandle": "3"}}, "status": {"phase": "Bound"}})");
    json claim = bound_to("pv-3");
    claim["spec"]["accessModes"] = generate::list("ReadWriteOncePod");
    claim["metadata"]["ownerReferences"] = generate::list(
        json{{"apiVersion", "v1"}, {"kind", "Pod"}, {"name", "pod-" + uid}, {"uid", uid}, {"controller", true}});
    add_storage("PersistentVolumeClaim", "pod-" + uid + "-scratch", claim.dump());
    json placed = json::parse(using_claim("pod-" + uid + "-scratch"));
    placed["nodeName"] = "node-2";
    add_pod("{}", placed.dump());
    add_pod("{}", json{{"volumes", generate::list(generate::make_ephemeral_volume())}}.dump());
  }

  // The volume has the older labels. The node has the driver's zone and the newer region.
  void region_is_translated() {
    json node = *story_[1].object;
    node["metadata"]["labels"].update({{generate::kEbsZone, "a"}, {generate::kRegion, "a"}});
    story_.push_back(event("MODIFIED", std::move(node)));
    add("CSINode", "node-1", R"({"apiVersion": "storage.k8s.io/v1", "spec": {"drivers": []},
        "metadata": {"annotations": {"storage.alpha.kubernetes.io/migrated-plugins": "kubernetes.io/aws-ebs"}}})");
    add_storage("PersistentVolume", "pv-4", R"({"status": {"phase": "Bound"}, "spec": {"capacity": {"storage": "1Gi"},
        "awsElasticBlockStore": {"volumeID": "4"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [
          {"matchExpressions": [{"key": "failure-domain.beta.kubernetes.io/zone", "operator": "In", "values": ["a"]},
              {"key": "failure-domain.beta.kubernetes.io/region", "operator": "In", "values": ["a"]}]}]}}}})");
    add_storage("PersistentVolumeClaim", "disk", bound_to("pv-4").dump());
    add_pod("{}", using_claim("disk"));
  }

  // "10 node(s) were unschedulable" comes before "2 Insufficient cpu".
  void counts_sorted_as_text() {
    for (int i = 3; i <= 12; ++i) add_node("node-" + std::to_string(i), true);
    add_pod(R"({"cpu": "200"})");
  }

  static std::string using_claim(const std::string& name) {
    return R"({"volumes": [{"name": "v0", "persistentVolumeClaim": {"claimName": ")" + name + R"("}}]})";
  }

  static json bound_to(const std::string& volume) {
    json claim = json::parse(R"({"metadata": {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
        "spec": {"resources": {"requests": {"storage": "1Gi"}}}, "status": {"phase": "Bound"}})");
    claim["spec"]["volumeName"] = volume;
    return claim;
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

  void add_pod(const std::string& requests, const std::string& spec = "{}", const char* app = "a") {
    json pod = json::parse(R"({"status": {"phase": "Pending"},
        "spec": {"priority": 0, "containers": [{"name": "c0", "image": "example.com/new:2"}]}})");
    pod["metadata"]["labels"]["app"] = app;
    pod["spec"].update(json::parse(spec));
    pod["spec"]["containers"][0]["resources"]["requests"] = json::parse(requests);
    add("Pod", "pod-" + std::to_string(story_.size()), std::move(pod));
  }

  void add_storage(const std::string& kind, const std::string& name, const std::string& text) {
    json object = json::parse(text);
    object["spec"].update({{"storageClassName", "slow"}, {"volumeMode", "Filesystem"}});
    object["spec"].emplace("accessModes", generate::list("ReadWriteOnce"));
    add(kind, name, std::move(object));
  }

  Story story_;
};

}  // namespace

Story corner_story(const Rules& rules, bool queue) { return Corners().write(rules, queue); }

}  // namespace ecache::conform
