// A form lists the fields that an object may have, and their values. A draft is one way to fill it in. As a draft keeps
// each choice apart, any one field can be changed, at any depth, and the object stays valid.
#pragma once

#include <string>
#include <vector>

#include "proptests/generate/parts.hpp"

namespace ecache::conform {

using generate::Dice;
using nlohmann::json;

struct Form {
  enum class Kind : std::uint8_t { kValue, kRecord, kGroup, kEither, kList };

  Kind kind;
  std::string name;  // In its record. The fields of a part with no name are merged into that record.
  std::vector<json> values{};
  std::vector<Form> parts{};  // A record's fields, the alternatives, or a list's one item.
  int share = 100;            // The percentage of drafts that have it. For an alternative, its weight.
  bool dull = false;          // The story is about something else, so it is seldom changed.
  int longest = 1;
  int another = 35;                        // The percentage of lists that go on after each item.
  std::vector<std::string> distinct_in{};  // A list's items differ in these fields together, or for "" in any.
};

// Choices have `|` between them. One that is repeated is likelier. The text "$name" stands for the object's name.
Form text_of(const std::string& name, const std::string& choices);
Form json_of(const std::string& name, const std::string& choices);
Form record(const std::string& name, std::vector<Form> fields);
Form group(const std::string& name, std::vector<Form> fields);  // A record that is left out when it is empty.
Form fields(std::vector<Form> some);                            // A record with no name.
Form either(std::vector<Form> alternatives);
Form list_of(const std::string& name, int longest, Form item);
Form distinct(const std::string& in_fields, Form list);
Form eager(bool is_so, Form list);  // It mostly has several items.
Form maybe(int share, Form form);

struct Draft {
  bool present = false;
  std::size_t choice = 0;  // Of a value, or of an alternative.
  std::vector<Draft> parts{};
};

Draft draw(const Form& form, Dice& dice);
json render(const Form& form, const Draft& draft, const std::string& name);

enum class Edit : std::uint8_t { kToggle, kChoose, kLengthen, kShorten, kRepeat, kReverse };

// Somewhere in a draft that can be changed, and how.
struct Spot {
  const Form* form;
  Draft* draft;
  Edit edit;
  bool dull;
};

void find_spots(const Form& form, Draft& draft, bool dull, std::vector<Spot>& spots);
// What the draft at that spot becomes.
Draft edited(const Spot& spot, Dice& dice);
// How likely a draw is to give that, as a percentage of how likely it is to give what is there now.
int relative_odds(const Spot& spot, const Draft& next);

}  // namespace ecache::conform
