#include <fmt/format.h>

#include "cli/commands.hpp"
#include "kube/files/watch.hpp"
#include "kube/text.hpp"

namespace ecache::cli {
namespace {

std::string answer(const kube::Pod& pod, const Verdict& verdict) {
  std::string line = fmt::format(R"({{"pod":{},"scores":{{)", kube::json_string(pod.name));
  for (const auto& [node, score] : verdict.scores) {
    if (line.back() != '{') line += ',';
    kube::append_json_string(line, node);
    (line += ':') += fmt::format_int(score).c_str();
  }
  line += '}';
  if (verdict.refusal) kube::append_json_string(line += R"(,"message":)", kube::message(pod, *verdict.refusal));
  if (!verdict.victims.empty()) {
    line += fmt::format(R"(,"preempts":{{"node":{},"victims":{}}})", kube::json_string(verdict.nominated),
                        json_list(verdict.victims));
  }
  return line + "}\n";
}

}  // namespace

int replay(const Arguments& arguments) {
  const Stopwatch running;
  kube::Engine engine(arguments.options());
  std::size_t pods = 0;
  double deciding = 0;
  const auto follow = [&](const kube::Event& event) {
    const kube::Object& object = event.object;
    // Nothing is bound, so a pending pod matters to others only if room is kept for it.
    engine.apply(object.pending() && object.pod()->nominated.empty() ? object.deleted() : object);
    if (!event.added || !object.pending()) return;
    const Stopwatch watch;
    const Verdict verdict = engine.verdict(*object.pod());
    deciding += watch.seconds();
    ++pods;
    write_out(answer(*object.pod(), verdict));
  };
  const kube::Configuration configuration = kube::read_configuration(arguments.config);
  kube::read_events(arguments.files.at(0), follow, kube::EventDecoder(configuration, arguments.preempt));
  if (arguments.stats) print_stats(pods, engine.stats(), running.seconds() - deciding, deciding);
  return 0;
}

}  // namespace ecache::cli
