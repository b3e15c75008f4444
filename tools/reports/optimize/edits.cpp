#include "tools/reports/optimize/edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <utility>

#include "tools/reports/render/page.hpp"

namespace spotsim::tools {
namespace {

constexpr std::size_t kEditWidth = kTerminalColumns - 2;

bool is_long_json(const std::string& edit) {
  return width_of(edit) + 2 > kEditWidth && edit.find("\":") != std::string::npos;
}

// Splits all edits alike if one of JSON is too long, so that their equal parts can be matched. The
// predicate is given each two characters in a row.
void split_if_too_long(Words& edits, auto begins_a_part) {
  if (std::ranges::none_of(edits, is_long_json)) return;
  Words parts;
  for (const std::string& edit : edits) {
    parts.push_back(edit.substr(0, 1));
    for (std::size_t i = 1; i < edit.size(); ++i) {
      if (begins_a_part(edit[i - 1], edit[i])) parts.push_back(edit.substr(0, 1));
      if (parts.back().size() > 1 || (edit[i] != ',' && edit[i] != ' ')) parts.back() += edit[i];
    }
  }
  edits = std::move(parts);
}

// Erases each edit that is of one of these signs and has the same gist as one of the other sign.
void erase_matched(Words& edits, std::string_view signs, auto gist_of) {
  std::erase_if(edits, [&, all = edits](const std::string& edit) {
    return signs.find(edit.front()) != std::string_view::npos &&
           std::ranges::any_of(all, [&](const std::string& other) {
             return other.front() != edit.front() && gist_of(other) == gist_of(edit);
           });
  });
}

// A line that only gains or loses its closing marks tells nothing.
void erase_unchanged(Words& edits) {
  erase_matched(edits, "+-", [](const std::string& edit) {
    return edit.substr(1, edit.find_last_not_of(",}]"));
  });
}

// A bracket is not worth a line, so it goes to the end of the one before.
Words with_brackets_joined(const Words& edits) {
  Words joined;
  for (const std::string& edit : edits) {
    if (edit.find_first_not_of("+- {}[],\r") != std::string::npos) {
      joined.push_back(edit.substr(0, edit.find('\r')));
    } else if (!joined.empty() && joined.back().front() == edit.front()) {
      const std::string_view marks = trimmed(std::string_view(edit).substr(1));
      if (!marks.starts_with('{') || joined.back().ends_with('[')) joined.back() += marks;
    }
  }
  return joined;
}

bool is_one_member(const std::string& edit) {
  return edit.find("\":") != std::string::npos && edit.find('{') == std::string::npos;
}

// Gives each edited line of YAML the unchanged line under which it stands, if the diff shows one.
std::map<std::string, std::string> parents_in(const Words& diff) {
  const auto depth = [](const std::string& line) { return line.find_first_not_of(' ', 1); };
  std::map<std::string, std::string> parents;
  Words above;
  for (const std::string& line : diff) {
    if (line.starts_with("@@")) above.clear();
    if (line.find_first_of("+- ") != 0 || depth(line) == std::string::npos) continue;
    while (!above.empty() && depth(above.back()) >= depth(line)) above.pop_back();
    const std::string text = line.substr(0, line.find('\r'));
    if (!above.empty() && above.back().front() == ' ' && text.find("\":") == std::string::npos)
      parents.emplace(text, above.back());
    above.push_back(text);
  }
  return parents;
}

Words with_parents(const Words& edits, const std::map<std::string, std::string>& parents) {
  Words lines;
  std::string latest;
  for (const std::string& edit : edits) {
    if (const auto found = parents.find(edit);
        found != parents.end() && std::exchange(latest, found->second) != found->second)
      lines.push_back(latest);
    lines.push_back(edit);
  }
  return lines;
}

}  // namespace

Words properties_added_by(const std::string& diff) {
  static const std::regex property(R"re("(\w{1,40}\.[\w.-]{1,200})": ?"([^"]{0,200})")re");
  Words added;
  Words removed;
  for (const std::string& line : split(diff, '\n')) {
    if (line.find_first_of("+-") != 0) continue;
    for (std::sregex_iterator each(line.begin(), line.end(), property), end; each != end; ++each)
      add_once(line.front() == '+' ? added : removed,
               shortened(each->format("$1: $2"), kEditWidth));
  }
  std::erase_if(added, [&](const std::string& each) { return among(removed, each); });
  return added;
}

Words edits_in(const std::string& diff) {
  Words edits;
  for (const std::string& line : split(diff, '\n')) {
    if (line.find_first_of("+-") == 0 && !line.starts_with("--- ") && !line.starts_with("+++ "))
      edits.push_back(line);
  }
  edits = with_brackets_joined(edits);
  erase_unchanged(edits);
  // The parts of a long line could be mistaken for those of an object that is added beside it.
  if (std::ranges::any_of(edits, is_long_json) && 2 * sum_over(edits, [](const std::string& edit) {
                                                    return edit.front() == '+';
                                                  }) > static_cast<double>(edits.size()))
    return {};
  // A file of JSON may be one long line. Its objects are then compared, and if need be their
  // members.
  split_if_too_long(edits, [](char before, char next) {
    return (before == '[' && next == '{') || before == '}';
  });
  erase_unchanged(edits);
  split_if_too_long(
      edits, [](char before, char next) { return before == ',' && (next == '"' || next == ' '); });
  erase_unchanged(edits);
  edits = with_brackets_joined(edits);
  // Without the lines around it, a key that changes in two places tells nothing.
  std::set<std::string> removed;
  for (const std::string& edit : edits) {
    if (edit.front() == '-' && is_one_member(edit) &&
        !removed.insert(std::string(trimmed(edit.substr(1, edit.find(':'))))).second)
      return {};
  }
  edits = with_parents(edits, parents_in(split(diff, '\n')));

  std::size_t indent = std::string::npos;
  for (const std::string& edit : edits) indent = std::min(indent, edit.find_first_not_of(' ', 1));
  Words lines;
  for (std::string& edit : edits) {
    edit = fmt::format("{}  {}", edit.front(), edit.substr(indent));
    const Words parts = width_of(edit) > kEditWidth ? wrapped(edit, kEditWidth - 3) : Words{edit};
    const auto is_too_long = [](const std::string& part) { return width_of(part) > kEditWidth; };
    if (parts.size() > 2 || std::ranges::any_of(parts, is_too_long)) return {};
    lines.push_back(parts.front());
    if (parts.size() > 1) lines.push_back("   " + parts.back());
  }
  return lines;
}

}  // namespace spotsim::tools
