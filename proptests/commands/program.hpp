// Runs the real program from a shell, in a folder of its own, and writes the objects that the tests give it.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

namespace ecache::commands {

struct Result {
  int status;
  std::string out, err;
};

inline Result shell(const std::string& command, const std::map<std::string, std::string>& files = {}) {
  namespace fs = std::filesystem;
  std::string name = fs::temp_directory_path() / "ecache-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  const fs::path folder = name;
  for (const auto& [path, bytes] : files) {
    fs::create_directories((folder / path).parent_path());
    std::ofstream(folder / path) << bytes;
  }
  const std::string script =
      fmt::format("cd '{}' && PATH='{}':$PATH && SPEC='{}/spec' && ({}) </dev/null >.out 2>.err", name,
                  fs::path(ECACHE_PROGRAM).parent_path().string(), ECACHE_SOURCE_DIR, command);
  const int status = std::system(script.c_str());  // NOLINT(concurrency-mt-unsafe): there is one thread.
  const auto read = [&](const char* path) {
    return (std::ostringstream() << std::ifstream(folder / path).rdbuf()).str();
  };
  Result result{WEXITSTATUS(status), read(".out"), read(".err")};
  fs::remove_all(folder);
  return result;
}

inline Result schedule(const std::string& input) { return shell("ecache schedule -o json in", {{"in", input}}); }

inline testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text.substr(0, 2000);
}

// `count` copies of the pattern, with # replaced by the number of each.
inline std::string repeat(int count, const std::string& pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    for (const char letter : pattern) text += letter == '#' ? std::to_string(i) : std::string(1, letter);
  }
  return text;
}

// These give YAML documents. Their arguments are the insides of flow mappings.
inline std::string object(const std::string& kind, const std::string& metadata, const std::string& rest = "") {
  return "---\n{kind: " + kind + ", metadata: {" + metadata + "}, " + rest + "}\n";
}
inline std::string node(const std::string& name, const std::string& labels = "", const std::string& spec = "",
                        const std::string& room = "cpu: 2, memory: 4Gi") {
  return object("Node", "name: " + name + ", labels: {" + labels + "}",
                "spec: {" + spec + "}, status: {allocatable: {pods: 110, " + room + "}}");
}
inline std::string pod_spec(const std::string& spec, const std::string& container) {
  return "spec: {containers: [{name: c, image: i, " + container + "}], " + spec + "}";
}
inline std::string pod(const std::string& spec = "", const std::string& container = "",
                       const std::string& metadata = "name: p") {
  return object("Pod", metadata, pod_spec(spec, container));
}
inline std::string workload(const std::string& kind, const std::string& own = "", const std::string& spec = "") {
  return object(kind, "name: w",
                "spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, " +
                    pod_spec(spec, "") + "}, " + own + "}");
}
inline std::string cpu(const std::string& amount) { return "resources: {requests: {cpu: " + amount + "}}"; }

// Lines of `schedule -o json`.
inline std::string on(const std::string& name, const std::string& where) {
  return R"({"pod":"default/)" + name + R"(","node":")" + where + "\"}\n";
}
inline std::string pending(const std::string& name, const std::string& message) {
  return R"({"pod":"default/)" + name + R"(","node":null,"message":")" + message + "\"}\n";
}
inline std::string refused(const std::string& name, const std::string& reason) {
  return pending(name, "0/1 nodes are available: 1 " + reason + ".");
}

inline const std::string kStored = "name: p, uid: u", kNoCpu = refused("p", "Insufficient cpu");

struct Story {
  const char* name;
  std::string input, output;
};

inline void expect_stories(std::initializer_list<Story> stories) {
  for (const auto& [name, input, output] : stories) {
    const Result result = schedule(input);
    EXPECT_EQ(result.out, output) << name << ": " << result.err;
  }
}

inline void expect_refusal(const Result& result, const std::string& message) {
  EXPECT_EQ(result.status, 2) << message;
  EXPECT_EQ(result.out, "") << message;
  EXPECT_TRUE(has(result.err, message));
}

inline void expect_refusals(std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (const auto& [input, message] : cases) {
    const Result result = schedule(input);
    expect_refusal(result, message);
    EXPECT_TRUE(result.err.starts_with("ecache: in")) << result.err;
  }
}

}  // namespace ecache::commands
