#include "proptests/conform/shrink.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

namespace ecache::conform {
namespace {

using generate::Event;
using generate::Story;
using nlohmann::json;
using Fails = std::function<bool(const Story&)>;

// An object is still valid without any of these.
constexpr std::array kOptionalFields = {"/spec/affinity",
                                        "/spec/affinity/nodeAffinity",
                                        "/spec/affinity/podAffinity",
                                        "/spec/affinity/podAntiAffinity",
                                        "/spec/topologySpreadConstraints",
                                        "/spec/tolerations",
                                        "/spec/nodeSelector",
                                        "/spec/volumes",
                                        "/spec/initContainers",
                                        "/spec/containers/1",
                                        "/spec/containers/0/resources",
                                        "/spec/containers/0/ports",
                                        "/spec/taints",
                                        "/spec/unschedulable",
                                        "/status/images",
                                        "/status/nominatedNodeName",
                                        "/status/startTime",
                                        "/metadata/ownerReferences"};

bool try_without(Story& story, const Fails& fails, const std::function<bool(std::size_t)>& dropped) {
  Story rest;
  for (std::size_t i = 0; i < story.size(); ++i) {
    if (!dropped(i)) rest.push_back(story[i]);
  }
  rest = repair(rest);
  if (rest.size() >= story.size() || !fails(rest)) return false;
  story = std::move(rest);
  return true;
}

std::set<std::string> keys(const Story& story) {
  std::set<std::string> all;
  for (const Event& event : story) all.insert(event.key());
  return all;
}

void drop_events(Story& story, const Fails& fails) {
  for (std::size_t size = story.size() / 2; size > 0; size /= 2) {
    for (std::size_t start = 0; start < story.size();) {
      if (!try_without(story, fails, [&](std::size_t i) { return i >= start && i < start + size; })) start += size;
    }
  }
  for (const std::string& key : keys(story)) {
    try_without(story, fails, [&](std::size_t i) { return story[i].key() == key; });
  }
}

// The field goes from every version of each object whose key starts with `key`, so that its updates stay valid.
void drop_field(Story& story, const Fails& fails, const std::string& key, const char* field) {
  const json patch = json::array({{{"op", "remove"}, {"path", field}}});
  Story plainer = story;
  bool changed = false;
  for (Event& event : plainer) {
    if (!event.key().starts_with(key) || !event.object->contains(json::json_pointer(field))) continue;
    event.object = std::make_shared<const json>(event.object->patch(patch));
    changed = true;
  }
  if (changed && fails(plainer)) story = std::move(plainer);
}

}  // namespace

Story shrink(Story story, const Fails& fails) {
  for (std::size_t before = story.size() + 1; story.size() < before;) {
    before = story.size();
    drop_events(story, fails);
    std::set<std::string> targets = keys(story);
    targets.insert("");  // All at once comes first: pods may have to stay equal.
    for (const std::string& key : targets) {
      for (const char* field : kOptionalFields) drop_field(story, fails, key, field);
    }
  }
  return story;
}

}  // namespace ecache::conform
