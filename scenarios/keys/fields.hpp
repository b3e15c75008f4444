#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenarios/formats/text.hpp"
#include "scenarios/keys/role.hpp"

namespace spotsim::scenario {

// TableRow is a line of a built-in table, whose cells are parted by bars.
struct TableRow {
  std::size_t indent = 0;
  Words cells;
};
std::vector<TableRow> built_in_table(std::string_view path);
Words trimmed_parts(std::string_view text, char separator);

// Field is one line of scenarios/keys/fields.txt.
struct Field {
  std::string name;
  std::string type;      // This is the first word of its cell.
  Words words;           // The rest are a range, the choices, or the path that it is like.
  std::string fallback;  // It is in brackets if it depends on other keys.
  std::string help;
  Role role;
  std::vector<Field> members;
  const Field* like = nullptr;

  // Returns itself, or the field that it is like.
  const Field& shape() const { return like != nullptr ? *like : *this; }

  // Returns the member of that name, or else the one for any name; null if there is neither.
  const Field* member(std::string_view key) const;
  Words member_names() const;
};

const Field& root_field();

// Returns the one of `words` that is meant, or null. Letter case and a hyphen for an underscore are
// ignored.
const std::string* choice_among(const Words& words, std::string_view typed);

}  // namespace spotsim::scenario
