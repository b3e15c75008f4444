#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include "sim/units.hpp"

namespace spotsim::job {

class SparkCluster;

// Roster holds the clusters on which Spark runs. One that has nothing to do may rest, so that an
// event costs no more in a large estate than in a small one.
class Roster {
 public:
  // A cluster keeps its own place, at an address that does not change.
  struct Place {
    bool is_resting() const { return rests_until >= 0; }

    SparkCluster* cluster = nullptr;
    std::uint64_t rank = 0;
    Millis rests_until = -1;
  };

  // They are in the order in which they came, whoever has rested, since that order breaks ties.
  const std::vector<Place*>& awake() const { return awake_; }
  std::size_t size() const { return size_; }

  void add(Place& place) {
    place.rank = ++added_;
    awake_.push_back(&place);
    ++size_;
  }
  // It must be awake.
  void remove(Place& place) {
    std::erase(awake_, &place);
    --size_;
  }
  void forget_old_alarms() { alarms_.clear(); }

  void wake(Place& place) {
    place.rests_until = -1;
    awake_.insert(std::ranges::upper_bound(awake_, place.rank, {}, &Place::rank), &place);
  }

  void wake_until(Millis time) {
    while (!alarms_.empty() && std::get<Millis>(alarms_.front()) <= time) {
      const auto [due, place] = alarms_.front();
      std::ranges::pop_heap(alarms_, std::greater(), due_time);
      alarms_.pop_back();
      if (place->rests_until == due) wake(*place);
    }
  }

  // Asks each cluster that is awake when it next has work, and lets it rest if that is later.
  void rest_beyond(Millis time, auto next_work_of) {
    std::erase_if(awake_, [&](Place* place) {
      const Millis due = next_work_of(*place->cluster);
      if (due <= time) return false;
      alarms_.emplace_back(place->rests_until = due, place);
      std::ranges::push_heap(alarms_, std::greater(), due_time);
      return true;
    });
  }

 private:
  using Alarm = std::tuple<Millis, Place*>;
  static Millis due_time(const Alarm& alarm) { return std::get<Millis>(alarm); }

  std::vector<Place*> awake_;
  std::vector<Alarm> alarms_;  // This heap may hold those of clusters that were woken early.
  std::size_t size_ = 0;
  std::uint64_t added_ = 0;
};

}  // namespace spotsim::job
