#include "kube/api/binder.hpp"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "kube/api/log.hpp"
#include "kube/api/wire.hpp"
#include "kube/manifests/admission.hpp"

namespace ecache::kube::api {
namespace {

namespace json = boost::json;

// Whether the server turned the request down before it stored anything. A webhook that fails or hangs causes a 500.
bool is_refusal(const Reply& reply) {
  if (reply.status == 500) return reply.why.find("webhook") != std::string::npos;
  return reply.status >= 300 && reply.status < 500 && reply.status != 408;
}

}  // namespace

void Inventory::note(const Object& object, const std::string& version) {
  const auto keep = [&](auto& map, typename std::remove_reference_t<decltype(map)>::mapped_type value) {
    map[object.name] = std::move(value);
    if (version.empty()) map.erase(object.name);
  };
  if (const auto* claim = std::get_if<Claim>(&object.value)) keep(claims, {*claim, version});
  if (const auto* volume = std::get_if<Interned<Volume>>(&object.value)) keep(volumes, {*volume, version});
  if (const auto* node = std::get_if<std::optional<Node>>(&object.value)) keep(nodes, node->value_or(Node()).labels);
}

Binder::Binder(Client& client, WriteQueue& writes, const Inventory& inventory, const Engine::Result& placement,
               Handlers handlers)
    : client_(client),
      writes_(writes),
      inventory_(inventory),
      pod_(placement.pod),
      node_(placement.node),
      handlers_(std::move(handlers)) {
  for (const Choice& choice : placement.reservation) steps_.push_back({choice});
}

std::function<void(const Reply&)> Binder::then(void (Binder::*handler)(const Reply&)) {
  return [weak = weak_from_this(), handler](const Reply& reply) {
    if (const auto self = weak.lock()) (*self.*handler)(reply);
  };
}

void Binder::fail(const std::string& why, bool blames_node) {
  waits_ = false;
  if (handlers_.failed) std::exchange(handlers_.failed, nullptr)(why, blames_node);
}

void Binder::advance() {
  const auto self = shared_from_this();  // A failure makes the owner drop us.
  if (!waits_) return;
  if (!inventory_.nodes.contains(node_)) fail("the node was deleted");
  if (Clock::now() > deadline_) fail("its volumes were not bound in time");
  bool all = true;
  for (Step& step : steps_) all = waits_ && ready(step) && all;
  if (waits_ && all) bind();
}

bool Binder::ready(Step& step) {
  const auto& [claim, version] = at_or_empty(inventory_.claims, *step.choice.claim);
  if (!claim.exists || claim.terminating) {
    fail(fmt::format("claim {} was deleted", *step.choice.claim));
  } else if (!claim.bound) {
    step.choice.volume ? reserve_volume(step, claim) : select_node(step, claim, version);
  } else if (const Interned<Volume>& volume = at_or_empty(inventory_.volumes, *claim.volume).value) {
    if (volume->reaches(*at_or_empty(inventory_.nodes, node_))) return true;
    fail(fmt::format("volume {} does not reach the node", *claim.volume));
  }
  return false;
}

void Binder::reserve_volume(Step& step, const Claim& claim) {
  const Symbol& name = step.choice.claim;
  const auto& [volume, version] = at_or_empty(inventory_.volumes, *step.choice.volume);
  const bool ours = volume->claim == name;
  const bool free = volume && (!volume->claim || (ours && !volume->claim_uid)) && volume->offer.holds(claim.need) &&
                    volume->reaches(*at_or_empty(inventory_.nodes, node_));
  json::object metadata{{"resourceVersion", version}};
  if (!ours) metadata["annotations"] = {{"pv.kubernetes.io/bound-by-controller", "yes"}};
  const json::object reference{{"apiVersion", "v1"},
                               {"kind", "PersistentVolumeClaim"},
                               {"namespace", space_of(*name)},
                               {"name", short_name(*name)},
                               {"uid", *claim.uid}};
  mark(step, version, ours && volume->claim_uid == claim.uid, free,
       "/api/v1/persistentvolumes/" + escaped(*step.choice.volume),
       serialize(json::object{{"metadata", metadata}, {"spec", {{"claimRef", reference}}}}));
}

void Binder::select_node(Step& step, const Claim& claim, const std::string& version) {
  const json::object metadata{{"resourceVersion", version},
                              {"annotations", {{"volume.kubernetes.io/selected-node", node_}}}};
  mark(step, version, *claim.selected_node == node_, !claim.selected_node,
       path_of("persistentvolumeclaims", *step.choice.claim), serialize(json::object{{"metadata", metadata}}));
}

// The write names the version that it replaces. So any later version that lacks our mark has had it taken off.
void Binder::mark(Step& step, const std::string& version, bool marked, bool free, const std::string& path,
                  std::string patch) {
  const std::string before = std::exchange(step.version, version);
  if (marked || (before == version && !version.empty())) return;
  if (!free || !before.empty()) return fail(fmt::format("the choice for claim {} no longer holds", *step.choice.claim));
  const Request request{"PATCH", path, std::move(patch), then(&Binder::marked)};
  writes_.push(space_of(pod_->name),
               [weak = weak_from_this(), request] { return weak.expired() ? std::nullopt : std::optional(request); });
}

void Binder::marked(const Reply& reply) {
  if (waits_ && !reply.ok()) fail(reply.why, is_refusal(reply) && reply.status != 409);
}

void Binder::bind() {
  waits_ = false;
  writes_.push(space_of(pod_->name), [weak = weak_from_this()] {
    const auto self = weak.lock();
    return self ? self->binding() : std::nullopt;
  });
}

// A pod that may be bound already has to keep its room, so there is no use in looking at it again.
std::optional<Request> Binder::binding() {
  if (!in_doubt_ && !handlers_.still_fits()) {
    fail("it no longer fits there", false);
    return std::nullopt;
  }
  sent_ = true;
  const json::object body{
      {"apiVersion", "v1"},
      {"kind", "Binding"},
      {"metadata", {{"namespace", space_of(pod_->name)}, {"name", short_name(pod_->name)}, {"uid", pod_->uid}}},
      {"target", {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node_}}}};
  return Request{"POST", path_of("pods", pod_->name) + "/binding", serialize(body), then(&Binder::bound)};
}

// Once in doubt, a refusal proves nothing: it may be because an earlier try went through.
void Binder::bound(const Reply& reply) {
  if (reply.ok()) return;
  const bool refused = is_refusal(reply);
  in_doubt_ |= reply.sends > (refused ? 1 : 0);
  if (!in_doubt_) return fail(reply.why, refused);
  log(fmt::format("{} may be bound to {}: {}", pod_->name, node_, reply.why));
  if (!refused) return bind_later();
  client_.send({.path = path_of("pods", pod_->name), .done = then(&Binder::checked)});
}

void Binder::checked(const Reply& reply) {
  try {
    if (!reply.ok()) throw std::runtime_error(reply.why);
    simdjson::dom::parser parser;
    if (!parse(parser, reply.body)["spec"].required()["nodeName"]) return fail("the binding was refused");
  } catch (const std::runtime_error& error) {
    log(fmt::format("{} was not read: {}", pod_->name, error.what()));
  }
  bind_later();
}

void Binder::bind_later() {
  client_.after(backoff_.next(), [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->bind();
  });
}

}  // namespace ecache::kube::api
