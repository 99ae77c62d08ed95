// What an API server would do with the objects that forms give.
#pragma once

#include "proptests/conform/stories/events.hpp"

namespace ecache::conform {

// Fills in what follows from other fields, and takes out what would be rejected. A server before 1.34 does not merge
// a spread constraint's matchLabelKeys.
void admit(json& object, bool merges_constraints);

// Whether the one may be updated to the other. If not, it has to be deleted and made again.
bool may_update(const json& before, const json& after, bool may_resize);

}  // namespace ecache::conform
