#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "scenarios/formats/text.hpp"

// Charts as numbers and plain text. tools/reports/sweep/policy_charts.cpp makes the usual ones from
// results.
namespace spotsim::tools {

enum class Tone { kPlain, kSpot, kOnDemand, kGood, kCaution, kBad };

struct Limit {
  double at = 0;
  std::string label;  // "deadline 9h"
};

struct Axis {
  // kRisk is a share that is drawn by its square root, so that small chances can be told apart.
  enum Unit { kCount, kMoney, kShare, kRisk, kSeconds, kHourOfDay };

  std::string title;
  Unit unit = kCount;
  std::string currency = "USD";
  std::optional<Limit> limit;                // It is a dashed line across the chart.
  std::function<std::string(double)> label;  // If set, it names the ticks in place of the unit.
};

struct LegendEntry {
  Tone tone = Tone::kPlain;
  std::string label;
  char symbol = '#';  // It stands for the tone in the terminal.
};
using Legend = std::vector<LegendEntry>;

// A scatter plot in which less is better on both axes. A line joins the Pareto front.
struct Frontier {
  struct Point {
    std::string label;  // The labels of earlier points are placed first.
    double x = 0;
    double y = 0;
    double y_low = 0;  // A whisker starts here, if y_high is above it.
    double y_high = 0;
    Tone tone = Tone::kPlain;
    bool is_chosen = false;
  };

  Axis x;
  Axis y;
  std::vector<Point> points;
  Legend legend;
};

// A histogram for each row, on one axis. What lies beyond the axis's limit is red.
struct Distributions {
  struct Row {
    std::string label;
    std::vector<std::pair<double, double>> counts;  // Each value has one, in ascending order.
    std::string remark;                             // It stands at the right: "0.4% missed".
  };

  Axis x;
  std::vector<Row> rows;
};

// A total is a bar from zero; any other step moves on from the one before.
struct Waterfall {
  struct Step {
    std::string label;
    double amount = 0;
    bool is_total = false;
  };

  std::string currency = "USD";
  std::vector<Step> steps;
  int decimals = 2;
};

// Upright bars from zero.
struct Columns {
  struct Column {
    std::string label;
    double value = 0;
    Tone tone = Tone::kPlain;
    std::string tip;
    std::optional<double> high;  // A whisker ends here.
  };

  std::string x_title;
  Axis y;
  std::vector<Column> columns;
  Legend legend;
};

// Lower values are better, and are drawn darker.
struct HeatMap {
  struct Cell {
    double value = 0;
    std::string text;
    std::string remark;         // It stands under the text.
    bool is_ruled_out = false;  // It is then pale red, whatever its value.
    bool is_chosen = false;     // It is then framed.
  };

  std::string column_title;
  std::string row_title;
  Words columns;
  Words rows;
  std::vector<Cell> cells;  // They are listed a row at a time.
};

// Lines over the hours of a day. Each value holds until the next, and solid lines are filled.
struct Series {
  struct Line {
    std::string label;
    Tone tone = Tone::kPlain;
    std::vector<std::pair<double, double>> points;  // They are in ascending order of x.
    bool is_dashed = false;                         // That suits a p95 beside its mean.
  };

  Axis x;
  Axis y;
  std::vector<Line> lines;
};

// What each lane did, from time 0, in seconds.
struct Timeline {
  struct Span {
    int kind = 0;
    double from = 0;
    double until = 0;  // It equals `from` for an instant.
    std::string tip;
  };
  struct Lane {
    std::string label;
    std::vector<Span> spans;  // Later ones are drawn over earlier ones.
    bool starts_group = false;
  };

  Axis x{"", Axis::kSeconds};
  Legend kinds;
  std::vector<Lane> lanes;
};

struct Chart {
  using Data = std::variant<Frontier, Distributions, Waterfall, Columns, HeatMap, Series, Timeline>;

  std::string title;
  std::string caption;  // It says how to read the chart.
  Data data;
};

inline Chart chart(std::string title, std::string caption, Chart::Data data) {
  return {std::move(title), std::move(caption), std::move(data)};
}

// These give the only markup in a page, or an empty text if there is nothing to draw.
std::string svg_of(const Frontier& frontier);
std::string svg_of(const Distributions& all);
std::string svg_of(const Waterfall& waterfall);
std::string svg_of(const Columns& chart);
std::string svg_of(const HeatMap& map);
std::string svg_of(const Series& series);
std::string svg_of(const Timeline& timeline);

// The terminal and Markdown show this, and leave other charts out.
std::string sketch_of(const Timeline& timeline);

}  // namespace spotsim::tools
