// The parts of a Kubernetes cluster that change apart. spec/invalidation.md says which event changes which.
#pragma once

#include <cstdint>
#include <memory>
#include <ranges>
#include <vector>

#include "core/editor.hpp"
#include "core/rule.hpp"
#include "rules/objects/bag.hpp"
#include "rules/objects/budget.hpp"
#include "rules/objects/pod.hpp"
#include "rules/objects/storage.hpp"

namespace ecache::kube {

// All that one pod's rules can see of another, which is on a node.
struct Resident {
  Symbol space;
  Interned<LabelSet> labels;
  Many<Interned<PodTerm>> terms;
  bool terminating = false;
  Interned<LabelSet> space_labels;  // A copy of its namespace's, so that a count need look nothing up.

  bool operator==(const Resident&) const = default;
};

// A node's pods that look alike. It is small, since a count spends its time waiting for these to load.
struct Alike {
  std::uint64_t marks = 0;  // Of their topics, so that most can be ruled out without being looked at.
  int pods = 0;
  Interned<Resident> resident;

  bool operator==(const Alike&) const = default;
};

// One bit for a topic.
inline std::uint64_t mark_of(Topic topic) { return std::uint64_t{1} << (topic >> 26U); }

struct Allocatable {
  Compute compute;
  std::int64_t pods = 0;
  RealCompute real;  // The same as `compute`.

  bool operator==(const Allocatable&) const = default;
};

struct Requested {
  Compute compute;
  std::int64_t pods = 0;
  RealCompute real;    // The same as `compute`.
  RealCompute padded;  // With a default for each request that is left out (SCORE-LEAST).

  bool operator==(const Requested&) const = default;
};

// How a pod comes to use a claim.
enum class Use : std::uint8_t { kNamed, kEphemeral, kNominated };

// From the Node.
struct Labels : NodeFacet<Interned<LabelSet>> {};
struct Taints : NodeFacet<Many<Taint>> {};
struct Cordoned : NodeFacet<bool> {};
struct Capacity : NumbersFacet<Allocatable> {};
struct OtherCapacity : NodeFacet<Interned<Amounts>> {};
struct Images : NodeFacet<Many<Image>, true> {};  // Its topics are their names.

// The core lists each node's pods by their base type.
inline auto whole(const core::PodList& pods) {
  return std::views::transform(pods, [](const auto& pod) -> const Pod& { return static_cast<const Pod&>(*pod); });
}

// From the pods on the node.
struct Pods : NodeFacet<std::vector<Alike>, true> {};  // Its topics are a pod's labels, and its terms' families.
struct NodeClaims : NodeFacet<Bag<Symbol>> {};
struct Usage : NumbersFacet<Requested> {};
struct OtherUsage : NodeFacet<Amounts> {};
struct Ports : NodeFacet<std::vector<Port>> {};  // In order.

// From the node's CSINode and VolumeAttachments.
struct CsiNodes : NodeFacet<Interned<CsiNode>> {};
struct Attached : NodeFacet<Bag<Attachment>> {};

// Objects, by name. Those in a namespace are "namespace/name", and owners "Kind/namespace/name".
struct Namespaces : ClusterFacet<Symbol, Interned<LabelSet>> {};
struct Services : ClusterFacet<Symbol, Interned<PodTerm>> {};  // Each as a term that covers its pods.
struct Owners : ClusterFacet<Symbol, Selector> {};
struct Claims : ClusterFacet<Symbol, Claim> {};
struct Volumes : ClusterFacet<Symbol, Interned<Volume>> {};
struct StorageClasses : ClusterFacet<Symbol, StorageClass> {};
struct CsiDrivers : ClusterFacet<Symbol, CsiDriver> {};
struct Attachments : ClusterFacet<Symbol, Attachment> {};
struct NamedBudgets : ClusterFacet<Symbol, Interned<Budget>> {};

// Indexes.
struct Budgets : ClusterFacet<Topic, Bag<Interned<Budget>>> {};  // By budget_anchor().
struct AnyBudgets : ClusterFacet<NoKey, Bag<NoKey>> {};
struct HeldPriorities : ClusterFacet<std::int32_t, Bag<NoKey>> {};        // This and the next only if pods may preempt.
struct PriorityTree : ClusterFacet<std::uint64_t, Bag<std::int32_t>> {};  // See priorities.hpp.
struct PodIndex : IndexFacet {};
struct ImageIndex : IndexFacet {};
struct LiveTerms : ClusterFacet<Topic, Bag<Interned<PodTerm>>> {};  // Services and placed pods' families, by anchor.
struct LiveExemptions : ClusterFacet<Topic, Bag<NoKey>> {};  // Whether a placed pod's term has it, by exemption_in().
struct Sharers : ClusterFacet<Symbol, int> {};  // How many claims name a volume, or how many volumes have a handle.
struct HeldImages : ClusterFacet<Symbol, Bag<NoKey>> {};
struct UsedClaims : ClusterFacet<Symbol, Bag<Use>> {};        // By pods on nodes that are present, and by nominees.
struct Choices : ClusterFacet<Symbol, Bag<Choice>> {};        // By claim: claimRefs and assumptions.
struct Chosen : ClusterFacet<Symbol, Bag<Symbol>> {};         // By volume: the claims assumed to get it.
struct VolumeAnchors : ClusterFacet<Symbol, Bag<Symbol>> {};  // By class: the label keys of its shelves.
struct FreeVolumes : ClusterFacet<Topic, std::vector<Interned<Volume>>> {};  // By shelf(), smallest first.

// Where a class's free volumes and pools are listed: under a label that each node they reach has, or under the empty
// label.
inline Topic shelf(const Symbol& storage_class, const Label& label) {
  return topic_of(mix(storage_class.hash(), label.topic()));
}

inline Topic exemption_in(const Interned<PodTerm>& family, const Exemption& exemption) {
  return topic_of(mix(family.hash(), hash_of(exemption)));
}

using Facets =
    List<Labels, Taints, Cordoned, Capacity, OtherCapacity, Images, Pods, NodeClaims, Usage, OtherUsage, Ports,
         CsiNodes, Attached, Namespaces, Owners, Claims, Volumes, StorageClasses, CsiDrivers, Attachments, PodIndex,
         ImageIndex, Services, LiveTerms, LiveExemptions, Sharers, HeldImages, UsedClaims, Choices, Chosen,
         VolumeAnchors, FreeVolumes, NamedBudgets, Budgets, AnyBudgets, HeldPriorities, PriorityTree>;
using Edit = Editor<Facets>;

}  // namespace ecache::kube
