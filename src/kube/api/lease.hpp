// Leader election: of the replicas that share a Lease, only its holder schedules (SERVE-LEASE).
#pragma once

#include "kube/api/client.hpp"
#include "kube/field.hpp"

namespace ecache::kube::api {

class Lease {
 public:
  // Starts at once, and stays where it is for as long as the client runs.
  Lease(Client& client, const std::string& space, std::string name);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  // It goes by the clock, so it is right even just after the process was suspended.
  bool held() const { return Clock::now() < held_until_; }
  // Lets another replica take over without waiting. Runs the client until that is done, or for a second.
  void release();

 private:
  void read();
  void consider(const Field& lease);
  void write(const char* method, const std::string& path, const std::string& metadata);
  void end_round(const std::string& outcome);

  Client& client_;
  std::string collection_, name_, identity_;
  Clock::time_point held_until_;
  std::string version_;           // The last that we read,
  Clock::time_point changed_at_;  // and when we first read it.
  std::string acquired_, outcome_;
  int transitions_ = 0;
  bool releasing_ = false, released_ = false;
};

}  // namespace ecache::kube::api
