#include "rules/profile.hpp"

template class ecache::core::Keys<ecache::kube::Profile>;
template class ecache::core::NomineeRefusals<ecache::kube::Profile>;
template class ecache::core::Victims<ecache::kube::Profile>;

namespace ecache::kube {

Profile::Reservation Profile::reserve(Edit& edit, const Pod& pod, Slot node) {
  if (!pod.claims || !pod.plugins->reserves_volumes) return {};
  Reservation choices = Binding::choices(pod, {edit.state(), node}, {edit.state(), node});
  hold_choices(edit, choices, +1);
  return choices;
}

}  // namespace ecache::kube
