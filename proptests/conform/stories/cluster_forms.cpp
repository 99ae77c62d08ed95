// Nodes, namespaces, and the objects that select pods for default spreading.
#include "proptests/conform/stories/forms.hpp"

// clang-format off: it would indent each nested form as far as its opening bracket.
namespace ecache::conform {
namespace {

using enum Topic;

Form node_labels(const Plot& plot) {
  std::string racks = "a|b";
  for (int i = 0; i < plot.nodes / 3 - 1; ++i) racks += "|rack-" + std::to_string(i);
  const std::string hosts = plot.and_extra("$name|$name|$name|$name|$name|$name", "node-1");
  const bool has_zones = plot.extras && plot.has(kBound);
  return group("labels", {
      plot.extra_if_absent(96, text_of(generate::kHost, hosts)),
      maybe(88, text_of(generate::kZone, plot.and_extra("a|a|a|b|b|b|c|c", ""))),
      maybe(80, text_of(generate::kRack, racks)),
      plot.about({kSelectors, kPreferredNodes}, 80, text_of("cores", "2|8|10|10|many|4294967297")),
      maybe(has_zones ? 35 : 0, text_of(generate::kOldZone, "a|b")),
      maybe(has_zones ? 50 : 0, text_of(generate::kRegion, "a|a|b")),
      maybe(has_zones ? 20 : 0, text_of(kOldRegion, "a|a|b")),
      plot.only({kInTree}, 80, text_of(plot.plugin.zone_label, "a|b")),
  });
}

Form taints(const Plot& plot) {
  const bool scored = plot.rule == "SCORE-TAINTS";
  const char* hard = "NoSchedule|NoSchedule|NoExecute|PreferNoSchedule";
  const char* soft = "NoSchedule|PreferNoSchedule|PreferNoSchedule|PreferNoSchedule|PreferNoSchedule";
  return distinct("key|effect", eager(scored, list_of("taints", 4, fields({
      text_of("key", scored ? "dedicated|spot|old|slow" : "dedicated|spot"),
      maybe(70, text_of("value", "a|b")),
      text_of("effect", scored ? soft : hard),
  }))));
}

Form allocatable(const Plot& plot) {
  const bool scarce = plot.has(kScarcity);
  const char* cpu = scarce ? "2|3|4|3920m" : "10|10|20|31500m";
  const char* memory = scarce ? "2Gi|4Gi|5Gi|7950312Ki" : "10Gi|20Gi|16G|4Ti";
  if (plot.rule == "SCORE-BALANCED") {  // Round fractions, which doubles cannot hold.
    cpu = "2|5|10";
    memory = "2G|5G|10G";
  }
  const int share = plot.extras && plot.has_any({kRequests, kScarcity}) ? 95 : 100;
  Form amounts = record("allocatable", {
      maybe(share, text_of("cpu", cpu)),
      maybe(share, text_of("memory", memory)),
      text_of("pods", scarce ? "1|2|3|110|110" : "110"),
      plot.only({kScarcity}, 90, text_of("ephemeral-storage", "1Gi|1Gi|2Gi")),
      plot.only({kScarcity}, 80, text_of(generate::kGpu, "1|2")),
      plot.only({kScarcity}, plot.extras ? 80 : 0, text_of("hugepages-2Mi", "2Mi|4Mi")),
  });
  amounts.dull = !plot.has_any({kRequests, kScarcity});
  return amounts;
}

Form held_images() {
  const char* names = "example.com/big:1|example.com/mid:latest|example.com/mid|example.com:5000/tool:latest";
  return list_of("images", 3, fields({
      distinct("", list_of("names", 2, text_of("", names))),
      json_of("sizeBytes", "30000000|300000000|900000000|5000000000"),
  }));
}

Form app_labels(const std::string& name) {
  return record(name, {text_of("app", "a|a|b"), maybe(30, text_of("tier", "a|b"))});
}

}  // namespace

Form requirement_form(const std::string& keys) {
  return fields({
      text_of("key", keys),
      either({
          maybe(70, fields({text_of("operator", "In|In|NotIn"), list_of("values", 2, text_of("", "a|a|b|b|c"))})),
          maybe(30, fields({text_of("operator", "Exists|Exists|DoesNotExist")})),
      }),
  });
}

Form terminating_form() {
  return fields({text_of("deletionTimestamp", generate::kLater), json_of("finalizers", R"(["example.com/keep"])")});
}

Form node_form(const Plot& plot) {
  return maybe(plot.has(kHolds) ? 75 : 90, fields({
      record("metadata", {node_labels(plot)}),
      record("spec", {
          plot.about({kTaints}, 20, json_of("unschedulable", "true")),
          plot.about({kTaints}, 55, taints(plot)),
      }),
      record("status", {
          allocatable(plot),
          plot.extras ? plot.about({kImages}, 80, held_images()) : fields({}),
          maybe(50, json_of("conditions", R"([{"type": "Ready", "status": "True"}])")),
      }),
  }));
}

Form namespace_form() {
  return fields({record("metadata", {record("labels", {
      text_of("kubernetes.io/metadata.name", "$name"),
      maybe(80, text_of("team", "a|b")),
  })})});
}

Form service_form() {
  return maybe(30, fields({record("spec", {text_of("clusterIP", "None"), maybe(90, app_labels("selector"))})}));
}

Form controller_form(bool takes_expressions) {
  const Form expression = fields({
      text_of("key", "app|tier"),
      text_of("operator", "In"),
      list_of("values", 2, text_of("", "a|b")),
  });
  const Form label_selector = record("selector", {either({
      fields({app_labels("matchLabels")}),
      fields({list_of("matchExpressions", 1, expression)}),
  })});
  return maybe(70, fields({record("spec", {
      json_of("replicas", "0"),
      takes_expressions ? label_selector : app_labels("selector"),
  })}));
}

}  // namespace ecache::conform
