#include "proptests/conform/stories/plot.hpp"

#include <algorithm>

namespace ecache::conform {
namespace {

using enum Topic;

struct Outline {
  std::string_view rule;
  int pods;
  std::set<Topic> topics;
};

// Some fields matter only beside another, as tolerations do to spreading. So those topics come together. Rules with
// many clauses have several outlines.
const std::vector<Outline> kOutlines = {
    {"RULE-TAINTS", 1, {kTaints}},
    {"RULE-AFFINITY", 5, {kAffinity, kManyTerms}},
    {"RULE-BINDING", 0, {kBound}},
    {"RULE-RESOURCES", 4, {kScarcity, kRequests}},
    {"RULE-SPREAD", 8, {kSpread}},
    {"RULE-BINDING", 0, {kUnbound}},
    {"RULE-SELECTOR", 0, {kSelectors}},
    {"RULE-REPELLED", 3, {kRepelled, kNamespaces}},
    {"RULE-ATTACH", 4, {kAttach}},
    {"RULE-PORTS", 5, {kPorts}},
    {"SCORE-SPREAD", 8, {kSoftSpread, kTaints}},
    {"RULE-BINDING", 0, {kInTree, kBound}},
    {"SCORE-LEAST", 3, {kRequests, kResizes}},
    {"SCORE-POD-AFFINITY", 4, {kPreferredPods, kNamespaces}},
    {"RULE-BINDING", 0, {kUnbound, kStaticVolumes}},
    {"SCORE-IMAGES", 0, {kImages}},
    {"RULE-SPREAD", 8, {kSpread, kTaints}},
    {"RULE-BINDING", 0, {kCapacity, kUnbound}},
    {"RULE-ANTI-AFFINITY", 4, {kAntiAffinity, kNamespaces}},
    {"RULE-EXCLUSIVE", 2, {kExclusive}},
    {"SCORE-SPREAD", 7, {kDefaultSpread}},
    {"RULE-SPREAD", 8, {kSpread, kSelectors}},
    {"RULE-DRIVER", 1, {kDriver, kInTree, kAttach}},
    {"SCORE-NODE-AFFINITY", 0, {kPreferredNodes}},
    {"SCORE-POD-AFFINITY", 4, {kAttracted, kNamespaces}},
    {"RULE-BINDING", 0, {kUnbound, kStaticVolumes, kReservations}},
    {"RULE-AFFINITY", 4, {kAffinity, kNamespaces}},
    {"SCORE-TAINTS", 0, {kTaints}},
    {"RULE-ZONE", 0, {kBound, kUnbound}},
    {"RULE-BINDING", 2, {kEphemeral, kBound, kExclusive}},
    {"SCORE-POD-AFFINITY", 5, {kAttracted}},
    {"RULE-ATTACH", 3, {kAttach, kBound}},
    {"SCORE-BALANCED", 3, {kScarcity, kResizes}},
    {"SCORE-SPREAD", 7, {kDefaultSpread}},
    {"RULE-MESSAGE", 0, {kHolds, kSelectors, kBound}},
    {"RULE-SPREAD", 9, {kSpread, kManyTerms}},
    {"RULE-BINDING", 0, {kUnbound, kStaticVolumes, kReservations}},
    {"RULE-PORTS", 4, {kPorts, kScarcity}},
    {"RULE-MESSAGE", 0, {kHolds, kTaints}},
    {"SCORE-SPREAD", 8, {kSoftSpread, kSelectors}},
};

constexpr std::array<InTreePlugin, 5> kPlugins = {{
    {"aws-ebs", "ebs.csi.aws.com", "awsElasticBlockStore", "volumeID", "topology.ebs.csi.aws.com/zone"},
    {"gce-pd", "pd.csi.storage.gke.io", "gcePersistentDisk", "pdName", "topology.gke.io/zone"},
    {"cinder", "cinder.csi.openstack.org", "cinder", "volumeID", "topology.cinder.csi.openstack.org/zone"},
    {"azure-disk", "disk.csi.azure.com", "azureDisk", "diskURI", "topology.disk.csi.azure.com/zone"},
    {"portworx-volume", "pxd.portworx.com", "portworxVolume", "volumeID", "topology.portworx.io/zone"},
}};

}  // namespace

Plot::Plot(const Rules& allowed, std::uint64_t seed) : Rules(allowed) {
  Dice dice(seed);
  std::vector<Outline> outlines;
  for (Outline outline : kOutlines) {
    if (!extras) outline.topics.erase(kResizes);  // The rest of its outlines can do without it.
    if (std::ranges::all_of(outline.topics, [&](Topic topic) { return allows(topic); })) outlines.push_back(outline);
  }
  const Outline& outline = outlines[seed % outlines.size()];
  rule = outline.rule;
  topics = outline.topics;
  const auto second = static_cast<Topic>(dice.below(static_cast<std::size_t>(kExclusive) + 1));
  if (dice.percent(15) && allows(second)) topics.insert(second);
  nodes = rule == "RULE-MESSAGE" ? 1 : dice.pick({3, 4, 4, 5});
  if (is_about_eligibility()) nodes = 5;
  pods = std::max(outline.pods, 1);
  claims = has(kAttach) ? 4 : 2;
  plugin = kPlugins[seed / outlines.size() % kPlugins.size()];
}

bool Plot::allows(Topic topic) const {
  if (topic >= kCapacity) return volumes && csi;
  if (topic >= kAttach) return volumes && extras;
  if (topic >= kBound) return volumes;
  if (topic >= kDefaultSpread) return extras;
  return topic < kAffinity || topology;
}

bool Plot::has_any(std::initializer_list<Topic> some) const {
  return std::ranges::any_of(some, [&](Topic topic) { return has(topic); });
}

Form Plot::about(std::initializer_list<Topic> some, int share, Form form) const {
  constexpr int kRare = 3;
  if (has_any(some)) return maybe(share, std::move(form));
  form.dull = true;
  return maybe(allows(*some.begin()) ? kRare : 0, std::move(form));
}

Form Plot::only(std::initializer_list<Topic> some, int share, Form form) const {
  return maybe(has_any(some) ? share : 0, std::move(form));
}

std::string Plot::names(const std::string& stem, int count) {
  std::string choices = stem + "-1";
  for (int i = 2; i <= count; ++i) choices += "|" + stem + "-" + std::to_string(i);
  return choices;
}

}  // namespace ecache::conform
