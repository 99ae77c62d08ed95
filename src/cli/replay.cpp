#include <fmt/format.h>

#include "cli/commands.hpp"
#include "kube/decode.hpp"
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

std::string schedule_until_idle(kube::Engine& engine) {
  std::vector<std::string> placed;
  engine.work(Until::kIdle, [&](const kube::Engine::Result& result) {
    if (!result.placed()) return;
    placed.push_back(
        fmt::format(R"({{"pod":{},"node":{}}})", kube::json_string(result.pod->name), kube::json_string(result.node)));
  });
  return fmt::format("{{\"placed\":[{}]}}\n", fmt::join(placed, ","));
}

// Carries out one of the queue's commands (spec/manual/conform.md). False if the value is not one.
bool obey(kube::Engine& engine, const kube::Field& value) {
  try {
    const std::string_view type = value["type"].view();
    if (type == "SCHEDULE") {
      write_out(schedule_until_idle(engine));
    } else if (type == "FORGET") {
      engine.forget(value["pod"].required().text(), value["uid"].text());
    } else if (type == "COUNT") {
      const Stats stats = engine.stats();
      write_out(fmt::format("{{\"evaluations\":{},\"attempts\":{}}}\n", stats.evaluations, stats.attempts));
    } else {
      return false;
    }
    return true;
  } catch (const kube::BadField& fault) {
    throw kube::InputError(kube::describe(fault, "", value));
  }
}

}  // namespace

int replay(const Arguments& arguments) {
  const Stopwatch running;
  kube::Engine engine(arguments.options());
  std::size_t pods = 0;
  double deciding = 0;
  const auto follow = [&](const kube::Event& event) {
    const kube::Object& object = event.object;
    // Without the queue nothing is bound, so a pending pod matters to others only if room is kept for it.
    const bool irrelevant = !arguments.queue && object.pending() && object.pod()->nominated.empty();
    engine.apply(irrelevant ? object.deleted() : object);
    if (!event.added || !object.pending()) return;
    const Stopwatch watch;
    const Verdict verdict = engine.verdict(*object.pod());
    deciding += watch.seconds();
    ++pods;
    write_out(answer(*object.pod(), verdict));
  };
  const auto command = [&](const kube::Field& value) { return arguments.queue && obey(engine, value); };
  const kube::Configuration configuration = kube::read_configuration(arguments.config);
  kube::read_events(arguments.files.at(0), follow, kube::EventDecoder(configuration, arguments.preempt), command);
  if (arguments.stats) print_stats(pods, engine.stats(), running.seconds() - deciding, deciding);
  return 0;
}

}  // namespace ecache::cli
