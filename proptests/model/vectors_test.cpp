// The model against kube-scheduler's recorded answers. spec/vectors/README.md lists the IDs that each vector checks.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "proptests/model/replay.hpp"

namespace ecache::model {
namespace {

using nlohmann::json;

constexpr const char* kFolder = ECACHE_SOURCE_DIR "/spec/vectors/";

std::vector<std::string> vector_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kFolder)) {
    const std::string name = entry.path().lexically_relative(kFolder);
    if (name.ends_with(".events.jsonl")) names.push_back(name.substr(0, name.find('.')));
  }
  std::ranges::sort(names);
  return names;
}

std::vector<json> read_lines(const std::string& name) {
  std::vector<json> lines;
  std::ifstream file(kFolder + name + ".jsonl");
  for (std::string line; std::getline(file, line);) lines.push_back(json::parse(line));
  return lines;
}

class Vectors : public testing::TestWithParam<std::string> {};

TEST_P(Vectors, TheModelAgreesWithKubeScheduler) {
  const std::vector<json> recorded = read_lines(GetParam() + ".answers");
  ASSERT_FALSE(recorded.empty());
  Model model(GetParam().starts_with("preemption/"));
  std::size_t asked = 0;
  for (const json& event : read_lines(GetParam() + ".events")) {
    const auto pod = replay(model, event["type"].get<std::string>(), decode(event["object"]));
    if (!pod) continue;
    json answer = json::parse(answer_line(*pod, model.verdict(*pod)));
    if (answer["scores"].size() == 1) answer["scores"].front() = nullptr;  // kube-scheduler does not score a lone node.
    EXPECT_EQ(answer.dump(), recorded.at(asked++).dump());
  }
  EXPECT_EQ(asked, recorded.size());
}

INSTANTIATE_TEST_SUITE_P(Model, Vectors, testing::ValuesIn(vector_names()), [](const auto& test) {
  std::string name = test.param;
  std::ranges::replace(name, '-', '_');
  std::ranges::replace(name, '/', '_');
  return name;
});

}  // namespace
}  // namespace ecache::model
