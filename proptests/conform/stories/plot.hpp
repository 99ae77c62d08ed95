// What one story is about. With every rule at once, the first filters would hide the later ones.
#pragma once

#include <algorithm>
#include <set>

#include "proptests/conform/stories/form.hpp"
#include "proptests/conform/stories/stories.hpp"

namespace ecache::conform {

// In the order of the features that they need.
enum class Topic : std::uint8_t {
  // local
  kTaints,
  kSelectors,
  kPreferredNodes,
  kPorts,
  kRequests,
  kScarcity,
  kImages,
  // topology. The terms of kRepelled and kAttracted are those of placed pods.
  kAffinity,
  kAntiAffinity,
  kRepelled,
  kPreferredPods,
  kAttracted,
  kNamespaces,
  kSpread,
  kSoftSpread,
  kManyTerms,
  // extras
  kDefaultSpread,
  kResizes,
  kHolds,
  // volumes
  kBound,
  kUnbound,
  kStaticVolumes,
  kReservations,
  kExclusive,
  // volumes and extras
  kAttach,
  // volumes and csi
  kCapacity,
  kInTree,
  kDriver,
  kEphemeral,
};

struct InTreePlugin {
  const char *name, *driver, *source, *disk, *zone_label;
};

struct Plot : Rules {
  // Seeds in a row go through all the plots that the rules allow.
  Plot(const Rules& allowed, std::uint64_t seed);

  [[nodiscard]] bool allows(Topic topic) const;
  [[nodiscard]] bool has(Topic topic) const { return topics.contains(topic); }
  [[nodiscard]] bool has_any(std::initializer_list<Topic> some) const;
  [[nodiscard]] bool is_about_score() const { return rule.starts_with("SCORE-"); }
  [[nodiscard]] bool is_about_eligibility() const {
    return has_any({Topic::kSpread, Topic::kSoftSpread}) && has_any({Topic::kTaints, Topic::kSelectors});
  }
  [[nodiscard]] bool has_claims() const { return *topics.rbegin() >= Topic::kBound; }

  // An optional field that has this share if the story has one of the topics. Otherwise it is rare and dull.
  [[nodiscard]] Form about(std::initializer_list<Topic> some, int share, Form form) const;
  // One that is absent unless the story has one of the topics.
  [[nodiscard]] Form only(std::initializer_list<Topic> some, int share, Form form) const;
  // One that is absent without the feature `extras`, or is always there without it.
  [[nodiscard]] Form extra(int share, Form form) const { return maybe(extras ? share : 0, std::move(form)); }
  [[nodiscard]] Form extra_if_absent(int share, Form form) const {
    return maybe(extras ? share : 100, std::move(form));
  }
  // More choices, with `extras`.
  [[nodiscard]] std::string and_extra(const std::string& usual, const char* more) const {
    return extras ? usual + "|" + more : usual;
  }
  [[nodiscard]] int volume_count() const { return std::max(claims, 3); }
  [[nodiscard]] std::string node_names() const { return names("node", nodes); }
  [[nodiscard]] std::string claim_names() const { return names("data", claims); }
  [[nodiscard]] std::string volume_names() const { return names("pv", volume_count()); }
  static std::string names(const std::string& stem, int count);

  std::string_view rule;  // The ID of the one that it tries to make decide.
  std::set<Topic> topics;
  int nodes = 0, pods = 0, claims = 0;  // How many names there are.
  InTreePlugin plugin{};                // The one that its in-tree disks have.
};

}  // namespace ecache::conform
