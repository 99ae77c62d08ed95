// Which event comes next. An update only moves one way what the API server lets move one way (a pod's node, gates,
// tolerations and end; a claim's volume), which is why any subsequence of a story is valid too.
#include <optional>
#include <ostream>

#include "proptests/generate/parts.hpp"

namespace ecache::generate {
namespace {

std::string key_of(const json& object) {
  const json& metadata = object["metadata"];
  return object["kind"].get<std::string>() + "/" + metadata.value("namespace", "") + "/" +
         metadata["name"].get<std::string>();
}

Event event(const char* type, json object) { return {type, std::make_shared<const json>(std::move(object))}; }

Event modified(json object) { return event("MODIFIED", std::move(object)); }

// Marks an object that a finalizer keeps from vanishing.
Event deleting(json object) {
  object["metadata"]["deletionTimestamp"] = kLater;
  object["metadata"]["finalizers"] = list("example.com/keep");
  return modified(std::move(object));
}

Event bound(json pod, const std::string& node) {
  pod["spec"].erase("schedulingGates");
  pod["spec"]["nodeName"] = node;
  return modified(std::move(pod));
}

void bind_claim(json& claim, const std::string& volume) {
  claim["spec"]["volumeName"] = volume;
  claim["metadata"]["annotations"]["pv.kubernetes.io/bind-completed"] = "yes";
  claim["status"]["phase"] = "Bound";
}

}  // namespace

Theme::Theme(Features allowed, std::uint64_t seed) : Features(allowed) {
  Dice dice(~seed);
  topology = dice.percent(70) && topology;
  volumes = dice.percent(topology ? 35 : 75) && volumes;
  extras = dice.percent(65) && extras;
  fuss = dice.pick({0, 10, 20, 40});
  crowded = dice.percent(35);
  csi = dice.percent(35) && volumes && csi;
  if (!preemption) return;
  const int scarce = dice.below(10);
  scarce_ports = scarce == 0;
  scarce_disks = scarce >= 1 && scarce <= 2 && allowed.volumes;
  scarce_domains = scarce >= 3 && scarce <= 5 && allowed.topology;
  crowded = !(scarce_ports || scarce_disks || scarce_domains) || dice.percent(25);
  topology = topology || scarce_domains;
  volumes = scarce_disks || (volumes && dice.percent(30));
  csi = csi && volumes && !scarce_disks;
  fuss = dice.pick({0, 0, 0, 10, 30});
  nodes = dice.pick({2, 3, 3, 5});  // A pod preempts only if every one refuses it.
  pods = 12;
  if (!scarce_disks) return;
  nodes = 2;
  claims = 8;
  topology = topology && dice.percent(30);
  extras = allowed.extras;  // For attach limits.
}

// Draws for one world. A draw that finds nothing to act on gives nothing, and is made again.
class Author {
 public:
  using Draw = std::optional<Event>;

  Author(const World& world, std::uint64_t seed) : world_(world), theme_(world.features_, world.seed_), dice_(seed) {}

  Story opening() {
    Story events = empty_cluster();
    if (!theme_.preemption) return events;
    if (dice_.percent(60)) events.push_back(event("ADDED", make_budget(dice_)));
    for (int i = std::min(10, theme_.nodes * dice_.pick({1, 2, 3, theme_.crowded ? 5 : 1})); i > 0; --i) {
      json pod = make_pod(dice_, theme_, world_.seed_);
      pod["metadata"]["name"] = "pod-" + std::to_string(i);
      start_on(dice_, pod, "node-" + std::to_string(1 + i % theme_.nodes));
      events.push_back(event("ADDED", std::move(pod)));
    }
    return events;
  }

  Draw draw() {
    if (world_.just_asked_ && dice_.percent(60)) return twin();
    if (world_.just_claimed_ && dice_.percent(85)) return awaited_pod();
    if (theme_.preemption && dice_.percent(40)) return contend();
    if (theme_.csi && dice_.percent(25)) return change_csi();
    if (dice_.percent(35)) return new_pod();
    if (dice_.percent(40)) return change_pod();
    if (theme_.volumes && dice_.percent(55)) return change_storage();
    if (theme_.extras && dice_.percent(25)) return put(make_group(dice_));
    if (dice_.percent(12)) return put(make_namespace(dice_, dice_.pick({"default", "shop"})));
    return change_node();
  }

