#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "tools/studies/optimize/subject.hpp"

namespace spotsim::tools {

// The configurations that `optimize` may choose from. Its dimensions are the levers, and then the
// axes of the study's grid.
class Space {
 public:
  // It has a setting for each dimension, where 0 leaves that as it is.
  using Point = std::vector<int>;

  // `as_given` has no policy. With fewer than the least workers, a run is clearly slower.
  Space(const Subject& subject, const scenario::Case& as_given, std::optional<int> least_workers);

  // Drops each setting that is not admitted by itself, nor on a job cluster.
  void keep(const std::function<bool(const scenario::Policy&)>& admits);

  // Gives the levers that the user named, and that have no other setting.
  Words idle_levers() const;

  std::vector<Point> starts() const;
  // Each of these differs in one dimension.
  // Gives each way to buy at each size, with the point's other settings.
  std::vector<Point> purchases_and_sizes(Point point) const;
  std::vector<Point> neighbours(const Point& point) const;
  description::Change change_at(const Point& point) const;
  // Gives the point with only the levers that size the cluster.
  static Point sizes_of(Point point);
  scenario::Policy policy_at(const Point& point) const;
  std::string label_of(const Point& point, std::size_t dimension) const;

  // Says where a setting beyond the last that was tried might be better still.
  Words edges_at(const Point& point) const;

 private:
  struct Setting {
    description::Change change;
    scenario::Policy of_the_grid;
  };

  int last_of(std::size_t dimension) const {
    return static_cast<int>(settings_[dimension].size()) - 1;
  }

  const Subject& subject_;
  scenario::JobAsGiven given_;
  scenario::Policy today_;  // A search that may not change how nodes are bought keeps its way.
  std::vector<std::vector<Setting>> settings_;
};

}  // namespace spotsim::tools
