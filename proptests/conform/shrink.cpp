#include "proptests/conform/shrink.hpp"

#include <algorithm>
#include <chrono>
#include <set>

#include "proptests/conform/stories/events.hpp"

namespace ecache::conform {
namespace {

using Words = std::set<std::string, std::less<>>;

// An object is still valid without a field of one of these names, and needs no feature that it did not need before.
const Words kSmallOptional = {"affinity", "nodeSelector", "topologySpreadConstraints", "volumes"};
const Words kOptional = {"affinity",
                         "nodeSelector",
                         "topologySpreadConstraints",
                         "volumes",
                         "nodeAffinity",
                         "podAffinity",
                         "podAntiAffinity",
                         "requiredDuringSchedulingIgnoredDuringExecution",
                         "preferredDuringSchedulingIgnoredDuringExecution",
                         "namespaces",
                         "namespaceSelector",
                         "minDomains",
                         "nodeTaintsPolicy",
                         "nodeAffinityPolicy",
                         "tolerations",
                         "initContainers",
                         "ports",
                         "overhead",
                         "hostNetwork",
                         "containerStatuses",
                         "initContainerStatuses",
                         "conditions",
                         "taints",
                         "unschedulable",
                         "images",
                         "nominatedNodeName",
                         "startTime",
                         "ownerReferences",
                         "allowedTopologies"};
// So it is without one item of such a list, if another remains.
const Words kLists = {"containers",
                      "initContainers",
                      "tolerations",
                      "taints",
                      "volumes",
                      "topologySpreadConstraints",
                      "nodeSelectorTerms",
                      "matchExpressions",
                      "requiredDuringSchedulingIgnoredDuringExecution",
                      "preferredDuringSchedulingIgnoredDuringExecution"};

class Deadline {
 public:
  explicit Deadline(double seconds) : allowed_(seconds) {}

  [[nodiscard]] bool passed() const { return std::chrono::steady_clock::now() - start_ >= allowed_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::duration<double> allowed_;
};

// Offers the items without each half, then without each quarter, and so on. `adopt` replaces `items` and returns true,
// or else returns false.
template <class Item>
void drop_runs(const std::vector<Item>& items, const Deadline& deadline, const auto& adopt) {
  for (std::size_t size = items.size() / 2; size > 0; size /= 2) {
    for (std::size_t start = 0; start < items.size() && !deadline.passed();) {
      std::vector<Item> rest = items;
      rest.erase(rest.begin() + start, rest.begin() + std::min(start + size, rest.size()));
      if (!adopt(rest)) start += size;
    }
  }
}

// As JSON pointers, each before those inside it.
void find_spare_fields(const json& value, const json::json_pointer& path, bool small, Words& spare) {
  if (!value.is_structured()) return;
  const bool has_spare_items = !small && value.is_array() && value.size() > 1 && kLists.contains(path.back());
  for (const auto& [name, part] : value.items()) {
    const bool is_request = name == "resources" && path.to_string().starts_with("/spec/containers/");
    const bool is_optional = small ? kSmallOptional.contains(name) : kOptional.contains(name) || is_request;
    if (is_optional || has_spare_items) spare.insert((path / name).to_string());
    find_spare_fields(part, path / name, small, spare);
  }
}

class Shrinker {
 public:
  Shrinker(Story story, std::function<bool(const Story&)> fails, double seconds, bool small)
      : story_(std::move(story)), fails_(std::move(fails)), small_(small), deadline_(seconds) {}

  Story shrink() {
    for (std::size_t before = story_.size() + 1; story_.size() < before;) {
      before = story_.size();
      drop_objects();
      drop_runs(story_, deadline_, [&](const Story& rest) { return adopt_shorter(rest); });
      drop_fields("");  // All at once comes first: pods may have to stay equal.
      for (const std::string& key : keys()) drop_fields(key);
    }
    return story_;
  }

 private:
  bool adopt(const Story& plainer) {
    if (deadline_.passed() || plainer.empty() || !fails_(plainer)) return false;
    story_ = plainer;
    return true;
  }

  bool adopt_shorter(const Story& rest) {
    const Story valid = repair(rest);
    return valid.size() < story_.size() && adopt(valid);
  }

  [[nodiscard]] std::vector<std::string> keys() const {
    Words all;
    for (const Event& each : story_) all.insert(each.key());
    return {all.begin(), all.end()};
  }

  // Each with all its events.
  void drop_objects() {
    std::vector<std::string> kept = keys();
    drop_runs(kept, deadline_, [&](const std::vector<std::string>& fewer) {
      Story rest = story_;
      std::erase_if(rest, [&](const Event& each) { return !std::ranges::binary_search(fewer, each.key()); });
      if (!adopt_shorter(rest)) return false;
      kept = fewer;
      return true;
    });
  }

  [[nodiscard]] Words spare_fields(const Event& of) const {
    Words spare;
    find_spare_fields(*of.object, json::json_pointer(), small_, spare);
    return spare;
  }

  // A field goes from every version of the object, so that its updates stay valid. The key "" stands for all objects.
  void drop_fields(const std::string& key) {
    const auto chosen = [&](const Event& each) { return key.empty() || each.key() == key; };
    Words fields;
    for (const Event& each : story_) {
      if (!deadline_.passed() && chosen(each)) fields.merge(spare_fields(each));
    }
    for (const std::string& field : fields) {
      if (deadline_.passed()) return;
      const json patch = json::array({{{"op", "remove"}, {"path", field}}});
      Story plainer = story_;
      bool changed = false;
      for (Event& each : plainer) {
        if (!chosen(each) || !spare_fields(each).contains(field)) continue;
        each.object = std::make_shared<const json>(each.object->patch(patch));
        changed = true;
      }
      if (changed) adopt(plainer);
    }
  }

  Story story_;
  std::function<bool(const Story&)> fails_;
  bool small_;
  Deadline deadline_;
};

}  // namespace

Story shrink(Story story, const std::function<bool(const Story&)>& fails, double seconds, bool small) {
  return Shrinker(std::move(story), fails, seconds, small).shrink();
}

std::vector<std::string> shrink_lines(std::vector<std::string> lines,
                                      const std::function<bool(const std::vector<std::string>&)>& fails,
                                      double seconds) {
  const Deadline deadline(seconds);
  for (std::size_t before = lines.size() + 1; lines.size() < before;) {
    before = lines.size();
    drop_runs(lines, deadline, [&](const std::vector<std::string>& rest) {
      if (rest.empty() || !fails(rest)) return false;
      lines = rest;
      return true;
    });
  }
  return lines;
}

}  // namespace ecache::conform
