#include <fmt/color.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <numeric>

#include "scenarios/formats/text.hpp"
#include "tools/reports/render/page.hpp"

namespace spotsim::tools {
namespace {

constexpr std::size_t kGap = 2;
constexpr std::size_t kNarrowestColumn = 12;

// Removes and returns as much of the start of `word` as fits.
std::string take_fitting(std::string& word, std::size_t width) {
  std::string start;
  for (std::size_t characters = width; start.empty() || width_of(start) > width; --characters) {
    start = fmt::format("{:.{}}", word, characters);
  }
  word.erase(0, start.size());
  return start;
}

// Names such as spot-with-fallback break after a hyphen or the like, if one is in reach.
std::string take_line(std::string& word, std::size_t width) {
  std::string line = take_fitting(word, width);
  if (const std::size_t joint = line.find_last_of("-_/,=.");
      joint != std::string::npos && joint > 0) {
    word.insert(0, line, joint + 1);
    line.resize(joint + 1);
  }
  return line;
}

std::string indented(const std::string& text, const std::string& first) {
  if (text.empty()) return "";
  std::string out;
  for (const std::string& line : wrapped(text, kTerminalColumns - first.size())) {
    out += (out.empty() ? first : std::string(first.size(), ' ')) + line + "\n";
  }
  return out;
}

std::vector<std::size_t> natural_widths(const Table& table) {
  const auto printed_width = [](const std::string& cell) { return width_of(printable(cell)); };
  std::vector<std::size_t> widths = mapped(table.header, printed_width);
  for (const Words& row : table.rows) {
    for (std::size_t i = 0; i < std::min(row.size(), widths.size()); ++i)
      widths[i] = std::max(widths[i], printed_width(row[i]));
  }
  return widths;
}

bool is_too_wide(const Table& table, const std::vector<std::size_t>& widths) {
  const std::size_t gaps = kGap * (widths.size() - (table.advised_row ? 0 : 1));
  return std::accumulate(widths.begin(), widths.end(), gaps) > kTerminalColumns;
}

// Gives the width of each column that is left.
std::vector<std::size_t> fit_to_the_terminal(Table& table) {
  for (const std::string& spare : table.spare_columns) {
    const auto column = std::ranges::find(table.header, spare);
    if (column != table.header.end() && is_too_wide(table, natural_widths(table)))
      table.drop_column(column - table.header.begin());
  }
  std::vector<std::size_t> widths = natural_widths(table);
  const auto text_end = widths.begin() + std::min(table.text_columns, widths.size());
  while (is_too_wide(table, widths)) {
    auto widest = std::max_element(widths.begin(), text_end);
    if (table.has_remarks && (widest == text_end || widths.back() > *widest))
      widest = widths.end() - 1;
    if (table.wraps && (widest == text_end || *widest <= kNarrowestColumn))
      widest = std::ranges::max_element(widths);
    if (*widest <= kNarrowestColumn) break;
    --*widest;
  }
  return widths;
}

Words lines_of(const Words& row, const std::vector<std::size_t>& widths, const Table& table) {
  std::vector<Words> cells;
  Words lines(1);
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const std::string cell = i < row.size() ? row[i] : "";
    cells.push_back(table.wraps ? wrapped(cell, widths[i]) : Words{shortened(cell, widths[i])});
    lines.resize(std::max(lines.size(), cells.back().size()));
  }
  for (std::size_t level = 0; level < lines.size(); ++level) {
    std::string& line = lines[level];
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const std::string cell = level < cells[i].size() ? cells[i][level] : "";
      const std::string padding(widths[i] - width_of(cell), ' ');
      line += table.is_text(i) ? cell + padding : padding + cell;
      line.append(kGap, ' ');
    }
    line.resize(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

struct TerminalLayout {
  std::string styled(const std::string& lines, const fmt::text_style& style) const {
    if (colour == Colour::kOff || lines.size() < 2) return lines;
    return fmt::format(style, "{}", lines.substr(0, lines.size() - 1)) + "\n";
  }

  std::string operator()(const Heading& heading) const {
    return styled(indented(heading.text, ""), fmt::emphasis::bold);
  }
  std::string operator()(const Paragraph& paragraph) const { return indented(paragraph.text, ""); }
  std::string operator()(const Note& note) const {
    return styled(indented(note.text, ""), fmt::emphasis::faint);
  }
  std::string operator()(const NextSteps& next) const {
    if (next.commands.empty()) return "";
    const std::string text = fmt::format("Next: {}.", fmt::join(next.commands, "; "));
    return styled(indented(text, ""), fg(fmt::terminal_color::cyan));
  }
  std::string operator()(const Lead& lead) const {
    const auto tone = lead.is_bad_news ? fmt::terminal_color::red : fmt::terminal_color::green;
    std::string out = styled(indented(lead.text, ""), fmt::emphasis::bold | fg(tone));
    for (const std::string& line : lead.more) out += indented(line, "");
    constexpr std::size_t kLabelWidth = 9;
    for (const auto& [topic, lines] : lead.topics) {
      std::string all;
      for (const std::string& line : lines) all += indented(line, std::string(kLabelWidth, ' '));
      const std::string label = label_of(topic);
      out += all.replace(
          0, label.size(),
          colour == Colour::kOff ? label : fmt::format(fmt::emphasis::bold, "{}", label));
    }
    return out;
  }
  std::string operator()(const Chart& chart) const {
    const Timeline* const timeline = std::get_if<Timeline>(&chart.data);
    return timeline != nullptr ? indented(chart.title, "") + sketch_of(*timeline) : "";
  }
  std::string operator()(const Bullets& bullets) const {
    std::string out;
    for (const std::string& item : bullets.items) out += indented(item, "- ");
    return out;
  }
  std::string operator()(const Verbatim& verbatim) const {
    std::string out;
    for (const std::string& line : split(trimmed(verbatim.text), '\n')) {
      out += "  " + printable(line) + "\n";
    }
    return out;
  }
  std::string operator()(Table table) const {
    const std::vector<std::size_t> widths = fit_to_the_terminal(table);
    const auto row_text = [&](const Words& row, const char* mark) {
      std::string out;
      for (const std::string& line : lines_of(row, widths, table))
        out += (!table.advised_row ? "" : out.empty() ? mark : "  ") + line + "\n";
      return out;
    };
    Words rules = mapped(widths, [](std::size_t width) { return std::string(width, '-'); });
    if (table.has_remarks && table.header.back().empty()) rules.pop_back();
    std::string out =
        row_text(table.header, "  ") + styled(row_text(rules, "  "), fmt::emphasis::faint);
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
      const std::string text = row_text(table.rows[i], i == table.advised_row ? "> " : "  ");
      out += table.is_strong(i) ? styled(text, fmt::emphasis::bold) : text;
    }
    return out;
  }

  Colour colour = Colour::kOff;
};

std::string escaped(const std::string& text) {
  constexpr std::string_view kMarkup = "\\`*_[]<>|&#~$";
  std::string out;
  for (const char c : printable(text)) {
    if (kMarkup.find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

std::string markdown_row(const Words& row) {
  std::string out = "|";
  for (const std::string& cell : row) out += " " + escaped(cell) + " |";
  return out + "\n";
}

std::string fenced(const std::string& lines) {
  std::string fence = "```";
  while (lines.find(fence) != std::string::npos) fence += '`';
  return fmt::format("{0}\n{1}{0}\n", fence, lines);
}

struct MarkdownLayout {
  std::string operator()(const Heading& heading) const {
    return "## " + escaped(heading.text) + "\n";
  }
  // This takes a paragraph or a note.
  std::string operator()(const auto& block) const {
    return block.text.empty() ? "" : escaped(block.text) + "\n";
  }
  std::string operator()(const NextSteps& /*for_a_terminal*/) const { return ""; }
  std::string operator()(const Lead& lead) const {
    const std::string answer = Lead{.text = lead.text, .more = lead.more}.in_one_paragraph();
    std::string out = escaped(answer) + (lead.topics.empty() ? "\n" : "\n\n");
    for (const auto& [topic, lines] : lead.topics)
      out += fmt::format("- **{}:** {}\n", label_of(topic), fmt::join(mapped(lines, escaped), " "));
    return out;
  }
  std::string operator()(const Chart& chart) const {
    const Timeline* const timeline = std::get_if<Timeline>(&chart.data);
    if (timeline == nullptr) return "";
    return (*this)(Heading{chart.title}) + "\n" + fenced(sketch_of(*timeline));
  }
  std::string operator()(const Bullets& bullets) const {
    std::string out;
    for (const std::string& item : bullets.items) out += "- " + escaped(item) + "\n";
    return out;
  }
  std::string operator()(const Verbatim& verbatim) const {
    return fenced(std::string(trimmed(verbatim.text)) + "\n");
  }
  std::string operator()(const Table& table) const {
    std::string out = markdown_row(table.header) + "|";
    for (std::size_t i = 0; i < table.header.size(); ++i) {
      out += table.is_text(i) ? "---|" : "--:|";
    }
    out += "\n";
    for (const auto& row : table.rows) out += markdown_row(row);
    return out;
  }
};

bool is_number(std::string_view cell) {
  double number = 0;
  return std::from_chars(cell.begin(), cell.end(), number).ptr == cell.end();
}

std::string csv_field(std::string cell) {
  if (trimmed(cell).find_first_of("=+-@") == 0 && !is_number(cell)) cell.insert(0, "'");
  if (cell.find_first_of(",;\"\r\n\t") == std::string::npos) return cell;
  return '"' + boost::replace_all_copy(cell, "\"", "\"\"") + '"';
}

std::string csv_line(const Words& row) {
  return fmt::format("{}\n", fmt::join(mapped(row, csv_field), ","));
}

}  // namespace

Words wrapped(const std::string& text, std::size_t width) {
  const std::string line = printable(text);
  if (width_of(line) <= width) return {line};
  Words lines;
  for (std::string word : split(line, ' ')) {
    if (!lines.empty() && width_of(lines.back()) + 1 + width_of(word) <= width) {
      lines.back() += " " + word;
      continue;
    }
    while (width_of(word) > width) lines.push_back(take_line(word, width));
    lines.push_back(word);
  }
  return lines;
}

std::string as_text(const Page& page, Colour colour) {
  std::string out;
  const Block* previous = nullptr;
  for (const Block& block : page) {
    const std::string text = std::visit(TerminalLayout{colour}, block);
    if (text.empty()) continue;
    const bool is_small_print =
        std::holds_alternative<Note>(block) || std::holds_alternative<NextSteps>(block);
    const bool continues =
        previous == nullptr ||
        (std::holds_alternative<Heading>(*previous)
             ? previous != page.data() || is_small_print || std::holds_alternative<Paragraph>(block)
             : std::holds_alternative<Note>(*previous) && is_small_print);
    out += (continues ? "" : "\n") + text;
    previous = &block;
  }
  return out;
}

// fmt does not expose the display width, so it is read from the padding that fmt adds.
std::size_t width_of(const std::string& text) {
  const std::size_t field = 2 * text.size() + 1;
  return field - (fmt::formatted_size("{:<{}}", text, field) - text.size());
}

std::string shortened(const std::string& text, std::size_t width) {
  std::string line = printable(text);
  if (width_of(line) <= width) return line;
  constexpr std::size_t kLongWord = 16;
  std::string kept = take_fitting(line, width - 1);
  if (const std::size_t space = kept.rfind(' ');
      space != kept.npos && space > kept.size() / 2 && space + kLongWord > kept.size())
    kept.resize(space + 1);
  return kept + "…";
}

std::string as_markdown(const Page& page) {
  std::string out;
  for (const Block& block : page) {
    const std::string text = std::visit(MarkdownLayout{}, block);
    out += (out.empty() || text.empty() ? "" : "\n") + text;
  }
  return out;
}

std::string as_csv(const Table& table) {
  std::string out = csv_line(table.header);
  for (const auto& row : table.rows) out += csv_line(row);
  return out;
}

}  // namespace spotsim::tools