 private:
  Story empty_cluster() {
    Story events;
    const auto add = [&](json object) { events.push_back(event("ADDED", std::move(object))); };
    for (const char* name : {"default", "shop"}) add(make_namespace(dice_, name));
    const bool limited = theme_.volumes && theme_.extras && dice_.percent(theme_.scarce_disks ? 80 : 40);
    const int nodes = theme_.extras && dice_.percent(8) ? 0 : dice_.pick({2, 3, 4, 4});
    for (int i = std::min(nodes, theme_.nodes); i > 0; --i) {
      const std::string name = "node-" + std::to_string(i);
      add(make_node(dice_, theme_, name));
      if (limited || theme_.csi) add(make_csi_node(dice_, theme_, name));
    }
    if (!theme_.volumes) return events;
    for (const char* name : {"local", "zonal", "instant"}) add(make_class(dice_, theme_, name));
    for (int i = 1; i <= theme_.claims; ++i) {
      const std::string number = std::to_string(i);
      json volume = make_volume(dice_, theme_, "pv-" + number);
      json claim = make_claim(dice_, theme_, "data-" + number, "default");
      if (dice_.percent(theme_.scarce_disks ? 85 : 35)) {
        reserve(volume, claim);
        bind_claim(claim, "pv-" + number);
      }
      add(std::move(volume));
      add(std::move(claim));
    }
    if (!theme_.csi) return events;
    for (const char* driver : {kDriver, kEbs}) add(make_csi_driver(dice_, theme_, driver));
    for (const char* name : {"pool-1", "pool-2"}) add(make_pool(dice_, name));
    return events;
  }

  [[nodiscard]] const json* find(const std::string& key) const {
    const auto found = world_.live_.find(key);
    return found == world_.live_.end() ? nullptr : found->second.get();
  }

  std::optional<json> any(const std::string& kind) {
    const auto first = world_.live_.lower_bound(kind + "/");
    const auto count = std::distance(first, world_.live_.lower_bound(kind + "0"));  // '0' follows '/'.
    if (count == 0) return std::nullopt;
    return std::make_optional<json>(*std::next(first, dice_.below(count))->second);
  }

  std::string some_node() {
    const auto node = any("Node");
    return node && !(theme_.extras && dice_.percent(10)) ? (*node)["metadata"]["name"].get<std::string>()
                                                         : dice_.node();
  }

  // Adds the object. If its name is taken, deletes the holder, or updates it where the whole kind is mutable.
  Draw put(json object) {
    const json* old = find(key_of(object));
    if (old == nullptr) return event("ADDED", std::move(object));
    const std::string kind = object["kind"];
    const bool updatable =
        kind == "Service" || kind == "ReplicationController" || kind == "CSIDriver" || kind == "PodDisruptionBudget";
    if (kind != "Namespace" && !(updatable && dice_.percent(50))) return event("DELETED", *old);
    object["metadata"]["uid"] = (*old)["metadata"]["uid"];
    return modified(std::move(object));
  }

  Draw new_pod() {
    json pod = make_pod(dice_, theme_, world_.seed_);
    if (dice_.percent(25) && !pod["spec"].contains("schedulingGates")) pod["spec"]["nodeName"] = some_node();
    if (find(key_of(pod)) == nullptr || !theme_.extras || dice_.percent(85)) return put(std::move(pod));
    Event replacement = modified(std::move(pod));
    replacement.replaces = true;
    return replacement;
  }

  // A pod is asked about only as it arrives, so its ephemeral claim has to come first, as it may on separate watches.
  Draw awaited_pod() {
    const json& claim = (*world_.just_claimed_)["metadata"];
    json pod = make_pod(dice_, theme_, world_.seed_);
    for (const char* field : {"name", "uid"}) pod["metadata"][field] = claim["ownerReferences"][0][field];
    pod["metadata"]["namespace"] = claim["namespace"];
    json& volumes = pod["spec"]["volumes"];
    if (volumes.is_null()) volumes = json::array();
    std::erase_if(volumes.get_ref<json::array_t&>(), [](const json& volume) { return volume["name"] == "scratch"; });
    volumes.push_back(make_ephemeral_volume());
    if (dice_.percent(20) && !pod["spec"].contains("schedulingGates")) pod["spec"]["nodeName"] = some_node();
    return find(key_of(pod)) == nullptr ? put(std::move(pod)) : std::nullopt;
  }

