#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/calendar_queue.hpp"

namespace spotsim::sim {

// This does the job of CalendarQueue for a few slots. Their ends stay sorted in vector registers,
// where one step takes out the first and puts in the next.
class SortedQueue {
 public:
  static constexpr int kMostSlots = 64;
  static constexpr int kMostAtOnce = 128;

  void reset(Millis now, std::size_t slots);
  // Slots are added in ascending order, and at most kMostSlots of them.
  bool add(int slot, int owner, Millis end);
  int refill(std::span<const double> lengths, Millis extra, Millis until, int first, int* owners);

  CalendarQueue::Task latest_on(int slot) const {
    const SlotState& state = states_[place_of_slot_[slot]];
    return {state.task, state.start, state.start + (state.length >> kPlaceBits)};
  }

 private:
  // An entry is a time since the origin, above its slot's place among those that were added.
  using Entry = std::uint32_t;
  static constexpr int kPlaceBits = 6;
  static constexpr Millis kLongest = (Millis{1} << (32 - kPlaceBits)) - 2;  // This is 18 hours.

  struct alignas(32) SlotState {
    int owner = 0;
    int task = -1;
    Millis start = 0;
    Entry length = 0;
  };

  void sort();
  void move_origin_to_the_first_end();
  template <int kVectors>
  int refill_in_registers(std::span<const Entry> lengths, Entry last, int first, int* owners);

  Millis origin_ = 0;
  int count_ = 0;
  bool is_sorted_ = false;
  std::array<Entry, kMostSlots> entries_{};  // Those from `count_` on are the highest number.
  std::array<SlotState, kMostSlots> states_{};
  std::vector<std::uint8_t> place_of_slot_;
};

}  // namespace spotsim::sim
