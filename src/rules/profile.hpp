// kube-scheduler's rules. To add one, write its file and list it here. plugins.cpp says which a configuration turns
// off.
#pragma once

#include "core/preemption.hpp"
#include "rules/events.hpp"
#include "rules/filters/affinity.hpp"
#include "rules/filters/anti_affinity.hpp"
#include "rules/filters/attach.hpp"
#include "rules/filters/avoided.hpp"
#include "rules/filters/binding.hpp"
#include "rules/filters/claims.hpp"
#include "rules/filters/cordon.hpp"
#include "rules/filters/driver.hpp"
#include "rules/filters/exclusive.hpp"
#include "rules/filters/hold.hpp"
#include "rules/filters/pinned.hpp"
#include "rules/filters/ports.hpp"
#include "rules/filters/resources.hpp"
#include "rules/filters/selector.hpp"
#include "rules/filters/spread.hpp"
#include "rules/filters/taints.hpp"
#include "rules/filters/zone.hpp"
#include "rules/preemption.hpp"
#include "rules/scores/balanced.hpp"
#include "rules/scores/images.hpp"
#include "rules/scores/least.hpp"
#include "rules/scores/most.hpp"
#include "rules/scores/node_affinity.hpp"
#include "rules/scores/pod_affinity.hpp"
#include "rules/scores/spread.hpp"
#include "rules/scores/taints.hpp"

namespace ecache::kube {

struct Profile {
  using Pod = kube::Pod;
  using Facets = kube::Facets;

  // A node reports the first that refuses it.
  using Filters = List<Hold, PinnedToNone, UsableClaims, Pinned, Cordon, Tolerance, NodeSelector, HostPorts, Resources,
                       OtherResources, Exclusive, DriverInstalled, AttachLimits, Binding, VolumeZone, Spread, Affinity,
                       AntiAffinity, Repelled, Avoided>;
  using Scores = List<LeastAllocated, MostAllocated, Balanced, ImageLocality, FewestTaints, PreferredNodes,
                      PreferredPods, EvenSpread>;

  using Preemption = DefaultPreemption;
  static constexpr std::array kOptional{"Reservation", "Preemption", "nominate", "weights"};

  static constexpr auto& move = move_pod;
  static constexpr auto& nominate = count_nominee;
  static const std::vector<int>& weights(const Pod& pod) { return pod.plugins->weights; }

  // A pod is assumed together with its volumes.
  using Reservation = std::vector<Choice>;

  static Reservation reserve(Edit& edit, const Pod& pod, Slot node);
  static void release(Edit& edit, const Reservation& choices) { hold_choices(edit, choices, -1); }
};

}  // namespace ecache::kube

// These are compiled once, in profile.cpp.
extern template class ecache::core::Keys<ecache::kube::Profile>;
extern template class ecache::core::NomineeRefusals<ecache::kube::Profile>;
extern template class ecache::core::Victims<ecache::kube::Profile>;
