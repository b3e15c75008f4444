#include <fmt/format.h>

#include <algorithm>

#include "scenarios/formats/text.hpp"
#include "tools/reports/render/charts/canvas.hpp"
#include "tools/reports/render/page.hpp"

namespace spotsim::tools {
namespace {

constexpr std::string_view kStyleOfTheWhole = R"css(
  --ink: #1b2733; --quiet: #5b6875; --rule: #e2e7ec; --wash: #f4f7f9;
  max-width: 880px; color: var(--ink); background: #fff;
  font: 15px/1.5 Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif;
  overflow-wrap: break-word; print-color-adjust: exact; -webkit-print-color-adjust: exact;
)css";

constexpr std::string_view kStyle = R"css(
.plain { --tone: #aab4be } .spot { --tone: #1a86a8 } .demand { --tone: #2b4266 }
.good { --tone: #1f8a5b } .caution { --tone: #e3a008 } .bad { --tone: #c93c37 }
h1 { font-size: 15px; font-weight: 500; color: var(--quiet); margin: 0 0 14px }
h2 { font-size: 18px; font-weight: 650; margin: 38px 0 8px; break-after: avoid }
header { border-top: 4px solid var(--tone); padding-top: 16px; margin-bottom: 26px }
header p { margin: 0 0 6px }
header p:first-of-type { font-size: 23px; line-height: 1.32; font-weight: 620 }
section { display: flex; margin: 6px 0; font-size: 14px }
section b { flex: 0 0 80px } section div { min-width: 0 }
dl { display: flex; flex-wrap: wrap; gap: 12px; margin: 20px 0 0 }
dl div { flex: 1 1 140px; background: var(--wash); border-radius: 8px; padding: 12px 16px }
dt, dd { margin: 0; font-size: 13px; color: var(--quiet) }
dt + dd { font-size: 25px; font-weight: 650; color: var(--ink); line-height: 1.35;
  white-space: nowrap }
figure { margin: 0; break-inside: avoid }
aside { margin: 8px 0 } aside, figcaption { color: var(--quiet); font-size: 13.5px }
figcaption { margin-bottom: 14px }
.wide { overflow-x: auto }
table { border-collapse: collapse; width: 100%; margin: 12px 0; font-size: 13.5px }
th, td { padding: 6px 8px; text-align: right; vertical-align: top;
  border-bottom: 1px solid var(--rule) }
td { white-space: nowrap; font-variant-numeric: tabular-nums }
th { color: var(--quiet); font-weight: 600; border-bottom-color: var(--quiet);
  vertical-align: bottom }
.text { text-align: left; white-space: pre-wrap; font-variant-numeric: normal }
tr { break-inside: avoid } tr.strong { font-weight: 650; background: var(--wash) }
ul { padding-left: 20px; font-size: 14px } li { margin: 4px 0 }
pre { background: var(--wash); border-radius: 8px; padding: 14px 16px; font-size: 13px;
  white-space: pre-wrap; break-inside: avoid }
hr { border: 0; border-top: 1px solid var(--rule); margin-top: 44px }
footer { margin-top: 36px; color: var(--quiet); font-size: 12px }
svg { display: block; width: 100%; min-width: 620px; font-size: 12.5px; overflow: visible }
rect, circle { fill: var(--tone) } polyline { fill: none; stroke: var(--tone) }
text { fill: var(--ink) } text.quiet { fill: var(--quiet) } text.light { fill: #fff }
text.bad { fill: var(--tone) } text.strong { font-weight: 650 } text.small { font-size: 11.5px }
.middle { text-anchor: middle } .end { text-anchor: end }
.halo { stroke: #fff; stroke-width: 3px; paint-order: stroke; stroke-linejoin: round }
.grid { stroke: var(--rule) } .leader { stroke: #aab4be }
.mark { stroke: var(--ink); stroke-width: 1.5 } .edge { stroke: #c5cdd5; stroke-width: 2 }
.limit { stroke: #c93c37; stroke-width: 1.3; stroke-dasharray: 5 4 }
.whisker { stroke-width: 2; opacity: .45 } .point { stroke: #fff; stroke-width: 1.2 }
.ring { fill: none; stroke: var(--tone); stroke-width: 1.8 }
.frame { fill: none; stroke: var(--ink); stroke-width: 3 }
.curve { stroke-width: 2 } .dashed { stroke-dasharray: 5 3; stroke-width: 1.4 }
.area { fill: var(--tone); stroke: none; opacity: .14 }
)css";

constexpr std::string_view kStyleOfAPage = R"css(
body { margin: 44px auto; padding: 0 24px }
@page { margin: 16mm }
@media print {
  body { margin: 0 auto; padding: 0; zoom: .76 }
  h2 { margin: 20px 0 4px } p { margin: 8px 0 }
  .wide { overflow: visible } hr { border: 0; margin: 0; break-after: page }
}
)css";

std::string element(std::string_view name, const std::string& text) {
  return fmt::format("<{0}>{1}</{0}>\n", name, escaped_markup(text));
}

std::string cells_of(const Words& cells, std::string_view name, const Table& table) {
  std::string out;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    out += fmt::format("<{0}{1}>{2}</{0}>", name, table.is_text(i) ? " class=\"text\"" : "",
                       escaped_markup(cells[i]));
  }
  return out;
}

std::string list_of(const Words& items) {
  std::string out = "<ul>\n";
  for (const std::string& item : items) out += element("li", item);
  return out + "</ul>\n";
}

// The first sentence is the headline, and the rest is in smaller type.
std::string lead_of(const Lead& lead) {
  const std::size_t stop = lead.text.find(". ");
  std::string out = element("p", lead.text.substr(0, stop == std::string::npos ? stop : stop + 1));
  if (stop != std::string::npos) out += element("p", lead.text.substr(stop + 2));
  for (const std::string& line : lead.more) out += element("p", line);
  for (const auto& [topic, lines] : lead.topics) {
    out += fmt::format("<section>{}{}</section>\n", element("b", label_of(topic) + ":"),
                       element("div", fmt::format("{}", fmt::join(lines, " "))));
  }
  if (lead.figures.empty()) return out;
  out += "<dl>\n";
  for (const KeyFigure& figure : lead.figures) {
    out += "<div>" + element("dt", figure.label) + element("dd", figure.value) +
           element("dd", figure.remark) + "</div>\n";
  }
  return out + "</dl>\n";
}

// Numbers never wrap, so a table with long ones, as in won, gets smaller type.
std::string style_of(const Table& table) {
  constexpr double kCharactersThatFit = 108;
  constexpr std::size_t kWrappedText = 14;
  std::size_t characters = 0;
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    std::size_t widest = 8;
    for (const Words& row : table.rows)
      widest = std::max(widest, column < row.size() ? width_of(row[column]) : 0);
    characters += 2 + (table.is_text(column) ? std::min(widest, kWrappedText) : widest);
  }
  const double zoom = kCharactersThatFit / static_cast<double>(characters);
  return zoom < 1 ? fmt::format(" style=\"zoom: {:.2f}\"", zoom) : "";
}

struct Layout {
  std::string operator()(const Heading& heading) const {
    return (heading.starts_a_page ? "<hr>\n" : "") + element("h2", heading.text);
  }
  std::string operator()(const Paragraph& paragraph) const { return element("p", paragraph.text); }
  std::string operator()(const Note& note) const { return element("aside", note.text); }
  std::string operator()(const NextSteps& /*for_a_terminal*/) const { return ""; }
  std::string operator()(const Lead& /*in_the_header*/) const { return ""; }
  std::string operator()(const Bullets& bullets) const { return list_of(bullets.items); }
  std::string operator()(const Verbatim& verbatim) const {
    std::string out = "<pre>";
    for (const std::string& line : split(trimmed(verbatim.text), '\n')) {
      out += escaped_markup(line) + "\n";
    }
    return out + "</pre>\n";
  }
  std::string operator()(const Table& table) const {
    std::string out = "<div class=\"wide\"><table" + style_of(table) + ">\n<thead><tr>" +
                      cells_of(table.header, "th", table) + "</tr>\n</thead>\n";
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
      out += table.is_strong(i) ? "<tr class=\"strong\">" : "<tr>";
      out += cells_of(table.rows[i], "td", table) + "</tr>\n";
    }
    return out + "</table></div>\n";
  }
  std::string operator()(const Chart& chart) const {
    const std::string svg = std::visit([](const auto& data) { return svg_of(data); }, chart.data);
    if (svg.empty()) return "";
    return "<figure>\n" + element("h2", chart.title) + element("figcaption", chart.caption) +
           "<div class=\"wide\">" + svg + "</div></figure>\n";
  }
};

const Heading* title_of(const Page& page) {
  return page.empty() ? nullptr : std::get_if<Heading>(&page.front());
}

std::string body_of(const Page& page) {
  const Heading* const title = title_of(page);
  std::string header = title != nullptr ? element("h1", title->text) : "";
  std::string body;
  bool is_bad_news = false;
  for (auto block = page.begin() + (title != nullptr ? 1 : 0); block != page.end(); ++block) {
    body += std::visit(Layout{}, *block);
    if (const Lead* const lead = std::get_if<Lead>(&*block)) {
      header += lead_of(*lead);
      is_bad_news = lead->is_bad_news;
    }
  }
  return fmt::format("<header class=\"{}\">\n{}</header>\n<main>\n{}</main>\n",
                     is_bad_news ? "bad" : "spot", header, body);
}

}  // namespace

std::string as_html(const Page& page) {
  const Heading* const title = title_of(page);
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "{}<style>\nbody {{{}}}{}{}</style>\n{}<footer>Simulated by spotsim {}.</footer>\n</html>\n",
      element("title", title != nullptr ? title->text : "spotsim"), kStyleOfTheWhole, kStyle,
      kStyleOfAPage, body_of(page), release());
}

std::string as_html_fragment(Page page, Page details) {
  const auto is_a_chart = [](const Block& block) {
    return std::holds_alternative<Chart>(block) && !std::visit(Layout{}, block).empty();
  };
  if (const auto chart = std::ranges::find_if(details, is_a_chart);
      chart != details.end() && std::ranges::none_of(page, is_a_chart)) {
    page.push_back(std::move(*chart));
    details.erase(chart);
  }
  std::string folded;
  for (const Block& block : details) folded += std::visit(Layout{}, block);
  if (!folded.empty()) folded = "<details><summary>Details</summary>\n" + folded + "</details>\n";
  // A notebook would set the text between two dollar signs as a formula, and stripe the tables. The
  // class is repeated to outweigh the notebook's rules.
  return fmt::format(
      "<div class=\"spotsim tex2jax_ignore mathjax_ignore\">\n<style>\n"
      ".spotsim.spotsim.spotsim {{{}  padding: 12px 20px;\n"
      "table {{ table-layout: auto; color: inherit }} tr {{ background: none }}\n"
      "summary {{ cursor: pointer; margin-top: 16px }}{}}}\n</style>\n{}{}</div>\n",
      kStyleOfTheWhole, kStyle, body_of(page), folded);
}

}  // namespace spotsim::tools