  // Two questions in a row, about pods that differ in one thing or in nothing, are what shows a careless key.
  Draw twin() {
    json pod = make_twin(dice_, theme_, *world_.just_asked_);
    return find(key_of(pod)) == nullptr ? put(std::move(pod)) : std::nullopt;
  }

  Draw change_pod() {
    auto pod = any("Pod");
    if (!pod) return std::nullopt;
    json& spec = (*pod)["spec"];
    const bool ended = (*pod)["status"]["phase"] == "Succeeded" || (*pod)["status"]["phase"] == "Failed";
    const bool waiting = !spec.contains("nodeName") && !(*pod)["metadata"].contains("deletionTimestamp");
    if (ended || dice_.percent(25)) return event("DELETED", std::move(*pod));
    if (spec.contains("schedulingGates")) {
      spec["schedulingGates"].erase(0);
      if (spec["schedulingGates"].empty()) spec.erase("schedulingGates");
    } else if (waiting && dice_.percent(60)) {
      return bound(std::move(*pod), some_node());
    } else if (theme_.extras && dice_.percent(15)) {
      return deleting(std::move(*pod));
    } else if (theme_.extras && dice_.percent(30)) {
      touch_pod(*pod);
    } else if (dice_.percent(20) && (theme_.extras || !waiting)) {
      (*pod)["status"]["phase"] = theme_.extras && dice_.percent(50) ? "Failed" : "Succeeded";
    } else if (dice_.percent(30)) {
      (*pod)["metadata"]["labels"]["index"] = dice_.pick({"0", "1"});
    } else {
      (*pod)["metadata"]["labels"]["app"] = dice_.app();
    }
    return modified(std::move(*pod));
  }

  // A new toleration, a resize under way, or nothing that a rule reads.
  void touch_pod(json& pod) {
    json& spec = pod["spec"];
    if (!spec.contains("nodeName") && spec.value("tolerations", json()).size() < 3) {
      spec["tolerations"].push_back(make_toleration(dice_));
    } else if (spec.contains("nodeName") && dice_.percent(50)) {
      json status = {{"name", "c0"}};
      status["allocatedResources"]["cpu"] = dice_.pick({"100m", "2"});
      status["resources"]["requests"]["cpu"] = dice_.pick({"100m", "1"});
      const json infeasible = {{"type", "PodResizePending"}, {"status", "True"}, {"reason", "Infeasible"}};
      pod["status"].update({{"phase", "Running"},
                            {"containerStatuses", list(status)},
                            {"conditions", dice_.percent(30) ? list(infeasible) : json::array()}});
    } else {
      pod["metadata"]["annotations"]["example.com/note"] = dice_.numbered("note", 1000);
    }
  }

  // What makes pods compete for a node.
  Draw contend() {
    if (dice_.percent(15)) return put(make_budget(dice_));
    if (dice_.percent(50)) return change_contender();
    json pod = make_pod(dice_, theme_, world_.seed_);
    if (find(key_of(pod)) != nullptr) return std::nullopt;
    if (dice_.percent(50)) {
      start_on(dice_, pod, some_node());
    } else {
      add_nomination(dice_, pod, some_node());
    }
    return put(std::move(pod));
  }

  Draw change_contender() {
    auto pod = any("Pod");
    if (!pod) return std::nullopt;
    if (!(*pod)["spec"].contains("nodeName")) {
      add_nomination(dice_, *pod, some_node());
      return modified(std::move(*pod));
    }
    if (!(*pod)["status"].contains("startTime")) {
      (*pod)["status"]["startTime"] = kLater;
      return modified(std::move(*pod));
    }
    add_disruption(dice_, *pod);
    return dice_.percent(75) ? deleting(std::move(*pod)) : modified(std::move(*pod));
  }

