#pragma once

#include <string>
#include <vector>

#include "tools/studies/advice/advice.hpp"

namespace spotsim::tools {

// A year's bill today and after the advice. Each amount is rounded, and the totals add up those
// that were, so that a sentence, a table and a workbook all give the same figures.
struct YearlyBill {
  struct Line {
    std::string label;
    double today = 0;  // These two are not rounded.
    double after = 0;
    bool grows_with_runs = true;
  };

  explicit YearlyBill(const Advice& advice);
  double round(double amount) const;
  std::string text(double amount) const;
  double expected_saving() const { return today - after + round(allowance); }
  double avoided_penalties() const {
    return round(round(penalties.today) - round(penalties.after));
  }
  bool penalties_matter() const;  // Their change is large enough to tell beside the saving.

  std::string currency;
  int decimals = 0;
  std::vector<Line> lines;
  double today = 0;
  double after = 0;
  // Other markets or conditions, and going back after a trial, lower the saving by this much. If
  // they would raise it, nobody is promised that.
  double allowance = 0;
  Line penalties;
};

// Names the row of a table that holds the allowance.
std::string allowance_label(const Advice& advice);

}  // namespace spotsim::tools
