#include "kube/api/lease.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <random>

#include "kube/api/log.hpp"
#include "kube/api/wire.hpp"

namespace ecache::kube::api {
namespace {

// kube-scheduler's times. The holder stops 5 s before another may start, which lets its last writes land.
constexpr auto kLeaseDuration = 15s, kRenewDeadline = 10s, kRetryPeriod = 2s, kLeasePatience = 5s;

std::string new_identity() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::random_device random;
  return fmt::format("{}_{:08x}{:08x}", host.data(), random(), random());
}

}  // namespace

Lease::Lease(Client& client, const std::string& space, std::string name)
    : client_(client),
      collection_(fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases", escaped(space))),
      name_(std::move(name)),
      identity_(new_identity()) {
  read();
}

void Lease::read() {
  const auto done = [this](const Reply& reply) {
    if (reply.status == 404) return write("POST", collection_, serialize(boost::json::object{{"name", name_}}));
    if (!reply.ok()) return end_round(reply.why);
    try {
      simdjson::dom::parser parser;
      consider(parse(parser, reply.body));
    } catch (const std::runtime_error& error) {
      end_round(fmt::format("the answer is not a Lease: {}", error.what()));
    }
  };
  client_.send({.path = collection_ + '/' + escaped(name_), .done = done, .patience = kLeasePatience});
}

// Clocks differ between machines, so a Lease expires when we ourselves have seen it unchanged for its duration.
void Lease::consider(const Field& lease) {
  const Field spec = lease["spec"];
  const std::string holder = spec["holderIdentity"].text(), version = *lease["metadata"]["resourceVersion"].name();
  if (version != version_) changed_at_ = Clock::now();
  version_ = version;
  transitions_ = spec["leaseTransitions"].count(0, 0, INT32_MAX - 1);
  if (holder != identity_) {
    held_until_ = {};
    const auto expiry = changed_at_ + std::chrono::seconds(spec["leaseDurationSeconds"].count(0));
    if (!holder.empty() && Clock::now() < expiry) return end_round("held by " + holder);
    acquired_.clear();
    ++transitions_;
  }
  write("PUT", collection_ + '/' + escaped(name_), lease["metadata"].json());
}

// Of replicas that write at once, one wins: a name can be created only once, and an update names its version.
void Lease::write(const char* method, const std::string& path, const std::string& metadata) {
  if (acquired_.empty()) acquired_ = timestamp();
  const boost::json::object spec{{"holderIdentity", releasing_ ? "" : identity_},
                                 {"leaseDurationSeconds", kLeaseDuration.count()},
                                 {"acquireTime", acquired_},
                                 {"renewTime", timestamp()},
                                 {"leaseTransitions", transitions_}};
  const std::string body = fmt::format(
      R"({{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{},"spec":{}}})", metadata, serialize(spec));
  const auto done = [this, sent = Clock::now(), releases = releasing_](const Reply& reply) {
    released_ |= releases;
    // A 404 to a create means that the namespace is missing, which the server then says, or else that Leases are.
    const bool no_leases =
        reply.status == 404 && version_.empty() && reply.why.find("namespaces \"") == std::string::npos;
    if (reply.ok() || no_leases) held_until_ = sent + kRenewDeadline;
    if (no_leases) return end_round("this server has no Leases, so there is no election; run only one replica");
    end_round(reply.ok() ? "held by this replica, " + identity_ : reply.why);
  };
  client_.send({.method = method, .path = path, .body = body, .done = done, .patience = kLeasePatience});
}

void Lease::end_round(const std::string& outcome) {
  if (releasing_) return;
  if (outcome != outcome_) log(fmt::format("Lease {}: {}", name_, outcome));
  outcome_ = outcome;
  client_.after(kRetryPeriod, [this] { read(); });
}

void Lease::release() {
  if (!held()) return;
  releasing_ = true;
  read();
  client_.after(1s, [this] { released_ = true; });
  while (!released_) client_.turn();
}

}  // namespace ecache::kube::api
