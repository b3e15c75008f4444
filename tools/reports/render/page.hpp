#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/text.hpp"
#include "tools/reports/render/charts.hpp"

namespace spotsim::tools {

struct Heading {
  std::string text;
  bool starts_a_page = false;  // This matters only in print.
};

struct Paragraph {
  std::string text;
};

struct Bullets {
  Words items;
};

// Small print, such as what an answer assumes.
struct Note {
  std::string text;
};

// What to run next. Only the first screen of a terminal shows it.
struct NextSteps {
  Words commands;
};

// Lines to be copied as they are.
struct Verbatim {
  std::string text;
};

struct Table {
  Words header;
  std::vector<Words> rows;
  std::size_t text_columns = 1;          // These come first and align left; the rest align right.
  std::vector<std::size_t> strong_rows;  // They hold totals, or the winner.
  std::optional<std::size_t> advised_row;
  bool has_remarks = false;  // They fill the last column.
  // A table that is too wide for a terminal wraps its cells. Without that, it drops its spare
  // columns in turn, and then cuts its longest texts.
  bool wraps = true;
  Words spare_columns;

  bool is_text(std::size_t column) const {
    return column < text_columns || (has_remarks && column + 1 == header.size());
  }
  bool is_strong(std::size_t row) const {
    return row == advised_row || std::ranges::count(strong_rows, row) > 0;
  }
  void drop_column(std::size_t column);
  void drop_empty_columns();
};

// A new row of a table whose first row also names the columns.
class Record {
 public:
  explicit Record(Table& table) : table_(table) { table.rows.emplace_back(); }

  void add(const std::string& column, std::string text) {
    if (table_.rows.size() == 1) table_.header.push_back(column);
    table_.rows.back().push_back(std::move(text));
  }

  void add(const std::string& column, double number) { add(column, exact(number)); }

 private:
  Table& table_;
};

struct KeyFigure {
  std::string label;   // "Saving a year"
  std::string value;   // "$12,400"
  std::string remark;  // "$12,100 to $12,700"
};

// The questions that a reader has about any advice, in the order in which they are answered.
enum class Topic { kMoney, kTrial, kRisk, kTime, kCaution, kOptions };
std::string label_of(Topic topic);

// The answer in plain words. A terminal shows it where it stands, without the figures; HTML shows
// it first, under the title.
struct Lead {
  // An empty line is left out.
  void add(Topic topic, std::string line);
  void add_all(Topic topic, const Words& lines);
  std::string in_one_paragraph() const;

  std::string text;
  std::vector<KeyFigure> figures;
  bool is_bad_news = false;
  Words more;  // Each of these starts a line of its own.
  std::map<Topic, Words> topics;
};

// What a person reads, before it is laid out. Every string is plain text, never markup.
using Block =
    std::variant<Heading, Paragraph, Note, NextSteps, Bullets, Verbatim, Table, Lead, Chart>;
using Page = std::vector<Block>;

template <class... Values>
void add_paragraph(Page& page, fmt::format_string<const Values&...> text, const Values&... values) {
  page.emplace_back(Paragraph{fmt::format(text, values...)});
}

inline void append(Page& page, Page more) { std::ranges::move(more, std::back_inserter(page)); }

constexpr std::size_t kTerminalColumns = 100;

// Wraps paragraphs, and a table's text columns, to kTerminalColumns.
enum class Colour { kOff, kOn };
std::string as_text(const Page& page, Colour colour = Colour::kOff);
std::string as_markdown(const Page& page);

// One file that needs no script and no network. The first heading is its title.
std::string as_html(const Page& page);

// Its styles reach nothing outside it. The details are folded away, all but their first chart.
std::string as_html_fragment(Page page, Page details);

// A cell that a spreadsheet would run as a formula gets an apostrophe in front.
std::string as_csv(const Table& table);

// The terminal columns that a text fills: Korean and other wide characters take two.
std::size_t width_of(const std::string& text);

// Breaks a text into lines of at most that width.
Words wrapped(const std::string& text, std::size_t width);

// The result is on one line, and ends in an ellipsis if it had to be cut. `width` is at least 3.
std::string shortened(const std::string& text, std::size_t width);

struct Workbook;

// One answer in each form that it offers. A form is made only if it is asked for.
struct Report {
  std::function<Page()> page;     // This is the first screen.
  std::function<Page()> details;  // These follow it in files, and on request.
  std::function<Page()> cover;    // If it is set, HTML shows this in place of the first screen.
  std::function<std::string()> json;
  std::function<Table()> records;  // CSV shows these.
  std::function<Workbook()> workbook;
  bool is_empty = false;  // It was interrupted before anything was known.
  std::function<std::string()> patch;
};

// Such as "1.0.0". The same inputs and seed give the same result within one release.
std::string_view release();

}  // namespace spotsim::tools
