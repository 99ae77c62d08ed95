// Reads a KubeSchedulerConfiguration, and refuses whatever of it the rules would not follow (spec/profiles.md).
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "rules/objects/interned.hpp"
#include "rules/objects/plugins.hpp"

namespace ecache::kube {

class Field;

struct Configuration {
  static constexpr std::string_view kKind = "KubeSchedulerConfiguration";

  std::map<std::string, Interned<Plugins>> profiles;  // By scheduler name.
  bool samples = false;                               // It asks that only some of the nodes be scored.
  bool overrides = false;                             // It is from --config, so one among the input is not read.

  bool operator==(const Configuration&) const = default;
  Interned<Plugins> profile_of(const Field& pod_spec) const;
};

// Throws BadField.
Configuration configuration_in(const Field& object);

// The one in the file of --config, or with no path, the default one. Throws InputError.
Configuration read_configuration(const std::string& path);

}  // namespace ecache::kube
