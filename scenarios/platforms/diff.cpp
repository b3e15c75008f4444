#include "scenarios/platforms/diff.hpp"

#include <cctype>
#include <set>

#include "scenarios/keys/secrets.hpp"

namespace spotsim::spec {
namespace {

using NamedValues = std::set<std::pair<std::string, std::string>>;

constexpr std::string_view kPunctuation = " \t\r\n\"'\\,:=[]{}";

// Returns the first value in `text`: a list, a quoted text, a reference, or else all before one of
// `stops`. A mapping, or a list of them, has only the values of its members.
std::string_view first_value(std::string_view text, std::string_view stops) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\\"), text.size()));
  if (text.starts_with('"') || text.starts_with('\''))
    return text.substr(1, text.find(text.front(), 1) - 1);
  if (text.starts_with('[')) stops = "{]";
  if (text.starts_with('{') && !text.starts_with("{{")) return "";
  const std::size_t from = text.starts_with("${") ? text.find('}') + 1 : 0;
  const std::size_t begin = text.starts_with('[') ? 1 : 0;
  return trimmed(text.substr(begin, text.find_first_of(stops, from) - begin));
}

// Returns what follows YAML's &anchor or *alias, if the text begins with one.
std::string_view past_anchor(std::string_view text) {
  text = trimmed(text);
  if (text.find_first_of("&*") != 0) return text;
  return text.substr(std::min(text.find_first_of(" ,}"), text.size()));
}

// Most words without a name are a comment's or a file's. These kinds are likelier to be secrets.
std::string kind_of_loose(const std::string& word) {
  if (word.size() > 1 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0)
    return word.substr(0, 2);
  if (word.find('@') != std::string::npos) return "an address";
  return mentions_any(lower_case(word), {"password", "passwd", "pwd", "secret", "token"})
             ? "a comment"
             : "";
}

// Adds the values that may not be repeated, from a line of JSON, YAML, a script or a file of
// properties. A word that is no name and begins no value, such as a comment's, has an empty name.
void add_secrets_of(std::string_view line, NamedValues& secrets) {
  std::size_t value_end = 0;
  for (std::size_t at = 0, end = 0;
       (at = line.find_first_not_of(kPunctuation, end)) != line.npos;) {
    end = std::min(line.find_first_of(kPunctuation, at), line.size());
    const std::string word(line.substr(at, end - at));
    const std::size_t sign = std::min(line.find_first_not_of(" \t\"'\\", end), line.size());
    const std::string_view rest = line.substr(sign);
    const bool is_key = rest.starts_with(':') && (sign > end || trimmed(rest.substr(1, 1)).empty());
    const bool is_assigned = rest.starts_with('=') && trimmed(rest) != "=";  // Base64 ends in one.
    const bool is_property = at == 0 && word.starts_with("spark.");
    if (is_key || is_property || is_assigned || word.starts_with("--")) {
      const std::string_view value = first_value(
          is_key ? past_anchor(rest.substr(1)) : line.substr(is_assigned ? sign + 1 : end),
          is_property ? "\n"
          : is_key    ? ",}#"
                      : " \"'");
      if (!scenario::may_repeat(word, value)) secrets.emplace(word, value);
      if (!value.empty())
        value_end = value.data() - line.data() + std::min(value.find(' '), value.size());
    } else if (at >= value_end && word != "-") {
      secrets.emplace(kind_of_loose(word), word);
    }
  }
}

// Tags are shown on every bill, so they are no secrets.
NamedValues tags_of(const Spec& spec) {
  NamedValues tags;
  const auto add_those_of = [&](const auto& owners) {
    for (const auto& owner : owners) tags.insert(owner.tags.begin(), owner.tags.end());
  };
  add_those_of(spec.jobs);
  add_those_of(spec.clusters);
  for (const Job& job : spec.jobs) add_those_of(job.clusters);
  return tags;
}

}  // namespace

std::string diff_without_secrets(const Drafts& drafts, const Spec& spec, Words& notes) {
  std::string diff = drafts.unified_diff([](std::string_view line) {
    NamedValues secrets;
    add_secrets_of(line, secrets);
    return secrets.empty();
  });
  NamedValues removed;
  NamedValues added;
  for (const std::string& line : split(diff, '\n')) {
    if (line.starts_with("--- a/") || line.starts_with("+++ b/")) continue;
    if (line.starts_with('-') || line.starts_with('+'))
      add_secrets_of(std::string_view(line).substr(1), line.front() == '-' ? removed : added);
  }
  const NamedValues tags = tags_of(spec);
  const auto require = [&](bool is_the_edit, const NamedValues::value_type& secret) {
    if (is_the_edit || secret.first.empty() || tags.contains(secret)) return;
    throw InputError(
        fmt::format("a line that must change also holds {}, which may be a secret. Move that value "
                    "to a line of its own, or replace it with a variable or a secret reference",
                    in_quotes(secret.first)));
  };
  // What an edit replaces or brings is the model's own, under whatever name a variable gives it. A
  // name with dots is a setting's, and only the list allows those.
  for (const auto& secret : removed) {
    require(secret.first.find('.') == std::string::npos &&
                find_by(added, secret.first, &NamedValues::value_type::first) != nullptr,
            secret);
  }
  NamedValues written;
  for (const std::string& line : drafts.original_lines()) add_secrets_of(line, written);
  for (const auto& secret : added) require(!written.contains(secret), secret);
  if (find_by(removed, "", &NamedValues::value_type::first) != nullptr)
    notes.emplace_back(
        "The patch quotes whole lines of your files. Check them for secrets before you share it.");
  return diff;
}

}  // namespace spotsim::spec
