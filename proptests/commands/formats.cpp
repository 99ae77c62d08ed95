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
      {"JSON among YAML",
       "# \xC3\xA9\n" + kNode + kNode + "\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{}]}\n"},
      {"repeated keys", node("n", "a: x, a: b") + pod("nodeSelector: {c: d}, nodeSelector: {a: b}", cpu("9, cpu: 1"))},
      {"repeated keys in JSON", R"({"kind":"Node","metadata":{"name":"m"},)" + kNodeFields + "}" + kPod},
      {"a repeated key that ends empty", node("n") + pod("nodeSelector: {a: b}, nodeSelector: null")},
      {"a merge after a key", node("n") + pod("", cpu("9, <<: {cpu: 1}"))},
      {"a key after a merge", node("n") + pod("", "resources: {requests: {<<: [{}, {cpu: 9}], cpu: 1}}")},
      {"the later of two merges", node("n") + pod("", cpu("9, <<: {cpu: 8}, <<: [{cpu: 1}, {cpu: 7}]"))},
      {"keys without quotes",
       node("n", "'true': a, '8': b, '1.1': c, 'no': d") + pod("nodeSelector: {on: a, 010: b, 1.10: c, !!str no: d}")},
      {"whole numbers", node("n") + pod("priority: 1e3", "ports: [{hostPort: 0x50}, {hostPort: 81.0}]")},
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

TEST(Formats, OfAFolderWithOtherFilesAndLinks) {
  const char* command =
      "ln -s ../app d/app; ln -s . d/loop; ln -s ../d app/back; ln -s n.json d/same.json; "
      "mkfifo d/pipe.yaml; timeout 60 ecache schedule -o json d";
  const Result result =
      shell(command, {{"d/n.json", kNode},
                      {"app/p.yaml", pod()},
                      {"d/Chart.yaml", "apiVersion: v2\nname: shop\n"},
                      {"d/values.yaml", "kind: DaemonSet\nreplicaCount: 2\n"},
                      {"d/can-i.json", R"([{"Verbs":["get"]}])"},
                      {"d/errors.json", R"(["forbidden"])"},
                      {"d/log.json", "panic: @ {"},
                      {"d/api.json", R"([{"kind":"APIResourceList","groupVersion":"v1","resources":[]}])"}});
  EXPECT_EQ(result.out, on("p", "n")) << result.err;
}

TEST(Formats, OfEvents) {
  const std::string expected = shell("ecache replay in", {{"in", kEvents}}).out;
  ASSERT_TRUE(has(expected, R"({"pod":"default/p","scores":{"n":)"));
  for (const char* rewrite :
       {R"(sed 's/$/\r\n/' in)", R"(sed 's/^{/{\n  /; s/}$/\n}/' in)", R"(sed 's/^/---\n/' in)", R"(tr -d '\n' <in)",
        "iconv -t UTF-16 in", R"(printf '\376\377'; iconv -t UTF-16BE in)", "echo [; sed '1s/$/,/' in; echo ]",
        R"(printf '\357\273\277'; cat in)", R"(echo '{"type":"BOOKMARK"}'; cat in)"}) {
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
      {"010", 8},
      {"'010'", 10},
      {"!!str 010", 10},
      {"!!int '010'", 8},
      {"0o10", 8},
      {"019", 19},
      {"0x1F", 31},
      {"0b11", 3},
      {"1_500", 1500},
      {"2.00000000000000001", 2},
      {"9007199254740993", 9'007'199'254'740'993},
      {"1500", 1500},
      {"'+1500'", 1500},
      {"1.5k", 1500},
      {"1.5Ki", 1536},
      {".5Mi", 1 << 19},
      {"2.", 2},
      {"15e2", 1500},
      {"1.5E+3", 1500},
      {"15000e-1", 1500},
      {"1500001m", 1501},
      {"2000000u", 2},
      {"2000000001n", 3},
      {"3M", 3'000'000},
      {"1G", 1'000'000'000},
      {"1Gi", 1 << 30},
      {"0.001T", 1'000'000'000},
      {"1Ti", 1LL << 40},
      {"1Pi", 1LL << 50},
      {"1Ei", 1LL << 60},
      {"1E", 1'000'000'000'000'000'000},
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
