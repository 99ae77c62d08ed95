#include "kube/api/reflector.hpp"

#include <fmt/core.h>

#include "kube/api/log.hpp"
#include "kube/api/wire.hpp"
#include "kube/decode.hpp"

namespace ecache::kube::api {

Reflector::Reflector(Client& client, Resource resource, Changed changed)
    : client_(client), resource_(resource), changed_(std::move(changed)) {
  list("");
}

void Reflector::list(const std::string& from) {
  if (from.empty()) {
    for (auto& [name, listed] : objects_) listed = false;
  }
  const auto done = [this, from](const Reply& reply) {
    if (reply.status == 429 && !from.empty()) return list(from);  // A busy server is spared the earlier pages.
    // The server cuts off a page that takes over a minute, and we one that is too large. A smaller one may pass.
    if (reply.cut) page_size_ = std::max(page_size_ / 4, 1);
    if (!reply.ok()) return start_over(reply.why);
    try {
      simdjson::dom::parser parser;
      take_page(parse(parser, reply.body));
    } catch (const std::runtime_error& error) {
      start_over(fmt::format("the answer is not a list: {}", error.what()));
    }
  };
  const std::string next = from.empty() ? "" : "&continue=" + escaped(from);
  client_.send({.path = fmt::format("{}?limit={}{}", resource_.path, page_size_, next), .done = done});
}

void Reflector::take_page(const Field& page) {
  const std::string next = page["metadata"]["continue"].text();
  page["items"].each([&](const Field& item) { take(item, false); });
  if (!next.empty()) return list(next);
  version_ = *page["metadata"]["resourceVersion"].name();
  std::erase_if(objects_, [&](const auto& object) {
    if (!object.second) changed_(resource_.kind, {object.first, empty_}, nullptr);
    return !object.second;
  });
  page_size_ = kPageSize;
  watch();
}

// A watch that worked is resumed at once. After any other, changes may be going unseen, so the view is not current.
void Reflector::watch() {
  const auto done = [this, began = Clock::now(), from = version_](const Reply& reply) {
    if (reply.status == 410 || version_.empty()) return start_over("the watch expired");
    if (!reply.ok() && !reply.cut) return start_over(reply.why);
    if (version_ == from && Clock::now() - began < 1s) return start_over("the watch ended at once");
    backoff_ = {};
    watch();
  };
  client_.send({.path = fmt::format("{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                                    resource_.path, kWatchTime.count(), escaped(version_)),
                .done = done,
                .line = [this](const std::string& line) { return take_event(line); },
                .patience = 10s});
}

// After an ERROR event, which is how a 410 mostly comes, or a line that is no event, only a list can say what is true.
bool Reflector::take_event(const std::string& line) {
  try {
    simdjson::dom::parser parser;
    const Field event = parse(parser, line), object = event["object"];
    const int type = event["type"].one_of({"BOOKMARK", "ADDED", "MODIFIED", "DELETED"});
    version_ = *object["metadata"]["resourceVersion"].name();
    if (type != 0) take(object, type == 3);
    if (type != 0) backoff_ = {};
  } catch (const std::runtime_error&) {
    version_.clear();
  }
  return !version_.empty();
}

void Reflector::take(const Field& json, bool deleted) {
  try {
    const Object gone = decode(resource_.kind, json, kEmpty<Admission>, true).value();
    empty_ = gone.value;
    objects_[gone.name] = true;
    if (deleted) objects_.erase(gone.name);
    changed_(resource_.kind, gone, deleted ? nullptr : &json);
  } catch (const BadField& fault) {
    log("cannot read " + describe(fault, resource_.kind, json));
  }
}

void Reflector::start_over(std::string_view why) {
  version_.clear();
  log(fmt::format("{}: {}; listing again", resource_.path, why));
  client_.after(backoff_.next(), [this] { list(""); });
}

}  // namespace ecache::kube::api
