// Stories with many nodes, or with many pods that wait.
#include "proptests/conform/stories/stage.hpp"

namespace ecache::conform {
namespace {

json replica_of(Stage& stage, json pod) {
  const std::string uid = stage.new_uid();
  pod["metadata"].update({{"name", "new-" + uid}, {"uid", uid}});
  return pod;
}

model::Verdict verdict_for(const Stage& stage, const json& pod) {
  return stage.model().verdict(*std::get<model::Ref<model::Pod>>(model::decode(pod)));
}

// One that fits somewhere, if a few draws find one.
json draw_shape(Stage& stage) {
  for (int left = 5;; --left) {
    json pod = *stage.propose_subject().object;
    if (left == 0 || !verdict_for(stage, pod).scores.empty()) return pod;
  }
}

void make_changes(Stage& stage, int count) {
  for (; count > 0; --count) {
    stage.apply(stage.propose());
    stage.publish();
  }
}

json bystander(int number, int cpus) {
  const std::string name = "idle-" + std::to_string(number);
  json node = {{"apiVersion", "v1"}, {"kind", "Node"}, {"spec", json::object()}};
  node["metadata"] = {{"name", name}, {"uid", name}, {"labels", {{generate::kHost, name}}}};
  node["status"]["allocatable"] = {{"cpu", std::to_string(cpus)}, {"memory", "64Gi"}, {"pods", "0"}};
  return node;
}

// Equal pods, which are one class, get different places in the queue.
void add_rank(Dice& dice, json& pod) {
  const int priority = dice.pick({-2'000'000'000, 0, 0, 0, 0, 5, 1'000'000'000});
  pod["spec"]["priority"] = priority;
  if (priority != 0) pod["spec"]["priorityClassName"] = "class-of-" + std::to_string(priority);
  if (dice.percent(15)) return;
  pod["metadata"]["creationTimestamp"] = dice.pick({"2026-01-01T00:00:00Z", "2026-01-01T00:00:01Z", generate::kLater});
}

}  // namespace

Story large_story(const Rules& rules, std::uint64_t seed) {
  Plot plot(rules, seed);
  plot.nodes = Dice(seed).pick({80, 80, 150, 300});
  plot.pods = plot.nodes / 3;
  if (rules.topology && Dice(~seed).percent(40)) plot.topics.insert({Topic::kSpread, Topic::kSoftSpread});
  Stage stage(plot, seed);
  const std::array shapes = {draw_shape(stage), draw_shape(stage)};
  for (const int changes : {0, 1, 1, 4, 4, 30, 1, 300, 4}) {
    make_changes(stage, changes);
    stage.story.push_back(event("ADDED", replica_of(stage, shapes[0])));
    if (changes == 0 || changes >= 30) stage.story.push_back(event("ADDED", replica_of(stage, shapes[1])));
  }
  return stage.story;
}

Story with_bystanders(const Story& events, std::uint64_t seed) {
  constexpr std::size_t kLength = 160;
  Dice dice(seed);
  const int count = dice.pick({62, 126, 254, 300});  // With the first three, the real nodes lie across a power of two.
  int cpus = 64;
  Story story;
  const auto put_all = [&](const char* type) {
    ++cpus;
    for (int i = 0; i < count; ++i) story.push_back(event(type, bystander(i, cpus)));
  };
  put_all("ADDED");
  // A flood of changes comes between one that decides and the question about it, and overflows any short list of them.
  int floods = 3;
  for (std::size_t i = 0; i < std::min(events.size(), kLength); ++i) {
    const bool follows_change = i > 40 && is_answered(events[i]) && events[i - 1].type == "MODIFIED";
    if (follows_change && floods > 0) {
      for (int told = 0; told < (floods == 1 ? 1100 : 260); told += count) put_all("MODIFIED");
      --floods;
    }
    story.push_back(events[i]);
  }
  return story;
}

Story rush_story(const Rules& rules, std::uint64_t seed) {
  Plot plot(rules, seed);
  if (Dice(seed).percent(60)) plot.topics.insert(Topic::kScarcity);
  plot.pods = 3;
  Stage stage(plot, seed);
  Dice& dice = stage.dice;
  const std::array shapes = {draw_shape(stage), draw_shape(stage), *stage.propose_subject().object};
  std::array<std::shared_ptr<const json>, 12> replicas;
  for (int step = 0; step < 130; ++step) {
    std::shared_ptr<const json>& replica = replicas[dice.below(replicas.size())];
    if (dice.percent(20)) {
      make_changes(stage, 1);
    } else if (!replica) {
      json pod = replica_of(stage, shapes[dice.below(shapes.size())]);
      add_rank(dice, pod);
      replica = stage.update(nullptr, std::make_shared<const json>(std::move(pod)));
    } else if (dice.percent(55)) {
      replica = stage.update(replica, nullptr);
    } else {
      // An edit keeps the pod's place in the queue. A new image makes it another pod, which loses that place.
      json pod = *replica;
      pod["metadata"]["labels"][dice.pick({"app", "tier"})] = dice.pick({"a", "b"});
      if (dice.percent(25)) pod["spec"]["containers"][0]["image"] = "example.com/new:" + stage.new_uid();
      replica = stage.update(replica, std::make_shared<const json>(std::move(pod)));
    }
  }
  return stage.story;
}

}  // namespace ecache::conform
