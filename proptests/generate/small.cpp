// Nothing turns Kubernetes' other rules off. These objects lack the fields that they read, so each passes every node or
// gives all the same score.
#include "proptests/generate/small.hpp"

#include "proptests/generate/parts.hpp"

namespace ecache::generate {
namespace {

class SmallAuthor {
 public:
  explicit SmallAuthor(std::uint64_t seed) : dice_(Dice(seed).roll()), large_(seed % 25 == 0) {
    nodes_ = large_ ? 130 + dice_.below(170) : dice_.pick({2, 3, 4, 5, 7});
    pods_ = dice_.pick({6, 10, 16});
    most_cpus_ = dice_.pick({3, 4, 6, 12, 24});
    for (int& share : shares_) share = dice_.pick({0, 25, 50, 90});
    // Spreading has the most to go wrong, and the other filters hide it. But the model is slow at it on many nodes.
    shares_[kSpread] = large_ ? 25 : dice_.pick({25, 60, 95});
    for (json& shape : shapes_) shape = new_shape();
    asked_ = shapes_[0];
  }

  Story write() {
    for (int i = 1; i <= nodes_; ++i) put(new_node("node-" + std::to_string(i)));
    for (const char* number : {"1", "2"}) {
      put(new_volume(std::string("pv-") + number));
      put(new_claim(std::string("data-") + number, std::string("pv-") + number));
    }
    for (int i = dice_.below(pods_); i > 0; --i) add_bound_pod();
    const std::size_t length = story_.size() + (large_ ? 80 : 300);
    while (story_.size() < length) draw();
    return story_;
  }

 private:
  static constexpr const char* kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

  // What a pod is made of. The last four are optional, and each story has its own share of pods with each.
  enum Part : std::uint8_t { kApp, kCpus, kSelector, kPreferences, kSpread, kClaim };
  static constexpr std::array kParts = {kApp, kCpus, kSelector, kPreferences, kSpread, kClaim};

  void draw() {
    if (dice_.percent(25)) return add_pods();
    change_cluster();
    if (dice_.percent(35)) add_pod(asked_, "pod");  // The same question after one change shows a missed invalidation.
  }

  void change_cluster() {
    const int roll = dice_.below(100);
    if (roll < 10) {
      add_bound_pod();
    } else if (roll < 58) {
      change_pod();
    } else if (roll < 85) {
      change_node();
    } else {
      change_storage();
    }
  }

  // Pods

  // A pod, and often others that differ from the one before in one field or in none. Those show a careless key.
  void add_pods() {
    asked_ = some_shape();
    add_pod(asked_, "pod");
    while (dice_.percent(55)) {
      if (dice_.percent(80)) vary(asked_);
      add_pod(asked_, "pod");
    }
  }

  // These have names of their own, or the many pending pods would soon replace them all.
  void add_bound_pod() {
    json shape = some_shape();
    shape["spec"]["nodeName"] = node_name();
    add_pod(shape, "bound");
  }

  // If the name that it draws is taken, that pod is deleted first.
  void add_pod(json pod, const char* stem) {
    pod.merge_patch(object(dice_, "v1", "Pod", dice_.numbered(stem, pods_), "default"));
    pod["metadata"]["creationTimestamp"] = dice_.pick({"2026-01-01T00:00:00Z", "2026-01-01T00:00:01Z"});
    pod["spec"]["priority"] = dice_.pick({0, 0, 0, 10, -5});
    remove(pod);
    put(std::move(pod));
  }

  void change_pod() {
    const char* stem = dice_.pick({"pod", "bound"});
    const json* old = find("Pod/default/" + dice_.numbered(stem, pods_));
    if (old == nullptr) return;
    json pod = *old;
    const int roll = dice_.below(100);
    if (roll < 35) {
      remove(pod);
      return;
    }
    if (roll < 55 && !pod["spec"].contains("nodeName")) {
      pod["spec"]["nodeName"] = node_name();
    } else if (roll < 90) {
      draw_part(pod, kApp);
    } else {
      pod["metadata"]["annotations"]["example.com/note"] = dice_.numbered("note", 1000);
    }
    put(std::move(pod));
  }

