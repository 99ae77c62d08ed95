// Every field that spec/rules.md reads, and some that it must not. Different labels take the same few values, so that
// selectors often match, and so that a port shows if it takes one label for another.
#pragma once

#include "proptests/conform/stories/plot.hpp"

namespace ecache::conform {

inline constexpr const char* kOldRegion = "failure-domain.beta.kubernetes.io/region";

// cluster_forms.cpp
Form requirement_form(const std::string& keys);
Form terminating_form();
Form node_form(const Plot& plot);
Form namespace_form();
Form service_form();
Form controller_form(bool takes_expressions);

// pod_forms.cpp
Form pending_pod_form(const Plot& plot);
Form placed_pod_form(const Plot& plot);

// storage_forms.cpp
Form claim_form(const Plot& plot, bool ephemeral);
Form volume_form(const Plot& plot);
Form class_form(const Plot& plot);
Form csi_node_form(const Plot& plot);
Form csi_driver_form(const Plot& plot);
Form attachment_form(const Plot& plot);
Form pool_form();

}  // namespace ecache::conform