  Draw change_node() {
    const std::string name = dice_.numbered("node", theme_.nodes);
    json fresh = make_node(dice_, theme_, name);
    const json* old = find(key_of(fresh));
    // Without extras, the nodes that hold images stay, and so the cluster is never empty.
    if (old == nullptr || (dice_.percent(20) && (theme_.extras || name > "node-2"))) return put(std::move(fresh));
    json node = *old;
    if (dice_.percent(15)) {
      const bool cordoned = node["spec"]["unschedulable"];
      node["spec"]["unschedulable"] = !cordoned && dice_.percent(60);
    } else if (dice_.percent(10)) {
      const json ready = {{"type", "Ready"}, {"status", "True"}, {"message", dice_.numbered("heartbeat", 1000)}};
      node["status"]["conditions"] = list(ready);
    } else {
      const json::json_pointer part(dice_.pick(
          {"/metadata/labels", "/metadata/labels", "/spec/taints", "/status/allocatable", "/status/images"}));
      node[part] = fresh[part];
    }
    return modified(std::move(node));
  }

  Draw change_storage() {
    if (theme_.extras && dice_.percent(30)) return put(make_csi_object(dice_, theme_));
    if (theme_.extras && dice_.percent(12)) return change_class();
    return dice_.percent(50) ? change_volume() : change_claim();
  }

  Draw change_csi() {
    if (dice_.percent(55)) return change_ephemeral_claim();
    if (dice_.percent(25)) return put(make_csi_driver(dice_, theme_, dice_.pick({kDriver, kDriver, kEbs})));
    if (dice_.percent(30)) return put(make_csi_node(dice_, theme_, dice_.node()));
    json fresh = make_pool(dice_, dice_.numbered("pool", 3));
    const json* old = find(key_of(fresh));
    if (old == nullptr || dice_.percent(30)) return put(std::move(fresh));
    json pool = *old;
    pool["capacity"] = fresh.value("capacity", "0");
    return modified(std::move(pool));
  }

  // For a pod that exists, or for one that is yet to come.
  Draw change_ephemeral_claim() {
    std::optional<json> pod = any("Pod");
    if (!pod || dice_.percent(50)) pod = make_pod(dice_, theme_, world_.seed_);
    json claim = make_ephemeral_claim(dice_, theme_, *pod);
    if (dice_.percent(40)) bind_claim(claim, dice_.volume());
    return put(std::move(claim));
  }

  Draw change_class() {
    json fresh = make_class(dice_, theme_, dice_.pick({"local", "zonal", "zonal", "instant"}));
    const json* old = find(key_of(fresh));
    if (old == nullptr || dice_.percent(30)) return put(std::move(fresh));
    json type = *old;
    type["allowedTopologies"] = fresh.value("allowedTopologies", json::array());
    return modified(std::move(type));
  }

  void reserve(json& volume, const json& claim) {
    const json& metadata = claim["metadata"];
    volume["spec"]["claimRef"] = {{"namespace", metadata["namespace"]}, {"name", metadata["name"]}};
    if (theme_.extras && dice_.percent(50)) volume["spec"]["claimRef"]["uid"] = metadata["uid"];
    volume["status"]["phase"] = "Bound";
  }

  Draw change_volume() {
    json fresh = make_volume(dice_, theme_, dice_.volume());
    const json* old = find(key_of(fresh));
    if (old == nullptr) return put(std::move(fresh));
    json volume = *old;
    const bool reserved = volume["spec"].contains("claimRef");
    if (reserved && !theme_.extras) return std::nullopt;
    if (dice_.percent(30) || volume["metadata"].contains("deletionTimestamp")) return put(std::move(fresh));
    if (theme_.extras && dice_.percent(10)) return deleting(std::move(volume));
    if (theme_.extras && dice_.percent(40)) {
      const json::json_pointer part(dice_.pick({"/metadata/labels", "/spec/capacity"}));
      volume[part] = fresh[part];
    } else if (reserved) {
      volume["spec"].erase("claimRef");
      volume["status"]["phase"] = dice_.pick({"Available", "Available", "Released"});
    } else if (const auto claim = any("PersistentVolumeClaim")) {
      reserve(volume, *claim);
    }
    return modified(std::move(volume));
  }

