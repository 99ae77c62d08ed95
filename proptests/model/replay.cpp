#include "proptests/model/replay.hpp"

#include <nlohmann/json.hpp>

namespace ecache::model {

std::optional<std::string> replay(Model& model, std::string_view type, const Object& object) {
  model.apply(type, object);
  const auto* pod = std::get_if<Ref<Pod>>(&object);
  if (type != "ADDED" || pod == nullptr || !model.is_pending((*pod)->id)) return std::nullopt;
  return (*pod)->id;
}

void forget(Model& model, const nlohmann::json& command) {
  const std::string pod = command.at("pod");
  if (model.is_assumed(pod) && command.at("uid") == model.cluster().pods.at(pod).pod->uid) model.forget(pod);
}

std::string answer_line(const std::vector<Binding>& placed) {
  nlohmann::json answer = {{"placed", nlohmann::json::array()}};
  for (const Binding& binding : placed) answer["placed"].push_back({{"pod", binding.pod}, {"node", binding.node}});
  return answer.dump();
}

std::string answer_line(const std::string& pod, const Verdict& verdict) {
  nlohmann::json answer = {{"pod", pod}, {"scores", verdict.scores}};
  if (!verdict.message.empty()) answer["message"] = verdict.message;
  if (verdict.preempts) answer["preempts"] = {{"node", verdict.preempts->node}, {"victims", verdict.preempts->victims}};
  return answer.dump();
}

}  // namespace ecache::model
