// The same objects give the same answer however they are written down.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

const std::string kNodeFields = R"("metadata":{"name":"n"},"status":{"allocatable":{"cpu":2,"pods":"9"}})";
const std::string kPodFields = R"("metadata":{"name":"p"},"spec":{"containers":[{"image":"i"}]})";
const std::string kNode = R"({"kind":"Node",)" + kNodeFields + "}", kPod = R"({"kind":"Pod",)" + kPodFields + "}";
const std::string kEvents =
    R"({"type":"ADDED","object":)" + kNode + "}\n" + R"({"type":"ADDED","object":)" + kPod + "}\n";

TEST(Formats, OfOneFile) {
  const std::string list = R"({"kind":"List","items":[)" + kNode + "," + kPod + "]}";
  const std::pair<const char*, std::string> cases[] = {
      {"a list", list},
      {"a byte order mark", "\xEF\xBB\xBF" + list},
      {"an array, pods first", "[" + kPod + "," + kNode + "]"},
      {"lines of JSON", kNode + "\r\n\r\n" + kPod + "\r\n"},
      {"typed lists",
       R"({"kind":"NodeList","items":[{)" + kNodeFields + R"(}]}{"kind":"PodList","items":[{)" + kPodFields + "}]}"},
      {"helm's empty documents", "---\n# Source: a.yaml\n---\n" + node("n") + "---\n" + pod() + "...\n"},
      {"helm's empty fields", node("n") + pod("nodeSelector: , serviceAccountName: a, affinity: {}", "resources: ~")},
      {"duplicates", node("n") + pod() + node("n") + pod()},
      {"anchors and merge keys",
       "- &n {kind: Node, metadata: {name: n}, status: {capacity: {pods: 1}}}\n"
       "- {<<: [{kind: Pod}, *n], metadata: {name: p}, status: {}, spec: {containers: [{}]}}\n"},
      {"labels without quotes", node("n", "a: '1.10', b: 'no'") + pod("nodeSelector: {a: 1.10, b: no}")},
      {"fields of a later release", node("n", "", "mood: calm") + pod("gang: {resources: 1}, colour: red", "shade: 1")},
      {"a stored pod's fields that look like slips",
       node("n") + pod("nodeSelectors: {a: b}, NodeName: m, cpu: 1", "resource: 1, tolerations: []", kStored)},
      {"a stored node's", pod() + object("Node", "name: n, uid: u, app: a",
                                         "spec: {taint: 1, Unschedulable: true}, status: {capacity: {pods: 1}}")},
      {"another project's Node", node("n") + pod() + object("Node", "name: n", "apiVersion: longhorn.io/v1")},
      {"deep unread data", node("n") + pod() + object("Secret", "", "a: " + repeat(150, "[") + repeat(150, "]"))},
  };
  for (const auto& [name, input] : cases) {
    const Result result = schedule(input);
    EXPECT_EQ(result.out, on("p", "n")) << name << ": " << result.err;
  }
}

TEST(Formats, OfSeveralFiles) {
  for (const char* command : {"ecache schedule -o json d", "ecache schedule -o json d/a.json d/sub/b.YML",
                              "cat d/a.json | ecache schedule -o json - d/sub",
                              "iconv -t UTF-16 d/a.json | ecache schedule -o json - d/sub"}) {
    const Result result = shell(command, {{"d/a.json", kNode},
                                          {"d/sub/b.YML", pod()},
                                          {"d/empty.yaml", "# Nothing was rendered.\n"},
                                          {"d/README.md", "@"},
                                          {"d/.git/c.json", "@"}});
    EXPECT_EQ(result.out, on("p", "n")) << command << ": " << result.err;
  }
}

TEST(Formats, OfEvents) {
  const std::string expected = shell("ecache replay in", {{"in", kEvents}}).out;
  ASSERT_TRUE(has(expected, R"({"pod":"default/p","scores":{"n":)"));
  for (const char* rewrite :
       {R"(sed 's/$/\r\n/' in)", R"(sed 's/^{/{\n  /; s/}$/\n}/' in)", R"(sed 's/^/---\n/' in)", R"(tr -d '\n' <in)",
        "iconv -t UTF-16 in", R"(printf '\357\273\277'; cat in)", R"(echo '{"type":"BOOKMARK"}'; cat in)"}) {
    EXPECT_EQ(shell(fmt::format("({}) | ecache replay -", rewrite), {{"in", kEvents}}).out, expected) << rewrite;
  }
}

// The writer keeps the pipe open until it has the answer.
TEST(Formats, AnEventIsAnsweredBeforeTheNextArrives) {
  const char* command = "mkfifo back; (cat in; timeout 60 head -1 back >got) | ecache replay - >back; cat got";
  EXPECT_TRUE(has(shell(command, {{"in", kEvents}}).out, "default/p"));
}

TEST(Formats, OfQuantities) {
  const std::pair<const char*, std::int64_t> cases[] = {
      {"1500", 1500},     {"'+1500'", 1500},
      {"1.5k", 1500},     {"1.5Ki", 1536},
      {".5Mi", 1 << 19},  {"2.", 2},
      {"15e2", 1500},     {"1.5E+3", 1500},
      {"15000e-1", 1500}, {"1500001m", 1501},
      {"2000000u", 2},    {"2000000001n", 3},
      {"3M", 3'000'000},  {"1G", 1'000'000'000},
      {"1Gi", 1 << 30},   {"0.001T", 1'000'000'000},
      {"1Ti", 1LL << 40}, {"1Pi", 1LL << 50},
      {"1Ei", 1LL << 60}, {"1E", 1'000'000'000'000'000'000},
  };
  for (const auto& [written, amount] : cases) {
    const auto disk = [](const auto& size) { return fmt::format("ephemeral-storage: {}", size); };
    const std::string wants = pod("", "resources: {requests: {" + disk(written) + "}}");
    EXPECT_EQ(schedule(node("n", "", "", disk(amount)) + wants).status, 0) << written;
    EXPECT_EQ(schedule(node("n", "", "", disk(amount - 1)) + wants).status, 1) << written;
  }
}

}  // namespace
}  // namespace ecache::commands
