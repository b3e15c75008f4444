#include "tools/reports/render/page.hpp"

#include <array>
#include <utility>

namespace spotsim::tools {

void Table::drop_column(std::size_t column) {
  has_remarks = has_remarks && column + 1 < header.size();
  text_columns -= column < text_columns ? 1 : 0;
  header.erase(header.begin() + static_cast<std::ptrdiff_t>(column));
  for (Words& row : rows) {
    if (column < row.size()) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
}

void Table::drop_empty_columns() {
  for (std::size_t column = header.size(); column-- > 1;) {
    const auto is_filled = [column](const Words& row) {
      return column < row.size() && !row[column].empty();
    };
    if (std::ranges::none_of(rows, is_filled)) drop_column(column);
  }
}

std::string label_of(Topic topic) {
  constexpr std::array kLabels = {"Money", "Trial", "Risk", "Time", "Caution", "Options"};
  return kLabels.at(static_cast<std::size_t>(topic));
}

void Lead::add(Topic topic, std::string line) {
  if (!line.empty()) topics[topic].push_back(std::move(line));
}

void Lead::add_all(Topic topic, const Words& lines) {
  for (const std::string& line : lines) add(topic, line);
}

std::string Lead::in_one_paragraph() const {
  std::string all = text;
  for (const std::string& line : more) all += " " + line;
  for (const auto& [topic, lines] : topics) {
    for (const std::string& line : lines) all += " " + line;
  }
  return all;
}

}  // namespace spotsim::tools
