// SCORE-IMAGES: prefer a node that holds the pod's images, the more so the more nodes do.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "rules/scores/percent.hpp"
#include "rules/topology.hpp"

namespace ecache::kube {

// A tally, so that a node that joins or pulls an image changes a figure and not every node's result.
struct ImageTally {
  using Key = Symbol;
  using Topology = ByLabel;
  using Index = ImageIndex;
  using Eligibility = EveryNode;
  static constexpr std::array kOptional{"Index", "Eligibility", "topics"};

  static std::vector<Topic> topics(const Key& image) { return {topic_of(image.hash())}; }

  // One more than its size, so that a node counts as holding it even if it is empty.
  static std::int64_t count(const Key& image, View<Images> node) {
    const std::vector<Image>& held = *node.get<Images>();
    const auto found = std::ranges::find(held, image, &Image::name);
    return found == held.end() ? 0 : found->size + 1;
  }
};

struct ImageLocality {
  static constexpr auto kName = "ImageLocality";
  static constexpr int kWeight = 1;
  using Tally = ImageTally;

  struct Term {
    Tally::Key tally;
    ByLabel::Key topology;
    std::size_t containers;  // Of the pod.

    bool operator==(const Term&) const = default;
  };
  using Key = std::vector<Term>;

  static Key key(const Pod& pod, View<HeldImages> cluster) {
    Key terms;
    for (const Symbol& image : *pod.images) {
      if (!cluster.get<HeldImages>(image).empty())
        terms.push_back({image, {kHostname, ByLabel::Mode::kEachAlone}, pod.images->size()});
    }
    return terms;
  }

  // The share of the nodes that hold the image.
  static double figure(const Term& /*term*/, const auto& totals) {
    return totals.occupied_domains() / std::max(static_cast<double>(totals.nodes()), 1.0);
  }

  static double score(double share, Place<std::int64_t> node) {
    const double size = std::max(static_cast<double>(node.sum) - 1, 0.0);
    return std::trunc(size * share);
  }

  static std::uint8_t raw(const Key& terms, double bytes) {
    constexpr double kMiB = 1 << 20, kLow = 23 * kMiB;
    const double high = 1000 * kMiB * static_cast<double>(terms[0].containers);
    return percent(std::min(std::max(bytes, kLow), high) - kLow, high - kLow);
  }
};

}  // namespace ecache::kube
