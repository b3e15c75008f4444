#include "scenarios/keys/fields.hpp"

#include "scenarios/formats/built_in.hpp"

namespace spotsim::scenario {
namespace {

void link(Field& field, const Field& root) {
  if (field.type == "like") {
    field.like = &root;
    for (const std::string& key : split(field.words.front(), '.')) {
      field.like = field.like->member(key);
    }
  }
  for (Field& member : field.members) link(member, root);
}

struct Table {
  Table() {
    for (const auto& [indent, cells] : built_in_table("keys/fields.txt")) {
      Field* parent = &root;
      for (std::size_t depth = indent / 2; depth > 0; --depth) parent = &parent->members.back();
      const Words type = split(cells.at(1), ' ');
      const Words words(type.begin() + 1, type.end());
      const Role role = cells.size() > 4 ? Role::named(cells[4]) : parent->role;
      for (const std::string& name : split(cells[0], ' '))
        parent->members.push_back({name, type.front(), words, cells.at(2), cells.at(3), role});
    }
    link(root, root);
  }

  Field root{.type = "section"};
};

}  // namespace

std::vector<TableRow> built_in_table(std::string_view path) {
  std::vector<TableRow> rows;
  for (const std::string& line : split(built_in_text(path), '\n')) {
    if (!line.empty() && line.front() != '#')
      rows.push_back({line.find_first_not_of(' '), trimmed_parts(line, '|')});
  }
  return rows;
}

Words trimmed_parts(std::string_view text, char separator) {
  return mapped(split(text, separator),
                [](const auto& part) { return std::string(trimmed(part)); });
}

const Field* Field::member(std::string_view key) const {
  if (type == "layer") return root_field().member(key);
  for (const Field& each : shape().members) {
    if (each.name == key || each.name == "*") return &each;
  }
  return nullptr;
}

Words Field::member_names() const {
  return mapped((type == "layer" ? root_field() : shape()).members, &Field::name);
}

const std::string* choice_among(const Words& words, std::string_view typed) {
  const auto plain = [](std::string_view word) {
    std::string lower = lower_case(trimmed(word));
    std::ranges::replace(lower, '-', '_');
    return lower;
  };
  return find_by(words, plain(typed), plain);
}

const Field& root_field() {
  static const Table table;
  return table.root;
}

}  // namespace spotsim::scenario