  Part some_part() { return kParts[dice_.below(kParts.size())]; }

  json new_shape() {
    json shape;
    for (const Part part : kParts) draw_part(shape, part);
    return shape;
  }

  json some_shape() {
    json shape = shapes_[dice_.below(shapes_.size())];
    if (dice_.percent(30)) vary(shape);
    return shape;
  }

  // Changes a whole part, the length of the one list, or a single value anywhere.
  void vary(json& shape) {
    if (dice_.percent(25)) return draw_part(shape, some_part());
    if (shape["spec"].contains("affinity") && dice_.percent(25)) {
      json& terms = shape["spec"]["affinity"]["nodeAffinity"][kPreferred];
      const std::size_t which = dice_.below(terms.size());
      if (terms.size() > 1 && dice_.percent(50)) {
        terms.erase(which);
      } else {
        terms.push_back(json(terms[which]));
      }
      return;
    }
    const json values = shape.flatten();
    const json others = new_shape().flatten();
    std::vector<std::string> differing;
    for (const auto& [field, value] : others.items()) {
      if (values.contains(field) && values[field] != value) differing.push_back(field);
    }
    if (differing.empty()) return;
    const std::string& field = differing[dice_.below(differing.size())];
    shape[json::json_pointer(field)] = others[field];
  }

  void draw_part(json& pod, Part part) {
    json& spec = pod["spec"];
    const auto optional = [&](const char* field, json value) {
      spec[field] = std::move(value);
      if (!dice_.percent(shares_[part])) spec.erase(field);
    };
    switch (part) {
      case kApp:
        pod["metadata"]["labels"]["app"] = app();
        return;
      case kCpus:
        spec["containers"] = list(container());
        return;
      case kSelector:
        return optional("nodeSelector", selector());
      case kPreferences:
        return optional("affinity", preferences());
      case kSpread:
        return optional("topologySpreadConstraints", list(constraint()));
      case kClaim:
        return optional("volumes", list(mounted_claim()));
    }
  }

  const char* app() { return dice_.pick({"web", "web", "db"}); }

  json container() {
    json made = {{"name", "main"}, {"image", "example.com/app:1"}};
    made["resources"]["requests"]["cpu"] = std::to_string(dice_.pick({1, 1, 2, 2, 3}));
    return made;
  }

  std::pair<const char*, const char*> some_label() {
    if (dice_.percent(35)) return {kZone, dice_.zone()};
    return {"disk", dice_.pick({"ssd", "hdd"})};
  }

  json selector() {
    json labels;
    for (int count = dice_.pick({1, 1, 2}); count > 0; --count) {
      const auto [key, value] = some_label();
      labels[key] = value;
    }
    return labels;
  }

  json preferences() {
    json terms = json::array();
    for (int count = dice_.pick({1, 2, 2, 3}); count > 0; --count) {
      const auto [key, value] = some_label();
      json term = {{"weight", dice_.pick({10, 10, 30, 70})}};
      term["preference"]["matchExpressions"] = list(requirement(key, "In", list(value)));
      terms.push_back(std::move(term));
    }
    json affinity;
    affinity["nodeAffinity"][kPreferred] = std::move(terms);
    return affinity;
  }

  json constraint() {
    json made = {{"topologyKey", kZone}, {"whenUnsatisfiable", "DoNotSchedule"}, {"nodeAffinityPolicy", "Ignore"}};
    made["maxSkew"] = dice_.pick({1, 1, 1, 2, 3});
    made["labelSelector"]["matchLabels"]["app"] = app();
    return made;
  }

  json mounted_claim() {
    json made = {{"name", "data"}};
    made["persistentVolumeClaim"]["claimName"] = dice_.numbered("data", 2);
    return made;
  }

  // Nodes

  std::string node_name() { return dice_.numbered("node", nodes_); }

