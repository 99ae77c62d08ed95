// What the feature `preemption` adds to objects.
#include "proptests/generate/parts.hpp"

namespace ecache::generate {

// Few priorities, so that ties are common. The extremes are there for the sum in PREEMPT-NODE.
void add_priority(Dice& dice, json& pod) {
  const int priority = dice.pick({-2'147'483'647 - 1, -1, 0, 0, 0, 1, 1, 1, 5, 5, 10, 10, 1'000'000'000});
  json& spec = pod["spec"];
  spec["priority"] = priority;
  spec["priorityClassName"] = "class-of-" + std::to_string(priority);
  spec["preemptionPolicy"] = dice.percent(8) ? "Never" : "PreemptLowerPriority";
}

// Or takes it away.
void add_nomination(Dice& dice, json& pod, const std::string& node) {
  pod["status"].erase("nominatedNodeName");
  if (dice.percent(80)) pod["status"]["nominatedNodeName"] = dice.percent(90) ? node : dice.node();
}

void start_on(Dice& dice, json& pod, const std::string& node) {
  pod["spec"].erase("schedulingGates");
  pod["spec"]["nodeName"] = node;
  if (dice.percent(75))
    pod["status"]["startTime"] = dice.pick({"2026-01-01T01:00:00Z", "2026-01-01T02:00:00Z", kLater});
  if (dice.percent(8)) pod["metadata"].erase("labels");  // No budget covers such a pod.
}

// Mostly the condition that PREEMPT-WAIT waits for, and otherwise a near miss.
void add_disruption(Dice& dice, json& pod) {
  const json condition = {{"type", "DisruptionTarget"},
                          {"status", dice.percent(90) ? "True" : "False"},
                          {"reason", dice.percent(85) ? "PreemptionByScheduler" : "EvictionByEvictionAPI"}};
  pod["status"]["conditions"] = list(condition);
}

json make_budget(Dice& dice) {
  const std::string name = dice.numbered("budget", 3);
  const char* space = dice.space();
  json budget = object(dice, "policy/v1", "PodDisruptionBudget", name, space);
  json& spec = budget["spec"] = {{"maxUnavailable", 2}};
  if (dice.percent(55)) {
    spec["selector"]["matchLabels"]["app"] = dice.app();
  } else if (dice.percent(75)) {
    spec["selector"]["matchExpressions"] = list(requirement("app", "NotIn", list(dice.pick({"db", "queue"}))));
  } else if (dice.percent(50)) {
    spec["selector"] = json::object();
  }
  budget["status"]["disruptionsAllowed"] = dice.pick({0, 0, 1, 1, 2});
  if (dice.percent(30)) budget["status"]["disruptedPods"][dice.numbered("pod", 9)] = kLater;
  return budget;
}

}  // namespace ecache::generate
