#include "sim/sorted_queue.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "sim/sorting_network.hpp"
#include "sim/vectorised.hpp"

namespace spotsim::sim {

using sorting_network::kLanes;
using sorting_network::Vector;

void SortedQueue::reset(Millis now, std::size_t slots) {
  origin_ = now;
  count_ = 0;
  is_sorted_ = false;
  entries_.fill(std::numeric_limits<Entry>::max());
  place_of_slot_.resize(slots);
}

bool SortedQueue::add(int slot, int owner, Millis end) {
  if (end - origin_ > kLongest) return false;
  place_of_slot_[slot] = count_;
  states_[count_] = {.owner = owner};
  entries_[count_] = static_cast<Entry>(end - origin_) << kPlaceBits | count_;
  ++count_;
  return true;
}

// Each entry goes after as many as are below it, and counting those takes no branch.
[[gnu::always_inline]] inline void SortedQueue::sort() {
  const std::array<Entry, kMostSlots> unsorted = entries_;
  for (int first = 0; first < count_; first += kLanes) {
    Vector own;
    std::memcpy(&own, &unsorted[first], sizeof own);
    sorting_network::SignedVector below{};
    for (int i = 0; i < count_; ++i) below -= own > unsorted[i];
    for (int lane = 0; lane < std::min(kLanes, count_ - first); ++lane)
      entries_[below[lane]] = own[lane];
  }
  is_sorted_ = true;
}

[[gnu::always_inline]] inline void SortedQueue::move_origin_to_the_first_end() {
  const Entry shift = entries_[0] >> kPlaceBits;
  origin_ += shift;
  for (Entry& entry : std::span(entries_).first(count_)) entry -= shift << kPlaceBits;
}

// If the first entry leaves and `added` comes, each place gets the middle one of three: its own
// entry, `added`, and the next entry.
template <int kVectors>
[[gnu::always_inline]] inline int SortedQueue::refill_in_registers(std::span<const Entry> lengths,
                                                                   Entry last, int first,
                                                                   int* owners) {
  Vector ends[kVectors + 1];  // NOLINT(modernize-avoid-c-arrays): std::array drops the attribute.
#pragma GCC unroll 8
  for (int i = 0; i < kVectors; ++i) std::memcpy(&ends[i], &entries_[i * kLanes], sizeof(Vector));
  ends[kVectors] = ~Vector{};
  Vector earliest = __builtin_shufflevector(ends[0], ends[0], 0, 0, 0, 0, 0, 0, 0, 0);
  const Millis origin = origin_;
  int task = first;
  for (const Entry length : lengths) {
    const Entry entry = earliest[0];
    if (entry > last) break;
    SlotState& state = states_[entry % kMostSlots];
    owners[task] = state.owner;
    state.task = task++;
    state.start = origin + (entry >> kPlaceBits);
    state.length = length;

    const Vector added = earliest + length;
    const Vector second = __builtin_shufflevector(ends[0], ends[0], 1, 1, 1, 1, 1, 1, 1, 1);
    earliest = added < second ? added : second;
#pragma GCC unroll 8
    for (int i = 0; i < kVectors; ++i) {
      const Vector next = __builtin_shufflevector(ends[i], ends[i + 1], 1, 2, 3, 4, 5, 6, 7, 8);
      const Vector later = ends[i] < added ? added : ends[i];
      ends[i] = later < next ? later : next;
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < kVectors; ++i) std::memcpy(&entries_[i * kLanes], &ends[i], sizeof(Vector));
  return task - first;
}

SPOTSIM_VECTORISED
int SortedQueue::refill(std::span<const double> lengths, Millis extra, Millis until, int first,
                        int* owners) {
  if (!is_sorted_) sort();
  const int count = static_cast<int>(lengths.size());
  const auto added = static_cast<int>(std::min(extra, kLongest));
  std::array<Entry, kMostAtOnce> shifted;
  int longest = 1;
  for (int i = 0; i < count; ++i) {
    const double capped = lengths[i] < kLongest ? lengths[i] : kLongest;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): this is rounded(), in half as many bits.
    const int length = static_cast<int>(capped + 0.5) + added;
    longest = std::max(longest, length);
    shifted[i] = static_cast<Entry>(length) << kPlaceBits;
  }

  int done = 0;
  while (done < count) {
    move_origin_to_the_first_end();
    // While every slot takes one task, the last end moves by at most the longest of them.
    const int waves =
        static_cast<int>(kLongest - 1 - (entries_[count_ - 1] >> kPlaceBits)) / longest;
    if (waves <= 0 || until < origin_) break;
    const std::span<const Entry> some(&shifted[done],
                                      std::min(count - done, std::min(waves, count) * count_));
    const Entry last =
        static_cast<Entry>(std::min(until - origin_, kLongest)) << kPlaceBits | (kMostSlots - 1);
    const int next = first + done;
    done += count_ <= 2 * kLanes   ? refill_in_registers<2>(some, last, next, owners)
            : count_ <= 4 * kLanes ? refill_in_registers<4>(some, last, next, owners)
            : count_ <= 6 * kLanes ? refill_in_registers<6>(some, last, next, owners)
                                   : refill_in_registers<8>(some, last, next, owners);
  }
  return done;
}

}  // namespace spotsim::sim
