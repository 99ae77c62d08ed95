#include "proptests/conform/stories/stage.hpp"

#include <algorithm>

#include "proptests/conform/stories/api_server.hpp"
#include "proptests/conform/stories/forms.hpp"

namespace ecache::conform {
namespace {

using enum Topic;

constexpr const char* kStorageGroup = "storage.k8s.io/v1";

std::string numbered(const char* stem, int number) { return stem + ("-" + std::to_string(number)); }

// Without extras, what a node holds never changes, and the nodes that hold images stay.
void hold_images(Actor& node, int count) {
  json& images = node.identity["status"]["images"];
  images.push_back(json::parse(R"({"names": ["example.com/big:1"], "sizeBytes": 900000000})"));
  if (count > 1) images.push_back(json::parse(R"({"names": ["example.com/mid:latest"], "sizeBytes": 300000000})"));
  node.stays = true;
}

// Either may be null.
void replace(model::Model& model, const json* before, const json* after) {
  // A pod's namespace may have changed, and with that its name in the model.
  if (before != nullptr && (after == nullptr || (*after)["kind"] == "Pod")) {
    model.apply("DELETED", json{{"kind", (*before)["kind"]}, {"metadata", (*before)["metadata"]}});
  }
  if (after != nullptr) model.apply("ADDED", *after);
}

}  // namespace

Stage::Stage(Plot chosen, std::uint64_t seed)
    : plot(std::move(chosen)), dice(~seed), merges_constraints_(dice.percent(50) || !plot.recent) {
  cast_cluster();
  if (plot.has_claims()) cast_storage();
  const Form& placed = forms_.emplace_back(placed_pod_form(plot));
  for (int i = 1; i <= plot.pods; ++i) cast(placed, "v1", "Pod", numbered("pod", i));

  for (Actor& actor : actors_) {
    if (!actor.stays && !dice.percent(actor.form->share)) continue;
    const Draft draft = draw(*actor.form, dice);
    apply({&actor, draft, object_of(actor, draft)});
  }
  publish();
  // As on separate watches, a pod may come before its node.
  if (dice.percent(20)) {
    std::ranges::stable_partition(story, [](const Event& each) { return each.key().starts_with("Pod/"); });
  }
  subject_ = &cast(forms_.emplace_back(pending_pod_form(plot)), "v1", "Pod", "subject");
  subject_->identity["metadata"]["uid"] = "subject";
  apply(propose_subject());
}

void Stage::cast_cluster() {
  const Form& space = forms_.emplace_back(maybe(plot.has(kNamespaces) ? 65 : 100, namespace_form()));
  for (const char* name : {"default", "shop"}) cast(space, "v1", "Namespace", name).frozen = !plot.has(kNamespaces);
  const Form& node = forms_.emplace_back(node_form(plot));
  for (int i = 1; i <= plot.nodes; ++i) {
    Actor& actor = cast(node, "v1", "Node", numbered("node", i));
    if (!plot.extras && i <= 2) hold_images(actor, i);
  }
  if (!plot.has(kDefaultSpread)) return;
  const Form& service = forms_.emplace_back(service_form());
  const Form& controller = forms_.emplace_back(controller_form(false));
  const Form& replica_set = forms_.emplace_back(controller_form(true));
  const Form& stateful_set = forms_.emplace_back(controller_form(true));
  for (const char* name : {"web", "db"}) cast(service, "v1", "Service", name, "default");
  cast(service, "v1", "Service", "web", "shop");
  cast(controller, "v1", "ReplicationController", "web", "default");
  cast(replica_set, "apps/v1", "ReplicaSet", "web", "default");
  cast(stateful_set, "apps/v1", "StatefulSet", "web", "default");
}

void Stage::cast_storage() {
  const Form& type = forms_.emplace_back(class_form(plot));
  for (const char* name : {"slow", "fast"}) cast(type, kStorageGroup, "StorageClass", name).frozen = !plot.extras;
  const Form& claim = forms_.emplace_back(claim_form(plot, false));
  for (int i = 1; i <= plot.claims; ++i) cast(claim, "v1", "PersistentVolumeClaim", numbered("data", i), "default");
  cast(claim, "v1", "PersistentVolumeClaim", "data-1", "shop");
  const Form& volume = forms_.emplace_back(volume_form(plot));
  for (int i = 1; i <= plot.volume_count(); ++i) cast(volume, "v1", "PersistentVolume", numbered("pv", i));

  if (plot.has(kEphemeral)) {
    const Form& scratch = forms_.emplace_back(claim_form(plot, true));
    for (const char* name : {"subject-scratch", "pod-1-scratch"})
      cast(scratch, "v1", "PersistentVolumeClaim", name, "default");
  }
  if (plot.has_any({kAttach, kInTree, kDriver})) {
    const Form& node = forms_.emplace_back(csi_node_form(plot));
    for (int i = 1; i <= plot.nodes; ++i) cast(node, kStorageGroup, "CSINode", numbered("node", i));
  }
  if (plot.has(kAttach)) {
    const Form& attachment = forms_.emplace_back(attachment_form(plot));
    for (int i = 1; i <= 3; ++i) cast(attachment, kStorageGroup, "VolumeAttachment", numbered("attachment", i));
  }
  if (plot.has_any({kCapacity, kDriver})) {
    const Form& driver = forms_.emplace_back(csi_driver_form(plot));
    for (const char* name : {generate::kDriver, plot.plugin.driver}) cast(driver, kStorageGroup, "CSIDriver", name);
  }
  if (plot.has(kCapacity)) {
    const Form& pool = forms_.emplace_back(pool_form());
    for (const char* space : {"default", "shop"}) cast(pool, kStorageGroup, "CSIStorageCapacity", "pool", space);
  }
}

Actor& Stage::cast(const Form& form, const char* version, const char* kind, const std::string& name,
                   const char* space) {
  json identity = generate::object(dice, version, kind, name, space);
  identity["metadata"].erase("uid");
  return actors_.emplace_back(Actor{&form, std::move(identity)});
}

const json* Stage::find(const std::string& kind, const std::string& space, const std::string& name) const {
  for (const Actor& actor : actors_) {
    if (!actor.object) continue;
    const json& object = *actor.object;
    const json& metadata = object["metadata"];
    if (metadata["name"] == name && object["kind"] == kind && metadata["namespace"] == space) return &object;
  }
  return nullptr;
}

std::shared_ptr<const json> Stage::object_of(const Actor& actor, const Draft& draft) const {
  if (!draft.present) return nullptr;
  json object = render(*actor.form, draft, actor.identity["metadata"]["name"]);
  object.update(actor.identity, /*merge_objects=*/true);
  if (actor.told) object["metadata"]["uid"] = (*actor.told)["metadata"]["uid"];
  admit(object, merges_constraints_);
  static const json::json_pointer kReserver("/spec/claimRef/uid");
  if (object.contains(kReserver) && object[kReserver] == "current") {
    const json& named = object["spec"]["claimRef"];
    const json* claim = find("PersistentVolumeClaim", named["namespace"], named["name"]);
    if (claim != nullptr) object[kReserver] = (*claim)["metadata"].value("uid", "earlier");
  }
  return std::make_shared<const json>(std::move(object));
}

void Stage::list_spots() {
  std::vector<Spot> own;
  for (Actor& actor : actors_) {
    if (actor.frozen) continue;
    own.clear();
    // Coming and going is listed several times over, or it would be lost among an object's fields.
    if (!actor.stays && actor.form->share < 100) own.assign(3, {actor.form, &actor.draft, Edit::kToggle, false});
    if (actor.draft.present) find_spots(*actor.form, actor.draft, false, own);
    for (const Spot& spot : own) {
      if (!spot.dull || dice.below(200) == 0) spots_.emplace_back(&actor, spot);
    }
  }
}

Change Stage::propose() {
  if (spots_.empty()) list_spots();
  const auto count = [&](std::size_t i) -> int& { return proposals_[{spots_[i].second.form, spots_[i].second.edit}]; };
  std::size_t best = dice.below(spots_.size());
  for (int rivals = 5; rivals > 0; --rivals) {
    const std::size_t rival = dice.below(spots_.size());
    if (count(rival) < count(best)) best = rival;
  }
  const auto& [actor, spot] = spots_[best];
  const bool is_whole = spot.form == actor->form;
  count(best) += spot.dull ? 30 : (is_whole ? 1 : 3);

  // The spots point into the actor's draft, which is therefore put back as it was.
  Draft part = edited(spot, dice);
  const int odds = relative_odds(spot, part);
  std::swap(*spot.draft, part);
  const Draft whole = actor->draft;
  std::swap(*spot.draft, part);
  return {actor, whole, object_of(*actor, whole), {spot.form, spot.edit}, odds};
}

Change Stage::propose_subject() {
  const Draft draft = draw(*subject_->form, dice);
  return {subject_, draft, object_of(*subject_, draft)};
}

model::Model Stage::model_after(const Change& change) const {
  model::Model after = model_;
  if (change.actor != subject_) replace(after, change.actor->object.get(), change.object.get());
  return after;
}

void Stage::apply(const Change& change) {
  Actor& actor = *change.actor;
  if (&actor != subject_) replace(model_, actor.object.get(), change.object.get());
  actor.draft = change.draft;
  actor.object = change.object;
  spots_.clear();
}

bool Stage::publish() {
  const std::size_t length = story.size();
  for (Actor& actor : actors_) {
    if (&actor == subject_ || actor.object == actor.told) continue;
    actor.told = update(actor.told, actor.object);
    apply({&actor, actor.draft, actor.told});  // It may have a new uid.
  }
  return story.size() > length;
}

std::shared_ptr<const json> Stage::update(const std::shared_ptr<const json>& before,
                                          const std::shared_ptr<const json>& after) {
  if (!after) {
    if (before) story.push_back({"DELETED", before});
    return nullptr;
  }
  json object = *after;
  const bool is_pod = object["kind"] == "Pod";
  const bool is_bound = is_pod && object["spec"].contains("nodeName");
  if (before) object["metadata"]["uid"] = (*before)["metadata"]["uid"];
  if (before && may_update(*before, object, plot.extras && is_bound)) {
    story.push_back(event("MODIFIED", std::move(object)));
    return story.back().object;
  }

  object["metadata"]["uid"] = new_uid();
  const bool same_name = before && is_pod && (*before)["metadata"]["namespace"] == object["metadata"]["namespace"];
  if (same_name && plot.extras && dice.percent(40)) {
    story.push_back(event("MODIFIED", std::move(object)));
    story.back().replaces = true;
    return story.back().object;
  }

  if (before) story.push_back({"DELETED", before});
  const bool is_fresh = is_bound && object["status"].size() == 1 && !object["metadata"].contains("deletionTimestamp");
  const bool waits_first = is_fresh && dice.percent(10);
  if (waits_first) {
    json pending = object;
    pending["spec"].erase("nodeName");
    pending["status"]["phase"] = "Pending";
    story.push_back(event("ADDED", std::move(pending)));
  }
  story.push_back(event(waits_first ? "MODIFIED" : "ADDED", std::move(object)));
  return story.back().object;
}

}  // namespace ecache::conform
