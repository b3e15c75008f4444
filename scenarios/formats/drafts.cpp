#include "scenarios/formats/drafts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <dtl/dtl.hpp>
#include <ranges>
#include <span>
#include <unordered_map>

#include "scenarios/formats/diagnostics.hpp"

namespace spotsim {
namespace {

Words lines_with_ends(const std::string& text) {
  Words lines = split(text, '\n');
  for (std::string& line : std::span(lines).first(lines.size() - 1)) line += '\n';
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

using Places = std::pair<std::size_t, std::size_t>;  // A line has one in each text.

// Finds the longest run of lines that both texts have exactly once, and in the same order.
std::vector<Places> anchors_in(const Words& before, const Words& after) {
  struct Seen {
    int before = 0;
    int after = 0;
    std::size_t place_after = 0;
  };
  std::unordered_map<std::string_view, Seen> seen;
  for (const std::string& line : before) ++seen[line].before;
  for (std::size_t i = 0; i < after.size(); ++i) {
    Seen& each = seen[after[i]];
    ++each.after;
    each.place_after = i;
  }
  // Each pile has the anchors that end a run of its length, as in patience sorting.
  std::vector<std::vector<Places>> piles;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Seen& each = seen[before[i]];
    if (each.before != 1 || each.after != 1) continue;
    auto pile = std::ranges::lower_bound(piles, each.place_after, {},
                                         [](const auto& some) { return some.back().second; });
    if (pile == piles.end()) pile = piles.emplace(pile);
    pile->emplace_back(i, each.place_after);
  }
  std::vector<Places> anchors = {{before.size(), after.size()}};
  for (const std::vector<Places>& pile : std::views::reverse(piles)) {
    anchors.push_back(
        *std::prev(std::ranges::lower_bound(pile, anchors.back().first, {}, &Places::first)));
  }
  std::ranges::reverse(anchors);
  return anchors;
}

// Returns each line of either text, after a space, a minus or a plus. dtl marks unchanged lines as
// changed once there are thousands of edits, so it is given only what lies between two anchors.
Words marked_lines(const std::string& old_text, const std::string& new_text) {
  const Words before = lines_with_ends(old_text);
  const Words after = lines_with_ends(new_text);
  const auto part_of = [](const Words& text, std::size_t from, std::size_t until) {
    const auto part = std::span(text).subspan(from, until - from);
    return Words(part.begin(), part.end());
  };
  Words lines;
  Places from;
  for (const auto& [in_before, in_after] : anchors_in(before, after)) {
    dtl::Diff<std::string> diff(part_of(before, from.first, in_before),
                                part_of(after, from.second, in_after));
    diff.compose();
    for (const auto& [line, edit] : diff.getSes().getSequence())
      lines.push_back((edit.type == dtl::SES_ADD      ? "+"
                       : edit.type == dtl::SES_DELETE ? "-"
                                                      : " ") +
                      line);
    if (in_before < before.size()) lines.push_back(" " + before[in_before]);
    from = {in_before + 1, in_after + 1};
  }
  for (auto run = lines.begin(); run != lines.end();) {
    const auto end =
        std::find_if(run + 1, lines.end(), [](const std::string& line) { return line[0] == ' '; });
    std::stable_partition(run, end, [](const std::string& line) { return line[0] != '+'; });
    run = end;
  }
  return lines;
}

std::vector<bool> shown_among(const Words& lines, const Drafts::IsQuotable& is_quotable) {
  constexpr std::int64_t kContext = 3;
  std::vector<bool> shown(lines.size() + 1);
  for (std::int64_t changed = 0; changed < std::ssize(lines); ++changed) {
    if (lines[changed][0] == ' ') continue;
    shown[changed] = true;
    for (const int step : {-1, 1}) {
      for (std::int64_t at = changed + step; at >= 0 && at < std::ssize(lines); at += step) {
        if (std::abs(at - changed) > kContext || lines[at][0] != ' ' ||
            !is_quotable(lines[at].substr(1)))
          break;
        shown[at] = true;
      }
    }
  }
  return shown;
}

std::string hunks_of(const Words& lines, const Drafts::IsQuotable& is_quotable) {
  constexpr const char* kNoNewline = "\n\\ No newline at end of file\n";
  const std::vector<bool> shown = shown_among(lines, is_quotable);
  std::string hunks;
  int old_line = 1;
  int new_line = 1;
  for (std::int64_t at = 0; at < std::ssize(lines); ++at, ++old_line, ++new_line) {
    const std::pair first(old_line, new_line);
    std::string body;
    for (; shown[at]; ++at) {
      body += lines[at] + (lines[at].ends_with('\n') ? "" : kNoNewline);
      old_line += lines[at][0] != '+' ? 1 : 0;
      new_line += lines[at][0] != '-' ? 1 : 0;
    }
    if (body.empty()) continue;
    // git takes a hunk that ends without context to be at the end of the file. An empty line with
    // no newline counts as context, and stands for no text.
    const int filler = at < std::ssize(lines) && lines[at - 1][0] != ' ' ? 1 : 0;
    hunks += fmt::format("@@ -{},{} +{},{} @@\n{}{}", first.first, old_line - first.first + filler,
                         first.second, new_line - first.second + filler, body,
                         filler > 0 ? kNoNewline : "");
  }
  return hunks;
}

}  // namespace

Editor& Drafts::operator[](const std::filesystem::path& file) {
  if (!is_file(file))
    throw InputError(file.string(),
                     "is not a regular file, so spotsim cannot write a patch for it");
  const std::filesystem::path real = std::filesystem::canonical(file);
  if (const auto found = drafts_.find(real); found != drafts_.end()) return found->second.editor;
  const std::string bytes = read_bytes(file);
  const std::string text = read_text(file);
  if (!bytes.ends_with(text))
    throw InputError(file.string(), "is in UTF-16, which git does not patch; save it as UTF-8");
  Draft draft{bytes.substr(0, bytes.size() - text.size()), text, Editor(text)};
  return drafts_.emplace(real, std::move(draft)).first->second.editor;
}

TextsByFile Drafts::changed() const {
  TextsByFile texts;
  for (const auto& [file, draft] : drafts_) {
    if (draft.editor.text() != draft.original) texts[file] = draft.editor.text();
  }
  return texts;
}

Words Drafts::original_lines() const {
  std::string texts;
  for (const auto& [file, draft] : drafts_) texts += draft.original + "\n";
  return split(texts, '\n');
}

std::filesystem::path Drafts::folder() const {
  const TextsByFile files = changed();
  const auto holds_all = [&](const std::filesystem::path& folder) {
    return std::ranges::none_of(files, [&](const auto& file) {
      return *file.first.lexically_relative(folder).begin() == "..";
    });
  };
  std::filesystem::path folder = std::filesystem::current_path();
  if (!holds_all(folder)) folder = files.begin()->first.parent_path();
  while (!holds_all(folder)) folder = folder.parent_path();
  return folder;
}

// Without a `diff --git` line, git takes the paths from the working directory, and not from the top
// of the repository.
std::string Drafts::unified_diff(const IsQuotable& is_quotable) const {
  const std::filesystem::path base = folder();
  std::string diff;
  for (const auto& [file, text] : changed()) {
    const Draft& draft = drafts_.at(file);
    const std::string name = file.lexically_relative(base).string();
    diff += fmt::format("--- a/{0}{1}\n+++ b/{0}{1}\n", name, mentions(name, " ") ? "\t" : "");
    diff +=
        hunks_of(marked_lines(draft.byte_order_mark + draft.original, draft.byte_order_mark + text),
                 is_quotable);
  }
  return diff;
}

}  // namespace spotsim
