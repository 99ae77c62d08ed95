// What each event does to the facets. To delete an object, put an empty one.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rules/facets.hpp"

namespace ecache::kube {

void put_node(Edit& edit, const std::string& name, const std::optional<Node>& node);
void put_namespace(Edit& edit, const Symbol& space, Interned<LabelSet> labels);
void put_service(Edit& edit, const Symbol& space, const Symbol& name, const Selector& selector);
void put_claim(Edit& edit, const Symbol& name, const Claim& claim);
void put_volume(Edit& edit, const Symbol& name, const Interned<Volume>& volume);
void put_attachment(Edit& edit, const Symbol& name, const Attachment& attachment);
void put_budget(Edit& edit, const Symbol& name, const Interned<Budget>& budget);

// On this node, `before` becomes `after`. Either may be null.
void move_pod(Edit& edit, Slot node, const std::shared_ptr<const Pod>& before, const std::shared_ptr<const Pod>& after);

// A pod begins (+1) or ceases (-1) to be nominated. Other pods' keys must then allow for its terms and its claims.
void count_nominee(Edit& edit, const Pod& pod, int sign);

// A pod begins (+1) or ceases (-1) to hold these choices.
void hold_choices(Edit& edit, const std::vector<Choice>& choices, int sign);

template <class F>
void count_in(Edit& edit, const typename F::Key& key, const auto& member, int sign) {
  edit.update<F>(key, [&](typename F::Value& bag) { return bag.add(member, sign); });
}

}  // namespace ecache::kube
