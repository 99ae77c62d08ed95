// What the generators' files share: dice, the vocabulary of a tiny cluster, and the makers of objects.
#pragma once

#include <nlohmann/json.hpp>

#include "proptests/generate/generate.hpp"

namespace ecache::generate {

using nlohmann::json;

inline constexpr const char* kHost = "kubernetes.io/hostname";
inline constexpr const char* kZone = "topology.kubernetes.io/zone";
inline constexpr const char* kOldZone = "failure-domain.beta.kubernetes.io/zone";
inline constexpr const char* kRack = "example.com/rack";
inline constexpr const char* kGpu = "example.com/gpu";
inline constexpr const char* kDriver = "csi.example.com";
inline constexpr const char* kOtherDriver = "disk.example.com";
inline constexpr const char* kRegion = "topology.kubernetes.io/region";
inline constexpr const char* kEbs = "ebs.csi.aws.com";
inline constexpr const char* kEbsZone = "topology.ebs.csi.aws.com/zone";
inline constexpr const char* kLater = "2026-01-02T00:00:00Z";

// SplitMix64, which costs nothing to seed. C++ leaves the order of a call's arguments open, so roll at most once
// among them (or inside braces), or a seed would tell different stories under different compilers.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t roll() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }
  int below(std::size_t bound) { return static_cast<int>(roll() % bound); }
  bool percent(int share) { return below(100) < share; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::string numbered(const std::string& stem, int count) { return stem + "-" + std::to_string(1 + below(count)); }
  std::string node() { return numbered("node", 5); }
  std::string claim() { return numbered("data", 3); }
  std::string volume() { return numbered("pv", 5); }
  const char* space() { return pick({"default", "default", "default", "shop"}); }
  const char* app() { return pick({"web", "web", "db", "cache"}); }
  const char* scheduler() { return pick({"default-scheduler", "packer", "other"}); }
  const char* zone() { return pick({"a", "a", "b", "b", "c"}); }

 private:
  std::uint64_t state_;
};

// What one world dwells on. With everything at once, the first filters would hide the later ones.
struct Theme : Features {
  Theme(Features allowed, std::uint64_t seed);

  int fuss = 0;  // The percentage of nodes and pods that have each local constraint.
  bool crowded = false;
  // With preemption, what pods compete for if the cluster is not crowded.
  bool scarce_ports = false, scarce_disks = false, scarce_domains = false;
  int nodes = 5, pods = 8, claims = 3;  // How many names there are in each namespace.
};

template <class... Items>
json list(Items&&... items) {
  json all = json::array();
  (all.push_back(std::forward<Items>(items)), ...);
  return all;
}

template <class Make>
json one_or_two(Dice& dice, Make make) {
  json all = list(make());
  if (dice.percent(30)) all.push_back(make());
  return all;
}

// cluster.cpp
json object(Dice& dice, const char* version, const char* kind, const std::string& name, const char* space = nullptr);
json requirement(const std::string& key, const char* op, const json& values = {});
json make_node(Dice& dice, const Theme& theme, const std::string& name);
json make_namespace(Dice& dice, const std::string& name);
json make_group(Dice& dice);
json make_class(Dice& dice, const Theme& theme, const std::string& name);
json make_volume(Dice& dice, const Theme& theme, const std::string& name);
json make_claim(Dice& dice, const Theme& theme, const std::string& name, const char* space);
json make_csi_node(Dice& dice, const Theme& theme, const std::string& name);
json make_csi_object(Dice& dice, const Theme& theme);
json make_csi_driver(Dice& dice, const Theme& theme, const char* name);
json make_pool(Dice& dice, const std::string& name);
json make_ephemeral_claim(Dice& dice, const Theme& theme, const json& pod);

// pods.cpp
json make_pod(Dice& dice, const Theme& theme, std::uint64_t shapes);
json make_twin(Dice& dice, const Theme& theme, json pod);
json make_ephemeral_volume();
json make_toleration(Dice& dice);

// preemption.cpp
void add_priority(Dice& dice, json& pod);
void add_nomination(Dice& dice, json& pod, const std::string& node);
void start_on(Dice& dice, json& pod, const std::string& node);
void add_disruption(Dice& dice, json& pod);
json make_budget(Dice& dice);

}  // namespace ecache::generate
