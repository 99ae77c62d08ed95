// The benchmarks of the engine that ships.
#include <fmt/core.h>

#include "stress/bench/harness.hpp"
#include "stress/bench/ours.hpp"

namespace ecache::bench {
namespace {

void add_on_and_off(const std::string& name, const Lazy<Workload>& workload) {
  add(name + "/on", [=] { return schedule(workload()); });
  // With the cache off, each pod looks up its volumes once for every node. That takes seconds, so it runs once.
  const bool has_volumes = name.ends_with("stateful") || name.ends_with("bound") || name.ends_with("local");
  add(name + "/off", [=] { return schedule(workload(), {.cache = false}); }, has_volumes ? 1 : 3);
}

void add_workload(const std::string& name) {
  const Lazy<Workload> whole = from_files({name + ".json"});
  add_on_and_off("whole/" + name, whole);
  for (const unsigned threads : thread_counts()) {
    add(fmt::format("workers/{}/{}", name, threads), [=] { return schedule(whole(), {}, threads); }, 3);
  }
  if (name == "basic" || name == "anti-affinity" || name == "spread") {
    add_on_and_off("crowded/" + name, from_files({name + ".json", "running.json"}));
    add("churn/" + name, [=] { return schedule_with_churn(whole()); });
  }
}

void add_fleet() {
  const Lazy<Workload> fleet = from_files({"fleet.json"});
  add("between/nothing", [=] { return schedule(fleet()); }, 3);
  for (const std::string what : {"nodes", "pods"}) {
    const Lazy<Events> events = events_in("fleet-" + what + ".jsonl");
    add("between/" + what, [=] { return schedule_between(fleet(), events()); }, 3);
  }

  add("verdict", [=] { return verdicts(fleet()); }, 3);
  const Lazy<Events> traffic = events_in("fleet-traffic.jsonl");
  const auto add_readers = [&](unsigned readers) {
    add(fmt::format("readers/{}", readers), [=] { return verdicts(fleet(), traffic(), readers); }, 3);
  };
  add_readers(1);
  for (const unsigned readers : thread_counts()) add_readers(readers);
}

void add_events() {
  const Lazy<Workload> unique = from_files({"unique.json"}), hopeless = from_files({"nodes.json", "hopeless.json"});
  const auto add_engine = [&](const std::string& name, const auto& make) {
    add("event/" + name, [=, engine = lazy(make)] { return apply_events(*engine(), unique()); });
  };
  add_engine("none", [=] { return with_cached_classes({unique().cluster, {}}); });
  add_engine("cached", [=] { return with_cached_classes(unique()); });
  add_engine("parked", [=] { return with_parked_classes(hopeless()); });
}

void add_parking() {
  const std::map<std::string, Lazy<Workload>> parts{
      {"parked", from_files({"nodes.json", "parked.json"})},
      {"fitting", from_files({"nodes.json", "fitting.json"})},
      {"together", from_files({"nodes.json", "parked.json", "fitting.json"})}};
  for (const auto& part : parts) add("parking/" + part.first, [=] { return schedule(part.second()); });
}

void add_reading(const std::string& file) {
  add("read/" + file, [=] { return read_objects(file); });
}

}  // namespace

void add_benchmarks(const std::vector<std::string>& workloads, std::size_t /*prefix*/) {
  for (const std::string& name : workloads) {
    add_workload(name);
    add_reading(name + ".json");
  }
  for (const char* file : {"fat.json", "mixed.yaml", "fat.yaml"}) add_reading(file);
  add_fleet();
  add_events();
  add_parking();
}

}  // namespace ecache::bench
