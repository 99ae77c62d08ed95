// Pods: the one that is asked about, and those that are placed.
#include "proptests/conform/stories/forms.hpp"

// clang-format off: it would indent each nested form as far as its opening bracket.
namespace ecache::conform {
namespace {

using enum Topic;

constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr const char* kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";
// 100 × (29 / 50) and 100 × (57 / 100) come out lower in doubles than in integers.
constexpr const char* kWeights = "1|7|29|50|57|100";

// Containers

Form compute(const Plot& plot, const std::string& name) {
  const bool round = plot.rule == "SCORE-BALANCED";
  const std::string memory = plot.and_extra("0|128Mi|500M|512Mi|1Gi|1Gi", "129e6");
  return group(name, {
      maybe(round ? 65 : 80, text_of("cpu", round ? "100m|200m|700m|1|2" : "0|100m|200m|500m|500m|1|1|1001m")),
      maybe(round ? 65 : 80, text_of("memory", round ? "100M|200M|700M|1700M" : memory)),
  });
}

Form requests(const Plot& plot) {
  // The halves of a byte show whether a port rounds up, and whether before or after it adds.
  const std::string disk = plot.and_extra("512Mi|1Gi", "536870912500m|536870911500m");
  Form amounts = group("requests", {
      compute(plot, ""),
      plot.only({kScarcity}, 35, text_of("ephemeral-storage", disk)),
      plot.only({kScarcity}, 20, text_of(generate::kGpu, "0|1|1|2")),
      plot.only({kScarcity}, plot.extras ? 15 : 0, text_of("hugepages-2Mi", "2Mi|4Mi")),
  });
  amounts.dull = !plot.has_any({kRequests, kScarcity}) || plot.has(kPorts);
  return amounts;
}

Form ports() {
  return list_of("ports", 2, fields({
      json_of("containerPort", "80|443"),
      maybe(85, json_of("hostPort", "80|80|80|80|443")),
      text_of("protocol", "TCP|TCP|TCP|TCP|TCP|TCP|UDP|SCTP"),
      maybe(75, text_of("hostIP", "0.0.0.0|127.0.0.1|127.0.0.1|127.0.0.2|127.0.0.2")),
  }));
}

Form container_holds() {
  const char* mounts = R"([{"name": "token", "mountPath": "/token", "bindMountOptions": ["noexec"]}])";
  return fields({
      maybe(50, fields({
          text_of("restartPolicy", "Never"),
          list_of("restartPolicyRules", 1, fields({
              text_of("action", "Restart|RestartAllContainers"),
              json_of("exitCodes", R"({"operator": "In", "values": [42]})"),
          })),
      })),
      maybe(50, json_of("volumeMounts", mounts)),
  });
}

Form container(const Plot& plot, bool init, bool placed) {
  const char* images =
      "example.com/big:1|example.com/mid|example.com/mid:latest|example.com:5000/tool|example.com/new:2";
  Form image = text_of("image", images);
  image.dull = placed || !plot.has(kImages);
  return fields({
      image,
      record("resources", {requests(plot)}),
      maybe(init ? 50 : 0, text_of("restartPolicy", "Always")),
      init && !plot.extras ? fields({}) : plot.about({kPorts}, 70, ports()),
      plot.only({kHolds}, plot.recent && !init && !placed ? 8 : 0, container_holds()),
  });
}

Form pod_level_requests(const Plot& plot) {
  const Form cpu = text_of("cpu", "1|2|3");
  const Form memory = text_of("memory", "1Gi|2Gi|3Gi");
  return record("resources", {record("requests", {either({
      fields({cpu}),
      fields({memory}),
      fields({cpu, memory, plot.only({kScarcity}, 40, text_of("hugepages-2Mi", "4Mi"))}),
  })})});
}

// What a pod takes of a node.
Form demands(const Plot& plot, bool placed) {
  Form containers = list_of("containers", 3, container(plot, false, placed));
  containers.dull = !plot.has_any({kRequests, kScarcity, kPorts, kImages, kHolds});
  const Form overhead = fields({
      text_of("runtimeClassName", "sandbox"),
      record("overhead", {text_of("cpu", "250m|1"), maybe(70, text_of("memory", "120Mi|1Gi"))}),
  });
  return fields({
      containers,
      plot.about({kRequests, kPorts, kImages}, 55, list_of("initContainers", 3, container(plot, true, placed))),
      plot.extras ? plot.about({kRequests}, 25, pod_level_requests(plot)) : fields({}),
      plot.extras ? plot.about({kRequests}, 25, overhead) : fields({}),
      plot.extras ? plot.about({kPorts, kHolds}, 20, json_of("hostNetwork", "true")) : fields({}),
  });
}

Form resize(const Plot& plot) {
  const Form held = fields({
      maybe(85, record("resources", {compute(plot, "requests")})),
      compute(plot, "allocatedResources"),
  });
  const auto statuses = [&](const char* list, const char* names) {
    return distinct("name", list_of(list, 2, fields({text_of("name", names), held})));
  };
  return fields({
      maybe(70, statuses("containerStatuses", "c0|c0|c1")),
      maybe(plot.has(kRequests) ? 70 : 0, statuses("initContainerStatuses", "i0|i0|i1")),
      maybe(plot.recent ? 25 : 0, held),
      maybe(70, list_of("conditions", 1, fields({
          text_of("type", "PodResizePending|PodResizePending|PodResizeInProgress"),
          text_of("status", "True"),
          text_of("reason", "Infeasible|Infeasible|Deferred"),
      }))),
  });
}

// Nodes

Form tolerations(const Plot& plot) {
  const Form key = text_of("key", "dedicated|dedicated|spot|spot|node.kubernetes.io/unschedulable");
  const Form effect = maybe(50, either({
      maybe(85, fields({text_of("effect", "NoSchedule|NoSchedule|NoExecute|PreferNoSchedule")})),
      maybe(15, fields({text_of("effect", "NoExecute"), json_of("tolerationSeconds", "0|300")})),
  }));
  return list_of("tolerations", 3, fields({
      either({
          maybe(50, fields({maybe(80, key), text_of("operator", "Exists")})),
          maybe(50, fields({key, maybe(70, text_of("operator", "Equal")), maybe(75, text_of("value", "a|b"))})),
          plot.only({kHolds}, plot.recent ? 50 : 0, fields({key, text_of("operator", "Gt|Lt"), text_of("value", "5")})),
      }),
      effect,
  }));
}

Form node_selector(const Plot& plot) {
  return record("nodeSelector", {
      text_of(generate::kRack, "a|b"),
      maybe(25, text_of(generate::kZone, plot.and_extra("a|a|b", ""))),
  });
}

Form node_fields(const Plot& plot) {
  return eager(plot.has(kHolds), list_of("matchFields", plot.extras ? 2 : 1, fields({
      text_of("key", "metadata.name"),
      text_of("operator", plot.and_extra("In|In", "NotIn")),
      list_of("values", 1, text_of("", Plot::names("node", plot.nodes + 1))),
  })));
}

Form node_term(const Plot& plot, const std::string& name, bool required) {
  // A preferred term that cannot be parsed holds the pod, with a message that the rules leave open.
  const bool may_not_parse = required && plot.recent;
  const Form comparison = fields({
      text_of("key", "cores"),
      text_of("operator", "Gt|Lt"),
      list_of("values", 1, text_of("", may_not_parse ? "2|8|9|8Gi|-1" : "2|8|9")),
  });
  const Form unparsed = json_of("", R"({"key": "cores", "operator": "NotIn", "values": ["not a value"]})");
  const Form expressions = list_of("matchExpressions", 2, either({
      maybe(70, requirement_form(std::string(generate::kZone) + "|" + generate::kRack)),
      maybe(30, comparison),
      maybe(may_not_parse ? 4 : 0, unparsed),
  }));
  const Form names = node_fields(plot);
  return record(name, {either({
      maybe(75, fields({expressions, plot.extra(15, names)})),
      plot.extra(plot.has(kHolds) ? 300 : 20, fields({names})),
      plot.extra(4, fields({})),
  })});
}

Form node_affinity(const Plot& plot) {
  const Form preference = fields({json_of("weight", kWeights), node_term(plot, "preference", false)});
  Form terms = list_of("nodeSelectorTerms", 3, node_term(plot, "", true));
  // Without extras, a pod names one node or none.
  const Form pinned = list_of("nodeSelectorTerms", 1, fields({node_fields(plot)}));
  if (!plot.extras) terms = either({maybe(80, fields({terms})), maybe(20, fields({pinned}))});
  return group("nodeAffinity", {
      plot.about({kSelectors}, plot.is_about_eligibility() ? 55 : 90, record(kRequired, {terms})),
      plot.about({kPreferredNodes}, 95, list_of(kPreferred, 3, preference)),
  });
}

// Other pods

// The key `rev` is in no selector until matchLabelKeys puts it there.
Form selecting(const Plot& plot, const char* label_keys) {
  const Form expressions = list_of("matchExpressions", 2, requirement_form("app|tier"));
  const Form labels = record("matchLabels", {text_of("app", "a|a|a|b"), maybe(15, text_of("tier", "a|b"))});
  const Form selector = record("labelSelector", {either({
      maybe(55, fields({labels, maybe(10, expressions)})),
      maybe(40, fields({expressions})),
      plot.extra(6, fields({})),
  })});
  return plot.extra_if_absent(96, fields({selector, maybe(12, json_of("", label_keys))}));
}

Form topology_key() {
  const std::string host = generate::kHost;
  const std::string zone = generate::kZone;
  return text_of("topologyKey", host + "|" + host + "|" + zone + "|" + zone + "|" + generate::kRack);
}

Form pod_term(const Plot& plot, const std::string& name) {
  const Form spaces = record("namespaceSelector", {either({
      maybe(15, fields({})),
      maybe(50, fields({record("matchLabels", {text_of("team", "a|b")})})),
      maybe(30, fields({record("matchLabels", {text_of("kubernetes.io/metadata.name", "default|shop")})})),
      maybe(25, fields({list_of("matchExpressions", 1, requirement_form("team"))})),
  })});
  return record(name, {
      selecting(plot, R"({"matchLabelKeys": ["rev"]}|{"mismatchLabelKeys": ["rev"]})"),
      topology_key(),
      plot.about({kNamespaces}, 35, list_of("namespaces", 2, text_of("", "default|shop"))),
      plot.about({kNamespaces}, 55, spaces),
  });
}

Form pod_affinity(const Plot& plot, const char* name, Topic required, Topic preferred, int share) {
  const Form weighted = fields({json_of("weight", kWeights), pod_term(plot, "podAffinityTerm")});
  return group(name, {
      plot.about({required}, share, eager(plot.has(kManyTerms), list_of(kRequired, 3, pod_term(plot, "")))),
      plot.about({preferred}, std::min(share, 70), list_of(kPreferred, 3, weighted)),
  });
}

Form spreading(const Plot& plot) {
  const Form strict = fields({
      text_of("whenUnsatisfiable", "DoNotSchedule"),
      maybe(55, json_of("minDomains", "1|2|2|3|3|4")),
  });
  const Form soft = fields({text_of("whenUnsatisfiable", "ScheduleAnyway")});
  Form selector = selecting(plot, R"({"matchLabelKeys": ["rev"]})");
  selector.dull = plot.is_about_eligibility();
  const Form constraints = list_of("topologySpreadConstraints", 3, fields({
      selector,
      topology_key(),
      json_of("maxSkew", "1|1|1|2|3"),
      either({maybe(plot.has(kSpread) ? 90 : 10, strict), maybe(plot.has(kSoftSpread) ? 90 : 10, soft)}),
      maybe(plot.has(kTaints) ? 90 : 30, text_of("nodeTaintsPolicy", "Honor|Honor|Honor|Ignore")),
      maybe(40, text_of("nodeAffinityPolicy", "Honor|Ignore")),
  }));
  return distinct("topologyKey|whenUnsatisfiable", eager(plot.has(kManyTerms), constraints));
}

Form owners() {
  return distinct("controller", list_of("ownerReferences", 2, fields({
      either({
          maybe(55, fields({
              text_of("apiVersion", "apps/v1|apps/v1|apps/v1|example.com/v1"),
              text_of("kind", "ReplicaSet|StatefulSet"),
          })),
          maybe(40, fields({text_of("apiVersion", "v1"), text_of("kind", "ReplicationController")})),
          maybe(5, fields({text_of("apiVersion", "batch/v1"), text_of("kind", "Job")})),
      }),
      text_of("name", "web|web|web|db"),
      text_of("uid", "owner"),
      maybe(90, json_of("controller", "true|true|true|true|false")),
  })));
}

// The rest

Form volumes(const Plot& plot, bool placed) {
  // A placed pod may name the claim of another's ephemeral volume.
  const std::string claims =
      plot.claim_names() + (plot.has(kEphemeral) ? "|pod-1-scratch" : "");
  const Form named = fields({record("persistentVolumeClaim", {text_of("claimName", claims)})});
  const Form ephemeral = json_of("", generate::make_ephemeral_volume().dump());
  const Form inline_disk = json_of("",
      R"({"awsElasticBlockStore": {"volumeID": "d"}}|{"gcePersistentDisk": {"pdName": "d"}}|)"
      R"({"azureDisk": {"diskName": "d", "diskURI": "https://example.com/d"}}|{"cinder": {"volumeID": "d"}}|)"
      R"({"vsphereVolume": {"volumePath": "d"}}|{"portworxVolume": {"volumeID": "d"}}|)"
      R"({"rbd": {"monitors": ["example.com"], "image": "d"}}|)"
      R"({"iscsi": {"targetPortal": "example.com", "iqn": "iqn.2026-01.com.example:d", "lun": 0}})");
  const bool holds = plot.has(kHolds) && !placed;
  const bool others_matter = plot.has_any({kAttach, kExclusive});
  const int share = plot.has_claims() ? (placed && !others_matter ? 10 : 97) : (holds ? 25 : 0);
  return maybe(share, eager(plot.has_any({kStaticVolumes, kHolds}), list_of("volumes", 3, either({
      maybe(plot.has_claims() ? 90 : 0, named),
      plot.only({kEphemeral}, 90, ephemeral),
      maybe(holds ? 10 : 0, inline_disk),
      maybe(4, json_of("", R"({"emptyDir": {}})")),
  }))));
}

Form holds(const Plot& plot) {
  const Form gate = fields({text_of("name", "example.com/quota|example.com/audit")});
  return fields({
      maybe(15, distinct("name", list_of("schedulingGates", 2, gate))),
      maybe(15, json_of("resourceClaims", R"([{"name": "gpu", "resourceClaimName": "gpu"}])")),
      maybe(plot.recent ? 10 : 0, json_of("schedulingGroup", R"({"podGroupName": "gang"})")),
      maybe(plot.recent ? 10 : 0, json_of("workloadRef", R"({"name": "job", "podGroup": "gang"})")),
      maybe(plot.recent ? 50 : 0, json_of("hostUsers", "false|false|true")),
  });
}

Form identity(const Plot& plot) {
  Form labels = group("labels", {
      plot.extra_if_absent(94, text_of("app", "a|a|a|b")),
      maybe(55, text_of("tier", plot.and_extra("a|a|b|b", ""))),
      maybe(90, text_of("rev", "a|a|b")),
  });
  labels.dull = *plot.topics.rbegin() < kAffinity || *plot.topics.begin() > kDefaultSpread;
  const char* mostly_default = "default|default|default|default|default|default|default|shop";
  const char* spaces = plot.has(kNamespaces) ? "default|shop" : mostly_default;
  return fields({text_of("namespace", spaces), labels});
}

}  // namespace

Form pending_pod_form(const Plot& plot) {
  const bool spreads = plot.has_any({kSpread, kSoftSpread});
  return fields({
      record("metadata", {identity(plot), plot.about({kDefaultSpread}, 80, owners())}),
      record("spec", {
          json_of("priority", "0"),
          demands(plot, false),
          plot.about({kTaints, kHolds}, plot.has(kTaints) ? 75 : 15, tolerations(plot)),
          plot.about({kSelectors}, 35, node_selector(plot)),
          group("affinity", {
              node_affinity(plot),
              pod_affinity(plot, "podAffinity", kAffinity, kPreferredPods, 95),
              pod_affinity(plot, "podAntiAffinity", kAntiAffinity, kPreferredPods, 95),
          }),
          plot.about({kSpread, kSoftSpread, kDefaultSpread}, spreads ? 97 : (plot.topology ? 10 : 0), spreading(plot)),
          volumes(plot, false),
          plot.only({kHolds}, 100, holds(plot)),
      }),
      json_of("status", R"({"phase": "Pending"})"),
  });
}

Form placed_pod_form(const Plot& plot) {
  return maybe(80, fields({
      record("metadata", {identity(plot), plot.extra(plot.has(kExclusive) ? 25 : 8, terminating_form())}),
      record("spec", {
          text_of("nodeName", plot.node_names()),
          json_of("priority", "0"),
          demands(plot, true),
          group("affinity", {
              pod_affinity(plot, "podAffinity", kAttracted, kAttracted, 45),
              pod_affinity(plot, "podAntiAffinity", kRepelled, kAttracted, 55),
          }),
          volumes(plot, true),
      }),
      record("status", {
          either({
              maybe(94, fields({text_of("phase", "Running|Running|Pending")})),
              maybe(6, fields({text_of("phase", plot.and_extra("Succeeded", "Failed"))})),
          }),
          plot.about({kResizes}, 70, resize(plot)),
      }),
  }));
}

}  // namespace ecache::conform