  Draw change_claim() {
    const std::string name = dice_.claim();
    const char* space = dice_.space();
    json fresh = make_claim(dice_, theme_, name, space);
    const json* old = find(key_of(fresh));
    if (old == nullptr) return put(std::move(fresh));
    json claim = *old;
    const bool doomed = claim["metadata"].contains("deletionTimestamp") || claim["status"]["phase"] == "Lost";
    if (theme_.extras && (doomed || dice_.percent(20))) return put(std::move(fresh));
    if (theme_.extras && dice_.percent(8)) return deleting(std::move(claim));
    if (claim["spec"].contains("volumeName")) {
      if (!theme_.extras) return std::nullopt;
      bind_claim(claim, claim["spec"].value("volumeName", ""));
      if (dice_.percent(30)) claim["status"]["phase"] = "Lost";
    } else if (dice_.percent(40)) {
      claim["metadata"]["annotations"] = json::object();
      if (dice_.percent(70)) claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"] = dice_.node();
    } else if (theme_.extras && dice_.percent(15)) {
      claim["spec"]["volumeName"] = dice_.volume();  // The controller has yet to complete the binding.
    } else {
      const std::string volume = dice_.volume();
      const json* target = find("PersistentVolume//" + volume);
      if (!theme_.extras && (target == nullptr || !(*target)["spec"].contains("claimRef"))) return std::nullopt;
      bind_claim(claim, volume);
    }
    return modified(std::move(claim));
  }

  const World& world_;
  Theme theme_;
  Dice dice_;
};

std::string Event::key() const { return is_command() ? type : key_of(*object); }

std::string Event::line() const {
  const std::string start = R"({"type":")" + type + '"';
  if (!is_command()) return start + R"(,"object":)" + object->dump() + "}";
  return object->empty() ? start + "}" : start + "," + object->dump().substr(1);
}

std::ostream& operator<<(std::ostream& out, const Event& event) { return out << event.line() << '\n'; }

World::World(Features features, std::uint64_t seed) : features_(features), seed_(Dice(seed).roll()) {}

Story World::opening() const { return Author(*this, seed_ - 1).opening(); }

Event World::draw(std::uint64_t seed) const {
  Author author(*this, Dice(seed).roll() ^ seed_);
  while (true) {
    if (auto drawn = author.draw()) return std::move(*drawn);
  }
}

Event World::bind(const std::string& pod, const std::string& node) const {
  return bound(*live_.at("Pod/" + pod), node);
}

void World::note(const Event& event) {
  const json& object = *event.object;
  const bool asks = event.type == "ADDED" && object["kind"] == "Pod" && !object["spec"].contains("nodeName");
  just_asked_ = asks ? event.object : nullptr;
  const bool owned = object["kind"] == "PersistentVolumeClaim" && object["metadata"].contains("ownerReferences");
  just_claimed_ = event.type == "ADDED" && owned ? event.object : nullptr;
  if (event.type == "DELETED") {
    live_.erase(event.key());
  } else {
    live_[event.key()] = event.object;
  }
}

Event World::next() {
  Event drawn = draw(drawn_++);
  note(drawn);
  return drawn;
}

Story story(Features features, std::uint64_t seed, std::size_t length) {
  World world(features, seed);
  Story events = world.opening();
  for (const Event& each : events) world.note(each);
  for (std::size_t i = 0; i < length; ++i) events.push_back(world.next());
  return events;
}

Story repair(const Story& subsequence) {
  Story events;
  std::map<std::string, std::shared_ptr<const json>> live;
  for (const Event& each : subsequence) {
    if (each.is_command()) {
      events.push_back(each);
      continue;
    }
    auto& old = live[each.key()];
    const bool same = old && (*old)["metadata"]["uid"] == (*each.object)["metadata"]["uid"];
    if (old && (each.type == "DELETED" || !(same || each.replaces))) events.push_back({"DELETED", std::move(old)});
    if (each.type == "DELETED") continue;
    events.push_back({old ? "MODIFIED" : "ADDED", each.object, old && !same});
    old = each.object;
  }
  return events;
}

}  // namespace ecache::generate
