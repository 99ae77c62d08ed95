#include "cli/commands.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <system_error>

#include "kube/text.hpp"

namespace ecache::cli {

std::vector<kube::Object> load_cluster(const std::vector<std::string>& files, kube::Engine& engine) {
  kube::Input input = kube::load(files);
  std::vector<std::string> skipped;
  skipped.reserve(input.skipped.size());
  for (const auto& [kind, count] : input.skipped) skipped.push_back(fmt::format("{} {}", count, kube::printable(kind)));
  if (!skipped.empty())
    fmt::print(stderr, "ecache: skipped what scheduling does not read: {}\n", fmt::join(skipped, ", "));
  std::erase_if(input.objects, [&](const kube::Object& object) {
    if (!object.pending()) engine.apply(object);
    return !object.pending();
  });
  return std::move(input.objects);
}

std::vector<kube::PodPtr> pods_of(const std::vector<kube::Object>& objects) {
  std::vector<kube::PodPtr> pods;
  pods.reserve(objects.size());
  for (const kube::Object& object : objects) pods.push_back(std::get<kube::PodPtr>(object.value));
  return pods;
}

void print_stats(std::size_t pods, const Stats& stats, double read_seconds, double schedule_seconds) {
  fmt::print(stderr,
             R"({{"pods":{},"classes":{},"attempts":{},"conflicts":{},"evaluations":{},"hits":{},"evictions":{},)"
             R"("cache_bytes":{},"read_seconds":{:.6f},"schedule_seconds":{:.6f}}})"
             "\n",
             pods, stats.classes, stats.attempts, stats.conflicts, stats.evaluations, stats.hits, stats.evictions,
             stats.bytes, read_seconds, schedule_seconds);
}

void write_out(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the result");
  }
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}  // namespace ecache::cli
