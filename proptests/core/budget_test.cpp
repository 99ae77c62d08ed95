// The budget counts what keys keep alive. Pods with large keys come and go, and the live heap must stay near it.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include "kube/engine.hpp"
#include "kube/files/watch.hpp"
#include "proptests/core/site.hpp"

namespace ecache::checks {
namespace {

constexpr std::size_t kBudget = 1'000'000;
constexpr int kPods = 100;

std::size_t heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// `ask_about(i)` asks a scheduler about the ith pod, and then lets go of the pod.
std::ptrdiff_t bytes_kept(const std::function<void(int)>& ask_about) {
  const std::size_t before = heap_bytes();
  for (int i = 0; i < kPods; ++i) ask_about(i);
  return static_cast<std::ptrdiff_t>(heap_bytes() - before);
}

// With room for all, the same pods must take far more, or they would prove nothing.
void expect_within_budget(const std::function<std::ptrdiff_t(const Options&)>& bytes_kept_with) {
  EXPECT_LT(bytes_kept_with({.budget = kBudget}), kBudget * 5 / 4);
  EXPECT_GT(bytes_kept_with({.budget = 1000 * kBudget}), 3 * kBudget);
}

kube::Object object_in(const std::string& json) {
  return kube::EventDecoder().decode(R"({"type": "ADDED", "object": )" + json + "}").value().object;
}

// In `spec`, "$" stands for 300 items, and in `item` for a name that no other item or pod has.
void expect_pods_within_budget(std::string_view spec, std::string_view item) {
  const auto with = [](std::string_view text, const std::string& part) {
    return std::string(text).replace(text.find('$'), 1, part);
  };
  expect_within_budget([&](const Options& options) {
    kube::Engine engine(options);
    engine.apply(object_in(R"({"kind": "Node", "metadata": {"name": "n", "labels": {"zone": "a"}}})"));
    return bytes_kept([&](int pod) {
      std::string items;
      for (int i = 0; i < 300; ++i)
        items += (i > 0 ? "," : "") + with(item, fmt::format("ip-10-0-{}-{}.eu-west-1.compute.internal", pod, i));
      const auto* start = R"({"kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [{"name": "c"}], )";
      engine.verdict(*object_in(start + with(spec, items) + "}}").pod());
    });
  });
}

// PROMISE-BOUNDED
TEST(Budget, CountsANodeAffinity) {
  expect_pods_within_budget(R"("affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
      "nodeSelectorTerms": [{"matchExpressions": [{"key": "host", "operator": "NotIn", "values": [$]}]}]}}})",
                            R"("$")");
}

TEST(Budget, CountsTolerations) {
  expect_pods_within_budget(R"("tolerations": [$])", R"({"key": "$", "operator": "Exists"})");
}

TEST(Budget, CountsTheSelectorOfAnAntiAffinity) {
  expect_pods_within_budget(R"("affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{
      "topologyKey": "zone", "labelSelector": {"matchExpressions": [{"key": "app", "operator": "In", "values": [$]}]}
      }]}})",
                            R"("$")");
}

TEST(Budget, CountsTheSelectorOfASpread) {
  expect_pods_within_budget(R"("topologySpreadConstraints": [{"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
      "topologyKey": "zone", "labelSelector": {"matchLabels": {$}}}])",
                            R"("$": "x")");
}

TEST(Budget, CountsAStringThatIsTheKeyOfAUsersRule) {
  expect_within_budget([](const Options& options) {
    Scheduler<site::Site> scheduler(options);
    scheduler.apply(site::Host{"ash", 8});
    return bytes_kept([&](int pod) { scheduler.verdict({{{}, 1, std::string(30'000, 'x') + std::to_string(pod)}}); });
  });
}

}  // namespace
}  // namespace ecache::checks
