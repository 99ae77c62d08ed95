#include "proptests/conform/stories/form.hpp"

#include <algorithm>

namespace ecache::conform {
namespace {

using Kind = Form::Kind;

std::vector<std::string> split(const std::string& choices) {
  std::vector<std::string> words(1);
  for (const char letter : choices) {
    if (letter == '|') {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  return words;
}

std::size_t draw_alternative(const Form& form, Dice& dice) {
  int total = 0;
  for (const Form& alternative : form.parts) total += alternative.share;
  std::size_t choice = 0;
  for (int left = dice.below(total); left >= form.parts[choice].share; ++choice) left -= form.parts[choice].share;
  return choice;
}

json render_record(const Form& form, const Draft& draft, const std::string& name) {
  json made = json::object();
  for (std::size_t i = 0; i < form.parts.size(); ++i) {
    const Form& field = form.parts[i];
    if (!draft.parts[i].present) continue;
    json value = render(field, draft.parts[i], name);
    if (field.name.empty()) {
      made.update(value, /*merge_objects=*/true);
    } else if (field.kind != Kind::kGroup || !value.empty()) {
      made[field.name] = std::move(value);
    }
  }
  return made;
}

json render_list(const Form& form, const Draft& draft, const std::string& name) {
  json made = json::array();
  for (const Draft& part : draft.parts) {
    json item = render(form.parts[0], part, name);
    const auto repeats = [&](const json& earlier) {
      return std::ranges::all_of(form.distinct_in, [&](const std::string& field) {
        return field.empty() ? earlier == item : earlier.value(field, json()) == item.value(field, json());
      });
    };
    if (form.distinct_in.empty() || std::ranges::none_of(made, repeats)) made.push_back(std::move(item));
  }
  return made;
}

bool has_choice(const Form& form) {
  if (form.kind == Kind::kEither) return std::ranges::count(form.parts, 0, &Form::share) + 1 < std::ssize(form.parts);
  return std::ranges::any_of(form.values, [&](const json& value) { return value != form.values[0]; });
}

Draft choose_another(const Form& form, const Draft& old, Dice& dice) {
  while (true) {
    Draft other = draw(form, dice);
    const bool is_value = form.kind == Kind::kValue;
    if (is_value ? form.values[other.choice] != form.values[old.choice] : other.choice != old.choice) return other;
  }
}

}  // namespace

Form text_of(const std::string& name, const std::string& choices) {
  Form form = {Kind::kValue, name};
  for (const std::string& word : split(choices)) form.values.emplace_back(word);
  return form;
}

Form json_of(const std::string& name, const std::string& choices) {
  Form form = {Kind::kValue, name};
  for (const std::string& word : split(choices)) form.values.push_back(json::parse(word));
  return form;
}

Form record(const std::string& name, std::vector<Form> fields) { return {Kind::kRecord, name, {}, std::move(fields)}; }

Form group(const std::string& name, std::vector<Form> fields) { return {Kind::kGroup, name, {}, std::move(fields)}; }

Form fields(std::vector<Form> some) { return record("", std::move(some)); }

Form either(std::vector<Form> alternatives) { return {Kind::kEither, "", {}, std::move(alternatives)}; }

Form list_of(const std::string& name, int longest, Form item) {
  Form form = {.kind = Kind::kList, .name = name, .longest = longest};
  form.parts.push_back(std::move(item));
  return form;
}

Form distinct(const std::string& in_fields, Form list) {
  list.distinct_in = split(in_fields);
  return list;
}

Form eager(bool is_so, Form list) {
  if (is_so) list.another = 80;
  return list;
}

Form maybe(int share, Form form) {
  form.share = share;
  return form;
}

Draft draw(const Form& form, Dice& dice) {
  Draft draft = {.present = true};
  if (form.kind == Kind::kValue) {
    draft.choice = dice.below(form.values.size());
  } else if (form.kind == Kind::kEither) {
    draft.choice = draw_alternative(form, dice);
    draft.parts.push_back(draw(form.parts[draft.choice], dice));
  } else if (form.kind == Kind::kList) {
    do {
      draft.parts.push_back(draw(form.parts[0], dice));
    } while (std::ssize(draft.parts) < form.longest && dice.percent(form.another));
  } else {
    for (const Form& field : form.parts) draft.parts.push_back(dice.percent(field.share) ? draw(field, dice) : Draft());
  }
  return draft;
}

json render(const Form& form, const Draft& draft, const std::string& name) {
  if (form.kind == Kind::kEither) return render(form.parts[draft.choice], draft.parts[0], name);
  if (form.kind == Kind::kList) return render_list(form, draft, name);
  if (form.kind != Kind::kValue) return render_record(form, draft, name);
  const json& value = form.values[draft.choice];
  return value.is_string() && value.get_ref<const std::string&>() == "$name" ? json(name) : value;
}

void find_spots(const Form& form, Draft& draft, bool dull, std::vector<Spot>& spots) {
  const auto add = [&](Edit edit) { spots.push_back({&form, &draft, edit, dull}); };
  if (has_choice(form)) add(Edit::kChoose);
  if (form.kind == Kind::kEither) {
    find_spots(form.parts[draft.choice], draft.parts[0], dull, spots);
  } else if (form.kind == Kind::kList) {
    const bool has_room = std::ssize(draft.parts) < form.longest;
    if (has_room) add(Edit::kLengthen);
    if (has_room && form.distinct_in.empty()) add(Edit::kRepeat);
    if (draft.parts.size() > 1) add(Edit::kShorten);
    if (draft.parts.size() > 1) add(Edit::kReverse);
    for (Draft& item : draft.parts) find_spots(form.parts[0], item, dull, spots);
  } else {
    for (std::size_t i = 0; i < form.parts.size(); ++i) {
      const Form& field = form.parts[i];
      if (field.share > 0 && field.share < 100) {
        spots.push_back({&field, &draft.parts[i], Edit::kToggle, dull || field.dull});
      }
      if (draft.parts[i].present) find_spots(field, draft.parts[i], dull || field.dull, spots);
    }
  }
}

Draft edited(const Spot& spot, Dice& dice) {
  const Draft& old = *spot.draft;
  Draft draft = old;
  std::vector<Draft>& items = draft.parts;
  switch (spot.edit) {
    case Edit::kToggle:
      return old.present ? Draft() : draw(*spot.form, dice);
    case Edit::kChoose:
      return choose_another(*spot.form, old, dice);
    case Edit::kLengthen:
      items.push_back(draw(spot.form->parts[0], dice));
      break;
    case Edit::kShorten:
      items.erase(items.begin() + dice.below(items.size()));
      break;
    case Edit::kRepeat:
      items.push_back(old.parts[dice.below(items.size())]);
      break;
    case Edit::kReverse:
      std::ranges::reverse(items);
      break;
  }
  return draft;
}

int relative_odds(const Spot& spot, const Draft& next) {
  const Form& form = *spot.form;
  if (spot.edit == Edit::kToggle) {
    const int without = 100 - form.share;
    return next.present ? 100 * form.share / without : 100 * without / form.share;
  }
  if (form.kind == Kind::kEither) return 100 * form.parts[next.choice].share / form.parts[spot.draft->choice].share;
  if (spot.edit == Edit::kShorten) return 100 - form.another;
  return spot.edit == Edit::kLengthen || spot.edit == Edit::kRepeat ? form.another : 100;
}

}  // namespace ecache::conform
