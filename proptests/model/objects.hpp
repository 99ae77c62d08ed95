// Kubernetes objects as the model sees them: plain values, with only the fields that scheduling reads.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

namespace ecache::model {

using Labels = std::map<std::string, std::string, std::less<>>;
using Names = std::set<std::string, std::less<>>;
// CPU is in thousandths and all else in whole units.
using Amounts = std::map<std::string, std::int64_t, std::less<>>;

struct Requirement {
  enum class Op : std::uint8_t { kIn, kNotIn, kExists, kDoesNotExist, kGt, kLt };
  std::string key;
  Op op = Op::kIn;
  Names values;

  bool operator==(const Requirement&) const = default;
};
// All must hold, so an empty selector matches everything. An absent one matches nothing.
using Selector = std::vector<Requirement>;

struct NodeTerm {
  Selector labels;
  Selector fields;
  bool parses = true;  // Otherwise it matches nothing.
};
using NodeTerms = std::vector<NodeTerm>;

struct Taint {
  std::string key, value, effect;
};

struct Toleration {
  Taint taint;
  bool any_value = false;
};

struct Port {
  std::string address, protocol;
  std::int64_t number = 0;
};

struct PodTerm {
  std::optional<Selector> selector;
  Names namespaces;
  std::optional<Selector> namespace_selector;
  std::string topology_key;
  std::int64_t weight = 0;  // Of a preferred term; negative for anti-affinity.

  bool operator==(const PodTerm&) const = default;
};

struct Spread {
  std::optional<Selector> selector;
  std::string topology_key;
  std::int64_t max_skew = 1;
  std::int64_t min_domains = 1;
  bool strict = false;
  bool honor_affinity = true;
  bool honor_taints = false;
};

struct Metadata {
  std::string id;  // "namespace/name", or the name alone for an object of the whole cluster.
  std::string name, space, uid, created;
  Labels labels;
  bool deleting = false;
};

struct Node : Metadata {
  bool cordoned = false;
  std::vector<Taint> taints;
  Amounts allocatable;
  Amounts images;
};

// A pod's requests in the two ways that they are counted.
struct Demand {
  Amounts real;
  Amounts padded;  // With stand-ins for missing requests (SCORE-LEAST).
};

struct Pod : Metadata {
  std::string node;
  bool finished = false;
  std::int64_t priority = 0;
  bool may_preempt = true;
  bool leaving = false;  // It is terminating because a scheduler preempted it.
  std::string started, nominated, scheduler;
  std::string owner;  // The id of its controller among the groups, if it has one.
  std::vector<std::string> gates;
  std::string unsupported;  // The message for its first field that is not modelled.
  Demand asks;              // While it is pending.
  Demand takes;             // Once it is on a node.
  std::vector<std::string> images;
  std::vector<Port> ports;
  std::vector<Toleration> tolerations;
  Selector node_selector;
  std::optional<NodeTerms> required_nodes;
  std::vector<std::pair<std::int64_t, NodeTerm>> preferred_nodes;
  std::vector<PodTerm> affinity, anti_affinity, preferred_pods;
  std::vector<Spread> spreads;
  std::vector<std::string> claims;  // Ids, each once.
  Names ephemeral;                  // The claims that it does not name.
};

struct Namespace : Metadata {};

// A Service, ReplicationController, ReplicaSet or StatefulSet. Its id is "Kind/namespace/name".
struct Group : Metadata {
  std::string kind;
  Selector selector;
};

// What a claim asks for and a volume offers.
struct Storage : Metadata {
  std::string storage_class, attributes_class, mode, phase;
  std::int64_t size = 0;
  Names access;
};

struct Claim : Storage {
  std::string volume;
  std::string controller;  // A uid.
  bool bind_completed = false;
  std::optional<std::string> selected_node;
  Selector selector;
};

struct Volume : Storage {
  std::string claim, claim_uid;
  std::optional<NodeTerms> required_nodes;
  std::string driver, handle;
  std::string plugin;  // Of an in-tree disk.
};

struct StorageClass : Metadata {
  std::string provisioner;
  std::string plugin;  // Where an in-tree one was written as the provisioner.
  bool waits = false;
  NodeTerms topologies;
};

struct CsiDriver : Metadata {
  bool tracks_capacity = false;
  bool must_be_present = false;
};

// A CSIStorageCapacity.
struct Pool : Metadata {
  std::string storage_class;
  std::optional<Selector> topology;
  std::optional<std::int64_t> capacity, maximum_size;
};

struct CsiNode : Metadata {
  Amounts limits;
  Names drivers;
  std::string migrated;  // The annotation.
};

struct Attachment : Metadata {
  std::string driver, node, volume;
};

// A PodDisruptionBudget.
struct Budget : Metadata {
  Selector selector;
  std::int64_t allowed = 0;
  Names disrupted;
};

inline constexpr const char* kDefaultScheduler = "default-scheduler";

struct PluginSet {
  Amounts enabled;  // With their weights.
  Names disabled;
};

struct Profile {
  std::map<std::string, PluginSet, std::less<>> points;
  bool packs = false;  // MostAllocated.
};

// A KubeSchedulerConfiguration. It has no name, so there is at most one.
struct Configuration : Metadata {
  std::map<std::string, Profile> profiles;
};

template <class T>
using Ref = std::shared_ptr<const T>;

// The first alternative stands for every kind that scheduling ignores.
using Object = std::variant<std::monostate, Ref<Node>, Ref<Pod>, Ref<Namespace>, Ref<Group>, Ref<Claim>, Ref<Volume>,
                            Ref<StorageClass>, Ref<CsiDriver>, Ref<CsiNode>, Ref<Attachment>, Ref<Pool>, Ref<Budget>,
                            Ref<Configuration>>;

}  // namespace ecache::model
