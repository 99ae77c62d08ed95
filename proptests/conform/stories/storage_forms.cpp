// Claims, volumes, their classes, and CSI's objects.
#include "proptests/conform/stories/forms.hpp"

// clang-format off: it would indent each nested form as far as its opening bracket.
namespace ecache::conform {
namespace {

using enum Topic;

// As choices, so that it far outweighs another beside it.
std::string often(const std::string& choice) {
  std::string choices = choice;
  for (int i = 0; i < 15; ++i) choices += "|" + choice;
  return choices;
}

std::string drivers(const Plot& plot) {
  const std::string usual = generate::kDriver;
  if (plot.has(kInTree)) return usual + "|" + plot.plugin.driver + "|" + plot.plugin.driver;
  return plot.and_extra(usual + "|" + usual + "|" + usual, generate::kOtherDriver);
}

// What a claim asks for and a volume offers.
Form storage_terms(const Plot& plot) {
  const std::string once = R"(["ReadWriteOnce"])";
  const std::string modes = (plot.has(kExclusive) ? once : often(once)) + R"(|["ReadWriteOncePod"])";
  const std::string classes = plot.has(kStaticVolumes) ? often("slow") + "|fast" : "slow|slow|fast";
  const Form old_class = record("annotations", {text_of("volume.beta.kubernetes.io/storage-class", "slow|fast")});
  Form terms = fields({
      group("metadata", {plot.extra(4, old_class), plot.extra(plot.has(kHolds) ? 30 : 3, terminating_form())}),
      record("spec", {
          json_of("accessModes", plot.and_extra(modes, R"(["ReadWriteOnce", "ReadWriteMany"])")),
          plot.extra_if_absent(97, text_of("storageClassName", classes)),
          either({
              maybe(95, fields({text_of("volumeMode", "Filesystem")})),
              plot.extra(3, fields({text_of("volumeMode", "Block")})),
          }),
      }),
  });
  terms.dull = !plot.has_any({kUnbound, kExclusive, kAttach});
  return terms;
}

Form attributes_class(const Plot& plot) {
  return plot.only({kUnbound}, plot.extras ? 3 : 0, text_of("volumeAttributesClassName", "gold|tin"));
}

Form zone_labels(const Plot& plot) {
  const std::string zones = plot.and_extra("a|a|b", "a__b|b__c|a__");
  return fields({
      maybe(40, text_of(generate::kZone, zones)),
      plot.extra(25, text_of(generate::kOldZone, zones)),
      plot.extra(12, text_of(generate::kRegion, "a|a|b")),
      plot.extra(12, text_of(kOldRegion, "a|a|b")),
  });
}

Form volume_source(const Plot& plot) {
  const Form handle = text_of("volumeHandle", plot.and_extra("$name|$name", "pv-1"));
  const bool is_azure = plot.plugin.source == std::string_view("azureDisk");
  const Form in_tree = record(plot.plugin.source, {
      text_of(plot.plugin.disk, "$name|$name|$name|pv-1"),
      maybe(is_azure ? 100 : 0, text_of("diskName", "$name")),
  });
  Form source = either({
      maybe(90, fields({record("csi", {text_of("driver", drivers(plot)), handle}), attributes_class(plot)})),
      plot.extra(8, fields({json_of("nfs", R"({"server": "files.example.com", "path": "/"})")})),
      plot.only({kInTree}, 300, fields({in_tree})),
  });
  source.dull = !plot.has_any({kAttach, kInTree, kDriver, kStaticVolumes});
  return source;
}

Form volume_affinity(const Plot& plot) {
  const std::string zone = generate::kZone;
  const std::string old_zone = generate::kOldZone;
  const std::string keys = plot.has(kInTree) ? zone + "|" + old_zone + "|" + old_zone + "|" + kOldRegion
                                             : zone + "|" + zone + "|" + generate::kRack;
  const Form one_host = fields({
      text_of("key", generate::kHost),
      text_of("operator", "In"),
      list_of("values", 2, text_of("", plot.node_names())),
  });
  const Form expression = either({maybe(80, requirement_form(keys)), maybe(20, one_host)});
  const Form term = fields({
      plot.extra_if_absent(94, list_of("matchExpressions", 2, expression)),
      plot.extra(10, json_of("matchFields", R"([{"key": "metadata.name", "operator": "In", "values": ["node-1"]}])")),
  });
  Form terms = list_of("nodeSelectorTerms", 2, term);
  terms.dull = plot.has(kStaticVolumes);  // Then the choice between volumes is what matters.
  return record("nodeAffinity", {record("required", {terms})});
}

}  // namespace

Form claim_form(const Plot& plot, bool ephemeral) {
  const Form completed = json_of("annotations", R"({"pv.kubernetes.io/bind-completed": "yes"})");
  const Form selected = text_of("volume.kubernetes.io/selected-node", plot.node_names());
  const Form bound = fields({
      group("metadata", {plot.extra_if_absent(96, completed)}),
      record("spec", {text_of("volumeName", plot.volume_names())}),
      either({
          maybe(97, fields({json_of("status", R"({"phase": "Bound"})")})),
          plot.extra(3, fields({json_of("status", R"({"phase": "Lost"})")})),
      }),
  });
  const Form unbound = fields({
      group("metadata", {group("annotations", {maybe(plot.has(kStaticVolumes) ? 5 : 15, selected)})}),
      json_of("status", R"({"phase": "Pending"})"),
  });
  const Form selector = record("selector", {either({
      fields({record("matchLabels", {text_of("tier", "a|b")})}),
      fields({list_of("matchExpressions", 1, requirement_form("tier"))}),
  })});
  const Form owner = list_of("ownerReferences", 1, fields({
      json_of("", R"({"apiVersion": "v1", "kind": "Pod", "name": "subject"})"),
      text_of("uid", "subject|subject|subject|subject|subject|earlier"),
      maybe(95, json_of("controller", "true")),
  }));
  return maybe(plot.has(kHolds) ? 70 : 95, fields({
      group("metadata", {maybe(ephemeral ? 95 : 0, owner)}),
      record("spec", {
          record("resources", {record("requests", {text_of("storage", "1Gi|2Gi")})}),
          plot.only({kUnbound}, plot.extras ? (plot.has(kStaticVolumes) ? 50 : 10) : 0, selector),
          attributes_class(plot),
      }),
      storage_terms(plot),
      either({maybe(plot.has(kBound) ? 100 : 5, bound), maybe(plot.has(kUnbound) ? 70 : 8, unbound)}),
  }));
}

Form volume_form(const Plot& plot) {
  const Form reservation = record("claimRef", {
      text_of("namespace", "default|default|default|default|shop"),
      text_of("name", plot.claim_names()),
      plot.extra(60, text_of("uid", "current|current|earlier")),
  });
  const bool placed_somewhere = plot.rule == "RULE-BINDING";
  const bool labelled = plot.rule == "RULE-ZONE" || plot.has_any({kInTree, kEphemeral});
  return plot.extra_if_absent(95, fields({
      group("metadata", {group("labels", {
          maybe(labelled ? 100 : 0, zone_labels(plot)),
          plot.only({kUnbound}, plot.extras ? 85 : 0, text_of("tier", "a|b")),
      })}),
      record("spec", {
          record("capacity", {text_of("storage", "1Gi|2Gi|2Gi|2Gi|5Gi")}),
          volume_source(plot),
          maybe(placed_somewhere ? 70 : 5, volume_affinity(plot)),
          plot.about({kReservations}, 50, reservation),
      }),
      storage_terms(plot),
      record("status", {text_of("phase", plot.and_extra(often("Available") + "|Bound", "Released"))}),
  }));
}

Form class_form(const Plot& plot) {
  std::string provisioners = drivers(plot);
  if (plot.has(kInTree)) provisioners += std::string("|kubernetes.io/") + plot.plugin.name;
  const Form expression = fields({
      text_of("key", std::string(generate::kZone) + "|" + generate::kRack),
      distinct("", list_of("values", 2, text_of("", "a|b"))),
  });
  const Form term = fields({distinct("key", list_of("matchLabelExpressions", 2, expression))});
  // Other stories need a class that provisions anywhere, or nowhere.
  const bool is_aside = plot.has_any({kCapacity, kAttach, kDriver, kStaticVolumes});
  return plot.extra_if_absent(96, fields({
      either({
          maybe(plot.has(kStaticVolumes) ? 900 : 6, fields({text_of("provisioner", "kubernetes.io/no-provisioner")})),
          maybe(45, fields({text_of("provisioner", provisioners)})),
      }),
      either({
          maybe(94, fields({text_of("volumeBindingMode", "WaitForFirstConsumer")})),
          maybe(6, fields({text_of("volumeBindingMode", "Immediate")})),
      }),
      plot.about({kUnbound}, is_aside ? 20 : 80, distinct("", list_of("allowedTopologies", 2, term))),
  }));
}

Form csi_node_form(const Plot& plot) {
  const std::string own = std::string("kubernetes.io/") + plot.plugin.name;
  const std::string plugins = own + "|kubernetes.io/rbd," + own + "|" + own + ",kubernetes.io/rbd|kubernetes.io/rbd";
  const Form driver = fields({
      text_of("name", drivers(plot)),
      text_of("nodeID", "$name"),
      plot.only({kAttach}, 85, record("allocatable", {maybe(95, json_of("count", "0|1|1|2|2|3"))})),
  });
  return maybe(88, fields({
      group("metadata", {group("annotations", {
          plot.only({kInTree}, 85, text_of("storage.alpha.kubernetes.io/migrated-plugins", plugins)),
      })}),
      record("spec", {distinct("name", list_of("drivers", 3, driver))}),
  }));
}

Form csi_driver_form(const Plot& plot) {
  return maybe(85, fields({record("spec", {
      json_of("storageCapacity", plot.has(kCapacity) ? "true|true|true|true|false" : "false"),
      plot.only({kDriver}, 75, json_of("preventPodSchedulingIfMissing", "true|true|true|false")),
  })}));
}

Form attachment_form(const Plot& plot) {
  return maybe(60, fields({record("spec", {
      text_of("attacher", drivers(plot)),
      text_of("nodeName", plot.node_names()),
      record("source", {text_of("persistentVolumeName", plot.volume_names())}),
  })}));
}

Form pool_form() {
  return maybe(80, fields({
      text_of("storageClassName", "slow|slow|slow|fast"),
      maybe(90, text_of("capacity", "0|1Gi|2Gi|5Gi")),
      maybe(30, text_of("maximumVolumeSize", "512Mi|1Gi|2Gi")),
      maybe(92, record("nodeTopology", {
          maybe(60, record("matchLabels", {text_of(generate::kZone, "a|b")})),
          maybe(30, list_of("matchExpressions", 1, requirement_form(generate::kRack))),
      })),
  }));
}

}  // namespace ecache::conform
