#include <fmt/core.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "cli/commands.hpp"
#include "kube/text.hpp"

namespace ecache::cli {
namespace {

struct Row {
  Tick tick;
  const kube::Pod* pod;
  std::string node, message;
};

// A line on the terminal, once a run has gone on long enough for someone to wonder.
class Progress {
 public:
  explicit Progress(std::size_t pods) : pods_(pods) {}

  void show(std::size_t placed) {
    if (!terminal_ || watch_.seconds() < next_) return;
    next_ = watch_.seconds() + 0.1;
    fmt::print(stderr, "\rplaced {} of {} pods", placed, pods_);
  }
  void clear() const {
    if (next_ > kQuietSeconds) fmt::print(stderr, "\r\033[K");
  }

 private:
  static constexpr double kQuietSeconds = 0.5;
  std::size_t pods_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  Stopwatch watch_;
  double next_ = kQuietSeconds;
};

// In the order of binding.
std::vector<Row> place(kube::Engine& engine, const std::vector<kube::Object>& pods, int workers) {
  for (const kube::Object& pod : pods) engine.apply(pod);
  std::vector<Row> rows;
  rows.reserve(pods.size());
  std::mutex mutex;
  Progress progress(pods.size());
  const auto work = [&] {
    engine.work(Until::kIdle, [&](const kube::Engine::Result& result) {
      const std::lock_guard lock(mutex);
      if (result.placed()) rows.push_back({result.committed, result.pod.get(), result.node, {}});
      progress.show(rows.size());
    });
  };
  {
    std::vector<std::jthread> others;
    for (int i = 1; i < workers; ++i) others.emplace_back(work);
    work();
  }
  progress.clear();
  if (workers > 1) std::ranges::sort(rows, {}, &Row::tick);
  return rows;
}

std::string as_json(const std::vector<Row>& rows) {
  std::string out;
  for (const Row& row : rows) {
    kube::append_json_string(out += R"({"pod":)", row.pod->name);
    out += row.node.empty() ? R"(,"node":null,"message":)" : R"(,"node":)";
    kube::append_json_string(out, row.node.empty() ? row.message : row.node);
    out += "}\n";
  }
  return out;
}

std::string as_table(const std::vector<Row>& rows, std::size_t placed, std::size_t classes) {
  if (rows.empty()) return "No pod is pending.\n";
  std::size_t width = 0;
  for (const Row& row : rows) width = std::max(width, std::min<std::size_t>(row.pod->name.size(), 100));
  std::string out = fmt::format("{:{}}  NODE\n", "POD", width);
  for (const Row& row : rows) {
    out += fmt::format("{:{}}  {}\n", kube::printable(row.pod->name), width,
                       kube::printable(row.node.empty() ? "(pending) " + row.message : row.node));
  }
  return out + fmt::format("\nPlaced {} of {} in {}. Work saved: {} ({}%) can reuse an equal pod's answers.\n", placed,
                           counted(rows.size(), "pod", "pods"), counted(classes, "class", "classes"),
                           counted(rows.size() - classes, "pod", "pods"), 100 * (rows.size() - classes) / rows.size());
}

}  // namespace

int schedule(const Arguments& arguments) {
  const Stopwatch reading;
  kube::Engine engine(arguments.options());
  const std::vector<kube::Object> pods = load_cluster(arguments.files, engine);
  const double read_seconds = reading.seconds();

  // Counted apart from the run, so that the table is the same with the cache off.
  const bool table = arguments.output == "table";
  const std::size_t classes = table && !pods.empty() ? std::ranges::max(engine.classes(pods_of(pods))) + 1 : 0;

  const Stopwatch scheduling;
  std::vector<Row> rows = place(engine, pods, arguments.workers);
  const double schedule_seconds = scheduling.seconds();
  const Stats stats = engine.stats();

  const std::size_t placed = rows.size();
  for (const auto& [pod, earlier] : engine.pending()) {
    rows.push_back({0, pod.get(), {}, kube::message(*pod, engine.verdict(*pod).refusal.value())});
  }
  write_out(table ? as_table(rows, placed, classes) : as_json(rows));
  if (arguments.stats) print_stats(pods.size(), stats, read_seconds, schedule_seconds);
  return placed == pods.size() ? 0 : 1;
}

}  // namespace ecache::cli
