// From the lines of a history to its steps.
#include <fmt/core.h>

#include <istream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "proptests/conform/answers.hpp"
#include "proptests/conform/history/steps.hpp"
#include "proptests/model/replay.hpp"

namespace ecache::conform::history {
namespace {

// The model reads an object recursively, so a deeper one could overflow the stack.
constexpr int kMostDepth = 100;

json parse_line(const std::string& text) {
  const auto check_depth = [](int depth, json::parse_event_t /*event*/, const json& /*value*/) {
    if (depth > kMostDepth) throw std::runtime_error(fmt::format("is nested more than {} deep", kMostDepth));
    return true;
  };
  json line = json::parse(text, check_depth, false);
  if (!line.is_object()) throw std::runtime_error("is not one JSON object");
  return line;
}

std::string text_at(json& line, const char* key) {
  if (!line[key].is_string()) throw std::runtime_error(fmt::format("needs a string as \"{}\"", key));
  return line[key];
}

std::int64_t time_at(json& line, const char* key) {
  if (!line[key].is_number_integer()) throw std::runtime_error(fmt::format("needs an integer as \"{}\"", key));
  return line[key];
}

std::string object_words(json& object) {
  if (!object.is_object() || !object["metadata"].is_object()) throw std::runtime_error("needs a whole \"object\"");
  const std::string kind = text_at(object, "kind");
  std::string words = kind + " " + text_at(object["metadata"], "name");
  const json& node = object["spec"]["nodeName"];
  if (kind == "Pod" && node.is_string() && !node.get<std::string>().empty()) words += " on " + node.get<std::string>();
  return words;
}

Ask read_ask(json& line, bool fit_only) {
  const model::Object object = model::decode(line["object"]);
  const auto* pod = std::get_if<model::Ref<model::Pod>>(&object);
  if (pod == nullptr) throw std::runtime_error("needs a Pod as \"object\"");
  const auto answer = read_verdict(line["answer"], fit_only, false);
  if (!answer) throw std::runtime_error(R"(needs an "answer" with whole numbers as "scores")");
  return {*pod, *answer};
}

// The last two steps are a choice and its commit. The one ended by this time, and the other began after it.
void split_attempt(std::int64_t chosen, History& history) {
  Step& commit = history.steps.back();
  Step& choice = history.steps[history.steps.size() - 2];
  if (chosen < choice.called || commit.returned < chosen) throw std::runtime_error("has \"chosen\" outside its call");
  choice.returned = chosen;
  commit.called = chosen;
}

void add_steps(json line, std::size_t number, History& history) {
  const std::string type = text_at(line, "type");
  if (type == "START") return;
  const std::int64_t called = time_at(line, "call");
  const std::int64_t returned = time_at(line, "return");
  if (returned < called) throw std::runtime_error("returns before its call");
  const auto add = [&](const std::string& words, auto action) {
    history.steps.push_back({number, called, returned, type + words, std::move(action)});
  };
  if (type == "ADDED" || type == "MODIFIED" || type == "DELETED") {
    const std::string words = " " + object_words(line["object"]);
    add(words, Apply{type == "DELETED", model::decode(line["object"])});
  } else if (type == "ASK") {
    const Ask ask = read_ask(line, history.fit_only);
    add(" " + model::answer_line(ask.pod->id, ask.answer), ask);
  } else if (type == "FORGET") {
    const Forget forget = {text_at(line, "pod"), text_at(line, "uid")};
    add(" " + forget.pod, forget);
  } else if (type == "PLACED") {
    const model::Binding binding = {text_at(line, "pod"), text_at(line, "node")};
    const std::string words = fmt::format(" {} on {}", binding.pod, binding.node);
    add(words, Choose{binding});
    add(words, Commit{binding});
    if (line.contains("chosen")) split_attempt(time_at(line, "chosen"), history);
  } else if (type == "IDLE") {
    add("", Idle{});
  } else {
    throw std::runtime_error("has the unknown type " + json(type).dump());
  }
}

}  // namespace

History read_history(std::istream& lines, const std::string& name, bool fit_only) {
  History history = {{}, fit_only};
  std::size_t number = 0;
  for (std::string text; std::getline(lines, text);) {
    ++number;
    if (text.find_first_not_of(" \t\r\xEF\xBB\xBF") == std::string::npos) continue;  // Blank, or a byte order mark.
    try {
      add_steps(parse_line(text), number, history);
    } catch (const std::exception& error) {
      throw NoJudgement(fmt::format("{}, line {}: {}", name, number, error.what()));
    }
  }
  if (history.steps.empty()) throw NoJudgement(name + " has no calls");
  return history;
}

}  // namespace ecache::conform::history
