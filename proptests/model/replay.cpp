#include "proptests/model/replay.hpp"

#include <nlohmann/json.hpp>

namespace ecache::model {

std::optional<std::string> replay(Model& model, std::string_view type, const Object& object) {
  model.apply(type, object);
  const auto* pod = std::get_if<Ref<Pod>>(&object);
  if (type != "ADDED" || pod == nullptr || !model.is_pending((*pod)->id)) return std::nullopt;
  return (*pod)->id;
}

std::string answer_line(const std::string& pod, const Verdict& verdict) {
  nlohmann::json answer = {{"pod", pod}, {"scores", verdict.scores}};
  if (!verdict.message.empty()) answer["message"] = verdict.message;
  if (verdict.preempts) answer["preempts"] = {{"node", verdict.preempts->node}, {"victims", verdict.preempts->victims}};
  return answer.dump();
}

}  // namespace ecache::model
