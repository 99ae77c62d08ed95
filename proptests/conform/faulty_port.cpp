// A port of `ecache replay -` over the model, with a fault that its argument chooses. It shows that the kit can fail.
// usage: faulty_port [FAULT [--preempt]]
#include <iostream>
#include <nlohmann/json.hpp>

#include "proptests/model/replay.hpp"

namespace ecache::model {
namespace {

using nlohmann::json;

class FaultyPort {
 public:
  FaultyPort(std::string fault, bool preempts) : fault_(std::move(fault)), model_(preempts) {}

  void take(const std::string& type, const json& given) {
    Object object = decode(given);
    if (fault_ == "missed-node-update" && type == "MODIFIED") miss_cordon(object);
    if (fault_ == "one-way-anti-affinity") drop_anti_affinity_once_placed(object);
    if (fault_ == "stale-tally" && type == "DELETED") keep_counting(object);
    if (fault_ == "no-nominations") drop_nomination(object);
    if (fault_ == "no-budgets" && given["kind"] == "PodDisruptionBudget") return;
    if (const auto name = replay(model_, type, object)) {
      std::cout << answer_line(*name, answer(given, *name)) << '\n' << std::flush;
    }
    const auto* pod = std::get_if<Ref<Pod>>(&object);
    if (pod == nullptr || !(*pod)->node.empty() || type == "MODIFIED" || !(*pod)->nominated.empty()) cache_.clear();
  }

 private:
  // An update is noticed in everything but spec.unschedulable.
  void miss_cordon(Object& object) const {
    auto* node = std::get_if<Ref<Node>>(&object);
    if (node == nullptr) return;
    Node seen = **node;
    seen.cordoned = model_.cluster().find<Node>(seen.id)->cordoned;
    *node = std::make_shared<const Node>(seen);
  }

  static void drop_anti_affinity_once_placed(Object& object) {
    auto* pod = std::get_if<Ref<Pod>>(&object);
    if (pod == nullptr || (*pod)->node.empty()) return;
    Pod seen = **pod;
    seen.anti_affinity.clear();
    *pod = std::make_shared<const Pod>(seen);
  }

  static void drop_nomination(Object& object) {
    auto* pod = std::get_if<Ref<Pod>>(&object);
    if (pod == nullptr) return;
    Pod seen = **pod;
    seen.nominated.clear();
    *pod = std::make_shared<const Pod>(seen);
  }

  // A deleted pod gives back its room, but affinity and spreading still count its labels.
  void keep_counting(const Object& object) {
    const auto* pod = std::get_if<Ref<Pod>>(&object);
    if (pod == nullptr || (*pod)->node.empty() || (*pod)->finished) return;
    Pod ghost;
    ghost.id = "ghost/" + (*pod)->uid;
    ghost.space = (*pod)->space;
    ghost.labels = (*pod)->labels;
    ghost.node = (*pod)->node;
    model_.apply("ADDED", Object(std::make_shared<const Pod>(ghost)));
  }

  // Every port here caches by a key, and starts afresh at any event but the coming or going of a pending pod
  // with no nomination.
  Verdict answer(json key, const std::string& pod) {
    if (!model_.cluster().pods.at(pod).pod->ephemeral.empty()) key["owner of claims"] = key["metadata"];
    for (const char* field : {"name", "uid", "creationTimestamp"}) key["metadata"].erase(field);
    if (fault_ == "key-without-namespace") key["metadata"].erase("namespace");
    if (fault_ == "key-without-priority") {
      for (const char* field : {"priority", "priorityClassName"}) key["spec"].erase(field);
    }
    Verdict verdict = cache_.try_emplace(key.dump(), model_.verdict(pod)).first->second;
    if (fault_ == "own-scores") {
      for (auto& [node, score] : verdict.scores) score = 1;
      verdict.message.clear();
    }
    return verdict;
  }

  std::string fault_;
  Model model_;
  std::map<std::string, Verdict> cache_;
};

}  // namespace
}  // namespace ecache::model

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): bad input should end it.
  ecache::model::FaultyPort port(argc > 1 ? argv[1] : "none", argc > 2);
  for (std::string line; std::getline(std::cin, line);) {
    const auto event = nlohmann::json::parse(line);
    port.take(event.at("type"), event.at("object"));
  }
}
