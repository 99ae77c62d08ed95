#include <fmt/format.h>
#include <unistd.h>

#include <set>
#include <span>

#include "cli/simulation.hpp"
#include "kube/text.hpp"

namespace ecache::cli {
namespace {

struct Row {
  kube::PodPtr pod;
  std::string node, message;
  std::vector<std::string> victims{};
};

// A line on the terminal, once a run has gone on long enough for someone to wonder.
class Progress {
 public:
  void count_placement() {
    ++placed_;
    if (!terminal_ || watch_.seconds() < next_) return;
    next_ = watch_.seconds() + 0.1;
    fmt::print(stderr, "\rplaced {} pods", placed_);
  }
  void clear() const {
    if (next_ > kQuietSeconds) fmt::print(stderr, "\r\033[K");
  }

 private:
  static constexpr double kQuietSeconds = 0.5;
  std::size_t placed_ = 0;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  Stopwatch watch_;
  double next_ = kQuietSeconds;
};

Row placed_row(Simulation::Placement placement) {
  Row row{std::move(placement.pod), std::move(placement.node), {}};
  for (const kube::PodPtr& victim : placement.victims) row.victims.push_back(victim->name);
  return row;
}

// Each with the message of the final state, which is worked out once for each class.
std::vector<Row> pending_rows(Simulation& simulation) {
  kube::Engine& engine = simulation.engine();
  std::vector<kube::PodPtr> pods;
  for (const Pending<kube::Pod>& pending : engine.pending()) pods.push_back(pending.pod);
  const std::vector<std::size_t> classes = engine.classes(pods);
  std::vector<std::string> messages;
  std::vector<Row> rows;
  for (std::size_t i = 0; i < pods.size(); ++i) {
    const kube::Pod& pod = *pods[i];
    if (classes[i] == messages.size()) messages.push_back(kube::message(pod, engine.verdict(pod).refusal.value()));
    rows.push_back({simulation.original(pods[i]), {}, messages[classes[i]]});
  }
  return rows;
}

std::string as_json(const std::vector<Row>& rows) {
  std::string out;
  for (const Row& row : rows) {
    kube::append_json_string(out += R"({"pod":)", row.pod->name);
    out += row.node.empty() ? R"(,"node":null,"message":)" : R"(,"node":)";
    kube::append_json_string(out, row.node.empty() ? row.message : row.node);
    if (!row.victims.empty()) out += R"(,"victims":)" + json_list(row.victims);
    out += "}\n";
  }
  return out;
}

std::string as_table(const std::vector<Row>& rows, std::size_t placed, std::size_t classes) {
  if (rows.empty()) return "No pod is pending.\n";
  std::size_t width = 0;
  for (const Row& row : rows) width = std::max(width, std::min<std::size_t>(row.pod->name.size(), 100));
  std::string out = fmt::format("{:{}}  NODE\n", "POD", width);
  std::size_t evicted = 0;
  for (const Row& row : rows) {
    std::string outcome = row.node.empty() ? "(pending) " + row.message : row.node;
    if (!row.victims.empty()) outcome += fmt::format(" (evicts {})", fmt::join(row.victims, ", "));
    out += fmt::format("{:{}}  {}\n", kube::printable(row.pod->name), width, kube::printable(outcome));
    evicted += row.victims.size();
  }
  out += fmt::format("\nPlaced {} of {} in {}. Work saved: {} ({}%) can reuse an equal pod's answers.\n", placed,
                     counted(rows.size(), "pod", "pods"), counted(classes, "class", "classes"),
                     counted(rows.size() - classes, "pod", "pods"), 100 * (rows.size() - classes) / rows.size());
  if (evicted > 0) out += fmt::format("Evicted {}.\n", counted(evicted, "pod", "pods"));
  return out;
}

// Whether --preempt could make any difference: a pod might evict another, or give up its nomination.
bool could_preempt(const kube::Input& input, const std::vector<kube::PodPtr>& pods) {
  std::int32_t lowest = INT32_MAX;
  for (const kube::Object& object : input.objects) {
    if (object.pod() != nullptr) lowest = std::min(lowest, object.pod()->priority);
  }
  for (const auto& [name, pod] : input.self_placed) lowest = std::min(lowest, pod->priority);
  for (const kube::PodPtr& pod : pods) lowest = std::min(lowest, pod->priority);
  return std::ranges::any_of(pods, [&](const kube::PodPtr& pod) {
    return pod->preempts && (pod->priority > lowest || !pod->nominated.empty());
  });
}

// An early eviction changes all that follows it, so only a second run from the start can tell.
std::size_t placed_by_preemption(const kube::Input& input, std::span<const Row> pending) {
  Simulation simulation(input, {.preempt = Preempt::kEvict});
  std::unordered_set<kube::PodPtr> placed;
  for (const auto& placement : simulation.run(1, [](const auto& /*placement*/) { return true; }))
    placed.insert(placement.pod);
  return std::ranges::count_if(pending, [&](const Row& row) { return placed.contains(row.pod); });
}

}  // namespace

int schedule(const Arguments& arguments) {
  const Stopwatch reading;
  const kube::Input input = read_input(arguments);
  Simulation simulation(input, arguments.options());
  kube::Engine& engine = simulation.engine();
  const double read_seconds = reading.seconds();

  // Counted apart from the run, so that the table is the same with the cache off.
  const bool table = arguments.output == "table";
  std::unordered_map<kube::PodPtr, std::size_t> class_of;
  const std::vector<kube::PodPtr> pods = table ? simulation.pods() : std::vector<kube::PodPtr>();
  if (table) {
    const std::vector<std::size_t> classes = engine.classes(pods);
    for (std::size_t i = 0; i < pods.size(); ++i) class_of[pods[i]] = classes[i];
  }

  const Stopwatch scheduling;
  Progress progress;
  std::vector<Simulation::Placement> placements = simulation.run(arguments.workers, [&](const auto& /*placement*/) {
    progress.count_placement();
    return true;
  });
  progress.clear();
  const double schedule_seconds = scheduling.seconds();
  const Stats stats = engine.stats();

  std::vector<Row> rows;
  rows.reserve(placements.size());
  for (Simulation::Placement& placement : placements) rows.push_back(placed_row(std::move(placement)));
  std::ranges::move(pending_rows(simulation), std::back_inserter(rows));
  std::set<std::size_t> classes;
  if (table) {
    for (const Row& row : rows) classes.insert(class_of.at(row.pod));
  }
  write_out(table ? as_table(rows, placements.size(), classes.size()) : as_json(rows));
  const std::span pending = std::span(rows).subspan(placements.size());
  if (table && !arguments.preempt && !pending.empty() && input.budget_fault.empty()) {
    const std::size_t helped = could_preempt(input, pods) ? placed_by_preemption(input, pending) : 0;
    write_out(fmt::format("--preempt would place {} of {}.\n", helped,
                          counted(pending.size(), "pending pod", "pending pods")));
  }
  simulation.note_stuck_rollouts();
  if (arguments.stats) print_stats(rows.size(), stats, read_seconds, schedule_seconds);
  return pending.empty() ? 0 : 1;
}

}  // namespace ecache::cli