  json new_node(const std::string& name) {
    json node = object(dice_, "v1", "Node", name);
    json& labels = node["metadata"]["labels"];
    labels[kHost] = name;
    if (dice_.percent(90)) labels[kZone] = dice_.zone();
    if (dice_.percent(85)) labels["disk"] = dice_.pick({"ssd", "hdd"});
    node["status"]["allocatable"] = {{"cpu", std::to_string(1 + dice_.below(most_cpus_))}, {"pods", "110"}};
    return node;
  }

  void change_node() {
    const std::string name = node_name();
    json fresh = new_node(name);
    const json* old = find("Node//" + name);
    if (old == nullptr) return put(std::move(fresh));
    json node = *old;
    const int roll = dice_.below(100);
    if (roll < 20) {
      remove(node);
      return;
    }
    if (roll < 60) {
      node["metadata"]["labels"] = fresh["metadata"]["labels"];
    } else if (roll < 90) {
      node["status"]["allocatable"] = fresh["status"]["allocatable"];
    } else {
      const json ready = {{"type", "Ready"}, {"status", "True"}, {"message", dice_.numbered("heartbeat", 1000)}};
      node["status"]["conditions"] = list(ready);
    }
    put(std::move(node));
  }

  // Storage

  json new_volume(const std::string& name) {
    json volume = object(dice_, "v1", "PersistentVolume", name);
    volume["metadata"]["labels"][kZone] = dice_.zone();
    volume["spec"] = {{"accessModes", list("ReadWriteMany")},
                      {"capacity", {{"storage", "1Gi"}}},
                      {"nfs", {{"server", "files.example.com"}, {"path", "/"}}}};
    return volume;
  }

  json new_claim(const std::string& name, const std::string& volume) {
    json claim = object(dice_, "v1", "PersistentVolumeClaim", name, "default");
    claim["metadata"]["annotations"]["pv.kubernetes.io/bind-completed"] = "yes";
    claim["spec"] = {{"accessModes", list("ReadWriteMany")}, {"volumeName", volume}};
    claim["spec"]["resources"]["requests"]["storage"] = "1Gi";
    return claim;
  }

  // A claim never changes, but may come back with another volume.
  void change_storage() {
    const std::string volume = dice_.numbered("pv", 2);
    if (dice_.percent(35)) {
      const json claim = new_claim(dice_.numbered("data", 2), volume);
      if (!remove(claim) || dice_.percent(60)) put(claim);
      return;
    }
    json fresh = new_volume(volume);
    const json* old = find("PersistentVolume//" + volume);
    if (old != nullptr) fresh["metadata"]["uid"] = (*old)["metadata"]["uid"];
    if (old != nullptr && dice_.percent(20)) {
      remove(fresh);
    } else {
      put(std::move(fresh));
    }
  }

  // Events

  [[nodiscard]] const json* find(const std::string& key) const {
    const auto found = live_.find(key);
    return found == live_.end() ? nullptr : found->second.get();
  }

  void put(json made) {
    Event added = {"ADDED", std::make_shared<const json>(std::move(made))};
    auto& held = live_[added.key()];
    if (held) added.type = "MODIFIED";
    held = added.object;
    story_.push_back(std::move(added));
  }

  // Deletes the object that has this one's name. False if there is none.
  bool remove(const json& namesake) {
    const Event named = {"", std::make_shared<const json>(namesake)};
    const auto held = live_.extract(named.key());
    if (held) story_.push_back({"DELETED", held.mapped()});
    return !held.empty();
  }

  Dice dice_;
  bool large_;
  int nodes_, pods_;  // How many names there are.
  int most_cpus_;
  std::array<int, kParts.size()> shares_{};  // In percent.
  std::array<json, 3> shapes_{};             // Most pods are replicas of one of these.
  json asked_;                               // The shape of the last pending pod.
  std::map<std::string, std::shared_ptr<const json>> live_;
  Story story_;
};

}  // namespace

Story small_story(std::uint64_t seed) { return SmallAuthor(seed).write(); }

}  // namespace ecache::generate
