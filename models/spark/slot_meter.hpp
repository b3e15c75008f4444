#pragma once

#include <algorithm>
#include <utility>

#include "models/spark/reports.hpp"
#include "models/spark/task_sets.hpp"
#include "sim/agenda.hpp"

namespace spotsim::spark {

// Measures how long the application has slots, and how long it waits for those that it lacks.
class SlotMeter {
 public:
  SlotMeter(const sim::Agenda& clock, const TaskSets& sets, Counters& counters)
      : clock_(clock), sets_(sets), counters_(counters) {}

  void reset() {
    expected_ = registered_ = 0;
    updated_ = sampled_ = clock_.now();
  }

  void continue_from(const SlotMeter& other) {
    expected_ = other.expected_;
    registered_ = other.registered_;
    updated_ = other.updated_;
    sampled_ = other.sampled_;
  }

  // Counts the time up to now.
  void update() {
    const Millis elapsed = clock_.now() - std::exchange(updated_, clock_.now());
    counters_.slot_time += elapsed * registered_;
    if (lacking() > 0) counters_.waiting_ms += static_cast<double>(elapsed) * lacking() / expected_;
  }

  void before_queue_changes() {
    if (registered_ < expected_) update();
  }

  // Counts the state of the slots up to `time`, before which nothing more happens.
  void sample(Millis time) {
    if (time <= sampled_) return;
    const Millis elapsed = time - std::exchange(sampled_, time);
    for (const TaskSet* const set : sets_.active()) counters_.occupied += elapsed * set->running;
    const double share = lacking() > 0 ? static_cast<double>(registered_) / expected_ : 1;
    counters_.supplied_ms += static_cast<double>(elapsed) * share;
  }

  void expect(int slots) {
    update();
    expected_ = slots;
    counters_.peak_slots = std::max(counters_.peak_slots, slots);
  }
  int registered() const { return registered_; }

  void add(int slots) {
    update();
    registered_ += slots;
    counters_.peak_slots = std::max(counters_.peak_slots, registered_);
  }

 private:
  int lacking() const { return sets_.queue().empty() ? 0 : expected_ - registered_; }

  const sim::Agenda& clock_;
  const TaskSets& sets_;
  Counters& counters_;
  int expected_ = 0;
  int registered_ = 0;
  Millis updated_ = 0;
  Millis sampled_ = 0;
};

}  // namespace spotsim::spark
