#include "cli/commands.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <ranges>
#include <system_error>

#include "kube/text.hpp"

namespace ecache::cli {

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

std::string json_list(const std::vector<std::string>& texts) {
  return fmt::format("[{}]", fmt::join(std::views::transform(texts, kube::json_string), ","));
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}  // namespace ecache::cli
